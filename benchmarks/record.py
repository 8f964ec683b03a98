"""Replace the recorded run with the one in a folder: `make record` runs this."""

import sys
from pathlib import Path

from bureau.files.records import read_records
from bureau.models.recording import SHIPPED, write_recording
from bureau.report.stored import Stored
from bureau.studies.policies.differences import exchanges


def record(folder: Path, path: Path) -> None:
    stored = Stored(folder)
    behind = stored.behind(["table3.csv"])

    def written_by(rule: str) -> list[Path]:
        return [folder / name for each in behind if each.rule == rule for name in each.outputs]

    cards = read_records(*written_by("fetch_model"))
    found = list(exchanges(written_by("generate_replies")))
    computed = {reply["key"] for _, reply in found if not reply["cached"]}
    # A cached reply may come from an earlier engine or another machine.
    if len(stored.runs()) != 1 or computed != {reply["key"] for _, reply in found} or not found:
        sys.exit(f"{folder}: needs a table3.csv from one run that began with an empty cache")
    [run] = stored.runs()
    provenance = {key: run[key] for key in ("started", "code", "versions", "hardware")}
    provenance["inputs"] = {Path(name).name: each for name, each in run["inputs"].items()}
    provenance["engine"] = run["config"]["engine"]
    write_recording(path, provenance, cards, found)


if __name__ == "__main__":
    record(Path(sys.argv[1]), SHIPPED)
