"""Write the requests for a name and a description of each group."""

from pathlib import Path

from bureau.files.records import Record, write_records
from bureau.jobs.discovery.naming import name_requests
from bureau.workflow.rules.cluster_texts import read_groups


def run(prompt: Record, discovery: Record, groups: Path, requests: Path) -> None:
    asked = name_requests(prompt, read_groups(groups), discovery.get("question", ""))
    write_records(requests, (each.to_record() for each in asked))
