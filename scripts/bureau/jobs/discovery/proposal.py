"""A proposal of labels: the YAML file that a person edits, and the groups stored beside it."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from itertools import zip_longest
from pathlib import Path

import yaml

from bureau.cascade.comparing import label_key
from bureau.files.errors import BureauError
from bureau.files.records import Record, read_record, replacing, write_records
from bureau.files.text import read_yaml
from bureau.jobs.discovery.groups import Group
from bureau.jobs.discovery.spec import PROPOSAL
from bureau.jobs.labels.store import Store
from bureau.jobs.spec import WORK_SUFFIX

LABELS_SUFFIXES = (".yaml", ".yml")
_QUOTED_CHARACTERS = 160
_HEADER = """\
# Labels for {rows:,} rows, each with its description. Rename, reword, delete or add any of them.
# A label keeps its examples as long as its name or its description stays as it is.
"""


@dataclass(frozen=True)
class Proposal:
    groups: list[Group]
    rows: int  # The number of rows that have a text.
    discovery: Record  # The settings that it was made with.

    @classmethod
    def read(cls, path: Path) -> "Proposal":
        try:
            record = read_record(path)
            return cls(**record | {"groups": [Group(**each) for each in record["groups"]]})
        except (KeyError, TypeError):
            raise BureauError(f"{path}: is not a proposal of `bureau discover`") from None

    def save(self, path: Path) -> None:
        write_records(path, [asdict(self)])

    def labels(self) -> dict[str, str]:
        return {each.name: each.description for each in self.groups}

    def matched(
        self, labels: Mapping[str, str], todays_name: Callable[[str], str] = str
    ) -> dict[str, list[Group]]:
        """Return each label's groups, matched by name or else by description."""
        by_key, found = (
            {label_key(name): name for name in labels},
            {x: list[Group]() for x in labels},
        )
        renamed = {label_key(todays_name(each.name)): each for each in self.groups}
        for group in self.groups:
            alike = (
                k
                for k, v in labels.items()
                if v and v == group.description and label_key(k) not in renamed
            )
            if name := by_key.get(label_key(todays_name(group.name))) or next(alike, None):
                found[name].append(group)
        return found

    def edited(self, labels: Mapping[str, str]) -> "Proposal":
        """Return the proposal as a person has edited its file."""
        groups = [
            replace(its[0] if its else Group("", "", 0), name=name, description=labels[name])
            for name, its in self.matched(labels).items()
        ]
        return replace(self, groups=groups)


def members_of(store: Store, options: list[str]) -> dict[str, list[str]]:
    """Return the texts of each label's clusters, typical ones first, if the job has a proposal."""
    if not (job := store.job).proposal:
        return {}
    labels = {name: job.labels.get(name, "") for name in options}
    matched = Proposal.read(Path(job.proposal)).matched(labels, store.renaming.name)
    return {
        name: [x for row in zip_longest(*(each.members for each in its)) for x in row if x]
        for name, its in matched.items()
    }


def proposal_beside(labels_file: Path) -> Path:
    return Path(f"{labels_file}{WORK_SUFFIX}", PROPOSAL)


def _comment(text: str) -> str:
    """Return the text as a YAML comment, without characters that would end the comment."""
    line = " ".join("".join(x if x.isprintable() else " " for x in text).split())
    return f"  # {line[:_QUOTED_CHARACTERS]}{'…' * (len(line) > _QUOTED_CHARACTERS)}\n"


def write_labels_file(path: Path, proposal: Proposal) -> None:
    parts = [_HEADER.format(rows=proposal.rows)]
    for group in proposal.groups:
        entry = yaml.safe_dump({group.name: group.description}, allow_unicode=True, width=10**6)
        keywords = f"; keywords: {', '.join(group.keywords)}" * bool(group.keywords)
        about = [f"About {group.rows:,} rows{keywords}", *(f"- {x}" for x in group.examples)]
        parts.append(entry + "".join(map(_comment, about if group.members else [])))
    with replacing(path) as draft:
        draft.write_text("\n".join(parts), encoding="utf-8")


def save_with_labels_file(proposal: Proposal, labels_file: Path) -> None:
    proposal.save(proposal_beside(labels_file))
    write_labels_file(labels_file, proposal)


def read_labels_file(path: Path) -> dict[str, str]:
    """Return a YAML file's labels as written, so that `no` and `01` stay strings."""
    content = read_yaml(path, as_texts=True)
    if isinstance(content, list) and all(isinstance(each, str) for each in content):
        content = dict.fromkeys(content, "")
    if not content or not isinstance(content, dict):
        raise BureauError(f"{path}: must have a line `name: description` for each label")
    for name, description in content.items():
        if not isinstance(description, str):
            raise BureauError(f"{path}: the description of {name!r} is not text; put it in quotes")
    return {k.strip(): " ".join(v.split()) * (v not in ("null", "~")) for k, v in content.items()}
