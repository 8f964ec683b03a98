"""Write each point of the frontier as a policy file."""

from pathlib import Path

from bureau.files.records import read_records, replacing
from bureau.studies.frontier.points import policy_text


def run(points: Path, policies: str) -> None:
    """`policies` is a folder, which no receipt can hash."""
    for point in read_records(points):
        with replacing(Path(policies, f"{point['policy']}.yaml")) as draft:
            draft.write_text(policy_text(point), encoding="utf-8")
