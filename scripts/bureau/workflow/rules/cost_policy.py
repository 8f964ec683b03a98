"""Add up what a policy cost, and note which models it used."""

from pathlib import Path

from bureau.files.records import Record, read_records, write_records
from bureau.models.recording import RECORDED
from bureau.studies.costs import costs


def run(
    replies: list[Path],
    decisions: list[Path],
    fits: list[Path],
    cards: list[Path],
    settings: Record,
    total: Path,
) -> None:
    checks = sum(decision["seconds"] for decision in read_records(*decisions))
    described = read_records(*cards)
    models = [f"{card['name']} (sha256 {card['sha256'][:12]})" for card in described]
    timing = "cold" if settings["cold"] else "shared cache"
    record = {
        **costs([read_records(path) for path in replies], checks, settings["tiers"]),
        "fit_seconds": round(sum(fit["seconds"] for fit in read_records(*fits)), 2),
        "timing": RECORDED if any(RECORDED in card for card in described) else timing,
        "models": "; ".join(models),
    }
    write_records(total, [record])
