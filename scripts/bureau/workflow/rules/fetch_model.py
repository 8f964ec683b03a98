"""Have a model's weights in the shared folder, and write its card."""

from pathlib import Path

from bureau.files.errors import located
from bureau.files.records import Record, write_records
from bureau.models.card import make_card


def run(model: Record, card: Path) -> None:
    if model.get("pending"):
        write_records(card, [model])
        return
    with located(f"model {model['name']}"):
        write_records(card, [make_card(model["name"], model["source"])])
