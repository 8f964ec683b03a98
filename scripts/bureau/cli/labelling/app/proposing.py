"""The app's routes for editing proposed labels before a job exists."""

from concurrent.futures import Future
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from queue import SimpleQueue
from threading import Lock

from bureau.cascade.comparing import label_key
from bureau.cli.flag_values import share
from bureau.cli.job_file import compose, read_overlay
from bureau.cli.labelling.app.rows import excerpt
from bureau.cli.labelling.app.server import Route
from bureau.cli.running import run_job
from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.jobs.discovery.groups import Group, Grouper, with_distinct_names
from bureau.jobs.discovery.naming import joined
from bureau.jobs.discovery.proposal import (
    Proposal,
    proposal_beside,
    proposal_keys,
    save_with_labels_file,
)
from bureau.jobs.discovery.spec import DISCOVER, EMBEDDINGS, TEXTS
from bureau.jobs.names import RESULTS
from bureau.jobs.spec import WORK_SUFFIX
from bureau.workflow.job_file import RUN_FILE
from bureau.workflow.rules.cluster_texts import load_grouper

_LEAST_LABELS, _LEAST_TO_SPLIT, _EXAMPLES = 2, 4, 8
_JOB_KEYS = ("input", "text", "sheet", "encoding", "multi", "question", "embedder")


class Proposing:
    def __init__(self, labels_file: Path, claims: Record) -> None:
        self._path, self._claims, self._lock = labels_file, claims, Lock()
        self._earlier = list[Proposal]()
        self._starts = SimpleQueue[tuple[Record, Future[Record]]]()
        self._read()

    def routes(self) -> dict[str, Route]:
        return {"state": self.state, "revise": self.revise, "start": self.start}

    def _read(self) -> Proposal:
        """Read the proposal from disk, since the user may also be changing it in an editor."""
        return Proposal.read(proposal_beside(self._path)).edited(self._path)

    @cached_property
    def _grouper(self) -> Grouper:
        results = proposal_beside(self._path).with_name(RESULTS)
        if not (results / EMBEDDINGS).exists():
            raise BureauError(f"{results}: is gone; run `bureau discover` again")
        return load_grouper(results / TEXTS, results / EMBEDDINGS)

    def state(self, request: Record) -> Record:
        with self._lock:
            proposal = self._read()
        groups = [
            {key: getattr(each, key) for key in ("name", "description", "rows", "keywords")}
            | {"examples": list(map(excerpt, each.members[:_EXAMPLES]))}
            | {"canSplit": len(each.members) >= _LEAST_TO_SPLIT}
            for each in proposal.groups
        ]
        about = {"file": self._path.name, "rows": proposal.rows, "canUndo": bool(self._earlier)}
        output = f"{Path(proposal.discovery['input']).stem}-labelled.xlsx"
        return {
            "proposal": about
            | {"groups": groups, "output": output, "hasClaims": bool(self._claims)}
        }

    def _revised(self, groups: list[Group], edit: str, name: str, value: str) -> list[Group]:
        by_key = {label_key(each.name): each for each in groups}
        if not (group := by_key.get(label_key(name))):
            raise BureauError(f"{name!r} is no longer in {self._path.name}")
        other = by_key.get(label_key(value), group) if edit == "rename" else group
        if edit == "rename" and (not value or ";" in value):
            raise BureauError("a label needs a name, with no semicolon in it")
        if other is not group:
            has_texts = group.members or other.members
            new = [joined(other, [other, group], self._grouper) if has_texts else other]
        elif edit == "split":
            places = self._grouper.places_of(group.members)
            if len(places) < _LEAST_TO_SPLIT:
                raise BureauError(f"{name!r} has too few examples to be split")
            new = self._grouper.clusters(places, 2)
        else:
            edits = {
                "rename": [replace(group, name=value)],
                "describe": [replace(group, description=value)],
                "drop": [],
            }
            new = edits[edit]
        kept = [each for each in groups if each is not group and each is not other]
        if len(kept) + len(new) < _LEAST_LABELS:
            raise BureauError(f"that would leave one label, and a job needs {_LEAST_LABELS}")
        # The new ones are named last, so that no other label's name changes.
        new = with_distinct_names([*kept, *new])[len(kept) :]
        place = min(groups.index(group), groups.index(other))
        return [*kept[:place], *new, *kept[place:]]

    def revise(self, request: Record) -> Record:
        """Rename, merge, describe, split or drop a label, or undo the last such edit."""
        with self._lock:
            before = self._read()
            if request["edit"] == "undo":
                after = self._earlier.pop()
            else:
                value = " ".join(request.get("value", "").split())
                after = replace(
                    before,
                    groups=self._revised(before.groups, request["edit"], request["label"], value),
                )
                self._earlier.append(before)
            save_with_labels_file(after, self._path)
        return {"message": f"Saved in {self._path.name}.", "state": self.state({})}

    def start(self, request: Record) -> Record:
        """Start a job with the current labels, and reply once it has run."""
        output = self._path.parent / Path(request["output"].strip() or ".").expanduser()
        if output.exists() or Path(f"{output}{WORK_SUFFIX}").exists():
            raise BureauError(
                f"{output}: exists; choose another name, or give it to `bureau label`"
            )
        proposal = self._read()
        job = {key: each for key, each in proposal.discovery.items() if key in _JOB_KEYS}
        job |= {"command": "classify", "output": str(output), "labels": proposal.labels()}
        job |= proposal_keys(self._path) | {"wide": proposal.discovery.get("multi")}
        # The user is about to train the classifier, and should not wait for a language model.
        job |= {"models": ["none"], "summary": str(output.with_name(f"{output.stem}-summary.xlsx"))}
        job |= self._claims or (
            {"overall": share(request["overall"])} if request["overall"] else {}
        )
        self._starts.put((job, outcome := Future[Record]()))
        return outcome.result()

    def _settings(self) -> Record:
        """Return the --config settings of the discovery run, such as a custom embedding model."""
        path = proposal_beside(self._path).with_name(RUN_FILE)
        config = read_overlay(path) if path.exists() else {}
        return {key: each for key, each in config.items() if key not in (DISCOVER, "results")}

    def wait_for_a_job(self) -> Path:
        """Wait for the user to start a job, run it, and return the path of its output.

        The job runs in this thread so that Ctrl-C can stop it.
        """
        while True:
            job, outcome = self._starts.get()
            try:
                if run_job(self._settings() | compose(job, [])[0], [])[1]:
                    raise KeyboardInterrupt
            except (BureauError, OSError) as error:
                outcome.set_exception(error)
            else:
                outcome.set_result({"isStarted": True})
                return Path(job["output"])
