"""Download a model's weights to the shared folder, and write its card."""

from pathlib import Path

from bureau.files.errors import located
from bureau.files.records import Record, write_records
from bureau.models.card import make_card
from bureau.models.recording import RECORDED, read_recording


def run(model: Record, card: Path) -> None:
    if model.get("pending"):
        write_records(card, [model])
        return
    with located(f"model {model['name']}"):
        make = read_recording().card if model.get(RECORDED) else make_card
        write_records(card, [make(model["name"], model["source"])])
