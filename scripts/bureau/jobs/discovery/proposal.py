"""A proposal of labels: the YAML file that a person edits, and the groups stored beside it."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from itertools import zip_longest
from pathlib import Path

import yaml

from bureau.cascade.comparing import label_key
from bureau.files.errors import BureauError, counted
from bureau.files.records import Record, read_record, replacing, write_records
from bureau.files.text import read_text, read_yaml
from bureau.jobs.discovery.groups import Group
from bureau.jobs.discovery.spec import PROPOSAL
from bureau.jobs.labels.store import Store
from bureau.jobs.spec import WORK_SUFFIX

LABELS_SUFFIXES = (".yaml", ".yml")
_QUOTED_CHARACTERS = 160
_HEADER = """\
# Labels for {rows:,} rows, each with its description. Rename, reword, delete or add any of them.
# Leave each label's comments under it, so that it keeps its examples.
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

    def rewritten(self, labels_file: Path) -> dict[str, str]:
        """Return the proposed name of each label that has a new name and a new description.

        Such a label is recognised by the first comment under it.
        """
        matched = self.matched(read_labels_file(labels_file))
        kept = {group.name for its in matched.values() for group in its}
        lost = {_about(x).strip(): x.name for x in self.groups if x.name not in kept}
        found = {}
        for name, lines in _entries(labels_file).items():
            first = next((x for x in map(str.strip, lines) if x in lost), None)
            if first and not matched[name]:
                found[name] = lost.pop(first)
        return found

    def renamed(self, proposed_as: Mapping[str, str]) -> "Proposal":
        names = {old: new for new, old in proposed_as.items()}
        groups = [replace(each, name=names.get(each.name, each.name)) for each in self.groups]
        return replace(self, groups=groups)

    def edited(self, labels_file: Path) -> "Proposal":
        """Return the proposal as a person has edited its file."""
        labels = read_labels_file(labels_file)
        groups = [
            replace(its[0] if its else Group("", "", 0), name=name, description=labels[name])
            for name, its in self.renamed(self.rewritten(labels_file)).matched(labels).items()
        ]
        return replace(self, groups=groups)


def members_of(store: Store, options: list[str]) -> dict[str, list[str]]:
    """Return the texts of each label's clusters, typical ones first, if the job has a proposal."""
    if not (job := store.job).proposal:
        return {}
    labels = {name: job.labels.get(name, "") for name in options}
    proposal = Proposal.read(Path(job.proposal)).renamed(job.proposed_as)
    matched = proposal.matched(labels, store.renaming.name)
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


def _about(group: Group) -> str:
    keywords = f"; keywords: {', '.join(group.keywords)}" if group.keywords else ""
    return _comment(f"About {counted(group.rows, 'row')}{keywords}")


def _entries(labels_file: Path) -> dict[str, list[str]]:
    """Return each label's lines in a valid file, with the comments that follow it."""
    root = yaml.compose(text := read_text(labels_file), yaml.SafeLoader)
    assert root
    names = [each[0] if isinstance(root, yaml.MappingNode) else each for each in root.value]
    starts = [each.start_mark.index for each in names]
    return {
        name.value.strip(): text[start:end].splitlines()
        for name, start, end in zip(names, starts, [*starts[1:], None], strict=True)
    }


def proposal_keys(labels_file: Path) -> Record:
    """Return the job keys that give a file's labels their examples, if it was discovered."""
    if not (path := proposal_beside(labels_file)).exists():
        return {}
    return {"proposal": str(path), "proposed_as": Proposal.read(path).rewritten(labels_file)}


def write_labels_file(path: Path, proposal: Proposal) -> None:
    parts = [_HEADER.format(rows=proposal.rows)]
    for group in proposal.groups:
        entry = yaml.safe_dump({group.name: group.description}, allow_unicode=True, width=10**6)
        comments = [_about(group), *(_comment(f"- {each}") for each in group.examples)]
        parts.append(entry + "".join(comments if group.members else []))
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
