"""Write each point of the frontier as a policy file."""

from pathlib import Path

from bureau.files.records import read_records, replacing
from bureau.studies.frontier.points import policy_text


def run(points: Path, policies: str) -> None:
    """Write the files into the folder `policies`, which is a str so that no receipt hashes it."""
    for point in read_records(points):
        with replacing(Path(policies, f"{point['policy']}.yaml")) as draft:
            draft.write_text(policy_text(point), encoding="utf-8")
