"""Write the requests that ask whether two near groups mean the same."""

from pathlib import Path

from bureau.files.records import Record, read_records, write_records
from bureau.jobs.discovery.naming import named, pair_requests
from bureau.workflow.rules.cluster_texts import load_grouper, read_groups


def run(
    prompt: Record, texts: Path, embeddings: Path, groups: Path, names: Path, requests: Path
) -> None:
    found = named(read_groups(groups), read_records(names))
    asked = pair_requests(prompt, found, load_grouper(texts, embeddings))
    write_records(requests, (each.to_record() for each in asked))
