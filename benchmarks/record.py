"""Replace the recorded run with the one in a folder: `python -m benchmarks.record results`."""

import sys
from pathlib import Path

from bureau.files.records import read_records
from bureau.models.recording import RECORDED, SHIPPED, write_recording
from bureau.report.stored import Stored
from bureau.studies.policies.differences import exchanges


def record(folder: Path, path: Path) -> None:
    stored = Stored(folder)
    behind = stored.behind(["table3.csv"])

    def written_by(rule: str) -> list[Path]:
        return [folder / name for each in behind if each.rule == rule for name in each.outputs]

    cards = read_records(*written_by("fetch_model"))
    if not cards or any(RECORDED in card for card in cards):
        sys.exit(f"{folder}: has no table3.csv from real models")
    run = stored.runs()[-1]
    provenance = {key: run[key] for key in ("started", "code", "versions", "hardware")}
    provenance["inputs"] = {Path(name).name: each for name, each in run["inputs"].items()}
    provenance["engine"] = run["config"]["engine"]
    write_recording(path, provenance, cards, exchanges(written_by("generate_replies")))


if __name__ == "__main__":
    record(Path(sys.argv[1]), SHIPPED)
