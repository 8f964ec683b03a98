"""Cluster the sampled texts by their embeddings, and name each group by its keywords."""

from dataclasses import asdict
from pathlib import Path

from bureau.files.errors import located
from bureau.files.records import Record, read_records, write_records
from bureau.jobs.discovery.groups import Group, Grouper
from bureau.jobs.discovery.spec import Discovery
from bureau.models.vectors import as_matrix


def load_grouper(texts: Path, embeddings: Path) -> Grouper:
    return Grouper(read_records(texts), as_matrix([x["vector"] for x in read_records(embeddings)]))


def read_groups(path: Path) -> list[Group]:
    return [Group(**each) for each in read_records(path)]


def run(discovery: Record, texts: Path, embeddings: Path, groups: Path) -> None:
    given, grouper = Discovery(**discovery), load_grouper(texts, embeddings)
    with located(given.input):
        write_records(groups, map(asdict, grouper.all_groups(given.count, given.seed)))
