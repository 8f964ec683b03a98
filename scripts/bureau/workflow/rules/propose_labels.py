"""Give the groups the model's names, merge those that mean the same, and write the proposal."""

from pathlib import Path

from bureau.files.records import Record, read_record, read_records
from bureau.jobs.discovery.groups import with_distinct_names
from bureau.jobs.discovery.naming import merged, named
from bureau.jobs.discovery.proposal import Proposal, write_labels_file
from bureau.workflow.rules.cluster_texts import load_grouper, read_groups


def run(
    discovery: Record,
    texts: Path,
    embeddings: Path,
    brief: Path,
    groups: Path,
    names: list[Path],
    pairs: list[Path],
    proposal: Path,
    labels: Path,
) -> None:
    """Write the proposal.

    `names` is empty if there is no language model, and `pairs` if the number of labels is given.
    """
    found = named(read_groups(groups), read_records(*names))
    if pairs:
        found = merged(found, read_records(*pairs), load_grouper(texts, embeddings))
    found.sort(key=lambda each: (each.is_non_answer, -each.rows))
    made = Proposal(with_distinct_names(found), read_record(brief)["rows"], discovery)
    made.save(proposal)
    write_labels_file(labels, made)
