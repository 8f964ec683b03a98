"""A labelling session: a job's latest results, its label store, and the means to rerun it."""

from dataclasses import replace
from pathlib import Path
from threading import RLock

from bureau.cascade.sandbox.runner import Sandbox
from bureau.cli.flag_values import without_replaced
from bureau.cli.job_file import read_overlay
from bureau.files.errors import BureauError, located
from bureau.files.receipts import is_intact, receipt_of
from bureau.files.records import Record, read_record, stream_records
from bureau.files.sheets.formats import content_digest
from bureau.files.shipped import code_digest
from bureau.jobs.certification.decide import settle
from bureau.jobs.labels.importers.batches import options_of
from bureau.jobs.labels.importers.files import forget, source_name, sources_named
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.batches import Batch, hand_out
from bureau.jobs.learning.recheck import RECHECK, disputed
from bureau.jobs.learning.results import Results
from bureau.jobs.learning.rounds import next_batch, review_audits
from bureau.jobs.names import EVENTS, FIT, JOB, LEDGER, RESULTS, SUMMARY
from bureau.jobs.output.outlook import forecast_lines, screening_lines
from bureau.jobs.spec import WORK_SUFFIX, make_job
from bureau.workflow.job_file import NAME, relocated
from bureau.workflow.rules.audit_job import load_results
from bureau.workflow.settings import load_settings

# `bureau run` accepts these settings for a single run, without changing the job file.
_OF_THE_LAST_RUN = ("gold", "sample", "target", "overall", "recall", "corrections")
# The events after which the output is out of date.
_CHANGES = ("label", "withdraw", "relabel", "describe")


def work_folder(name: str) -> Path:
    path = Path(name).expanduser().absolute()
    for work in (Path(f"{path}{WORK_SUFFIX}"), path):
        if (work / NAME).is_file():
            return work
    raise BureauError(
        f"{name}: no job has written this; run classify, filter or extract first, "
        "or name the job's --work folder"
    )


class Session:
    def __init__(
        self, work: Path, claims: Record, annotator: str = "", rechecks: bool = False
    ) -> None:
        self.work, self.lock, self._rechecks = work, RLock(), rechecks
        self._config = relocated(read_overlay(work / NAME), work / NAME)
        if not (section := load_settings(self._config, [work / NAME])["job"]):
            raise BureauError(f"{work / NAME}: has no `job`")
        receipt = receipt_of(work / RESULTS, "deliver_job")
        ran = receipt.arguments["settings"] if receipt else {"job": {}}
        with located(str(work / NAME)):
            written = make_job(section).to_record()
        is_edited = (work / NAME).stat().st_mtime > self._finished()
        # If the folder was moved, the last run's paths may still point to the old location.
        is_moved = ran["job"].get("work") != written["work"]
        keys = ("target", "overall", "recall") if is_moved else _OF_THE_LAST_RUN
        last = {} if is_edited else {k: ran["job"].get(k) for k in keys}
        section = {
            k: v
            for k, v in (without_replaced(written | last, claims) | claims).items()
            if v and k != "limit"
        }
        self._config["job"] = section
        self._job = Store.read(make_job(load_settings(self._config, [], "the job")["job"])).job
        self._keeps_file = section == written
        if Path(self._job.work).resolve() != work.resolve():
            raise BureauError(f"{work / NAME}: its `work` is {self._job.work}; fix its paths")
        if not self._job.answer_type.takes_labels:
            raise BureauError(f"{work}: {self._job.command} takes no labels")
        contents = list(map(content_digest, self._job.sources()))
        is_same = ran["job"] == self._job.to_record() and ran["content"] == contents
        if is_same and receipt and receipt.code == code_digest() and self._is_whole():
            self._load()
        else:
            self.refresh()
        # Annotators' names are matched ignoring case, as people do not type them consistently.
        names = {x.annotator for x in self.store.history} | self.store.batches_out().keys()
        self.annotator = next((x for x in names if x.casefold() == annotator.casefold()), annotator)

    def is_behind(self) -> bool:
        """Return whether the output is missing a label change, or differs from what was written."""
        folder = self.work / RESULTS
        receipt = receipt_of(folder, "deliver_job")
        if not receipt or not is_intact(folder, receipt):
            return True
        delivered = sum(x["event"] in _CHANGES for x in stream_records(folder / EVENTS))
        return delivered != sum(x["event"] in _CHANGES for x in self.store.events)

    def _finished(self) -> float:
        summary = self.work / RESULTS / SUMMARY
        return summary.stat().st_mtime if summary.exists() else 0

    def _is_whole(self) -> bool:
        """Return whether the last run finished with no pending rows, and no later run has begun."""
        rows = self.work / RESULTS / "tasks" / JOB / "rows.jsonl"
        has_ended = rows.exists() and rows.stat().st_mtime <= self._finished()
        return has_ended and not read_record(self.work / RESULTS / SUMMARY)["pending"]

    def _load(self) -> None:
        folder = self.work / RESULTS
        receipt = receipt_of(folder, "deliver_job")
        assert receipt
        rows, given, tuning = (folder / receipt.names(x)[0] for x in ("rows", "given", "tuning"))
        decisions, fitted = (
            [folder / x for x in receipt.names(k)] for k in ("decisions", "fitted")
        )
        job = make_job(receipt.arguments["settings"]["job"])
        results, sheet = load_results(job, rows, given, tuning, decisions, fitted)
        kind = job.answer_type
        names = [kind.task(x)["id"] for x in kind.names(results.plan["shared"]["options"]).values()]
        # Every batch needs these embeddings, and refitting also needs those of the examples.
        vectors = results.vectors({*results.first_rows, *names, *results.left_out})
        # The app may add labels while the ledger is being read, so its size is checked afterwards.
        size, store = self._ledger_size(), Store.open(job)
        with self.lock:
            self._has_models = bool(receipt.arguments["settings"]["models"])
            self._fitting = receipt_of(folder, f"fit_learner/{FIT}")
            self.results, self.sheet = replace(results, vectors=lambda _: vectors), sheet
            self.store = store if size == self._ledger_size() else Store.open(job)

    def _ledger_size(self) -> int:
        return path.stat().st_size if (path := self.work / LEDGER).exists() else 0

    def snapshot(self) -> tuple[Results, Store]:
        """Return the results, and a copy of the store to which changes are not saved."""
        with self.lock:
            results, events = self.results, list(self.store.events)
        return results, Store(results.job, events)

    def refresh(self) -> list[str]:
        """Run the job on the labels so far, and return its summary."""
        from bureau.cli.running import run_job  # Imported here because exports rarely need it.

        summary, is_stopped = run_job(self._config, [self.work / NAME], keep_file=self._keeps_file)
        if is_stopped:
            raise KeyboardInterrupt
        self._load()
        return [*summary["lines"], f"Report: {summary['report']}"]

    def refit(self) -> bool:
        """Refit the classifier without writing any files, and return whether that was possible.

        It is not possible if the job uses a language model, or if a text has no embedding yet.
        """
        from bureau.jobs.inputs import load_inputs  # Imported here because exports rarely need it.
        from bureau.jobs.learning.refit import refit

        last, store = self.snapshot()
        inputs = load_inputs(store, self._has_models, self.sheet)
        plan, fitting = inputs.plan, self._fitting
        is_alone = plan["spares_models"] or not self._has_models
        is_embedded = (
            last.plan["learned"] == "answers" and last.plan["embedder"] == plan["embedder"]
        )
        # An extraction's learner needs no embeddings, so even its first fit can be made here.
        is_alike = store.job.fields or (is_embedded and plan["learned"] == "answers")
        if not fitting or not is_alone or not is_alike or plan["certifying"]:
            return False
        step, sandbox = fitting.arguments["step"], Sandbox(**fitting.arguments["sandbox"])
        if results := refit(store.job, inputs, step, sandbox, lambda _: last.vectors(())):
            with self.lock:
                self.results = results
        return results is not None

    def next_batch(self, results: Results, store: Store, size: int) -> Batch:
        if not self._rechecks:
            return next_batch(results, store, size, self.annotator)
        out = store.rows_out(self.annotator)
        ids = [each for each in disputed(results, store) if each not in out]
        return Batch(ids[:size], RECHECK, len(ids), in_rounds=False)

    def hand_out(self, batch: Batch, file: Path | None = None) -> str:
        name = source_name(self.store, file) if file else ""
        return hand_out(
            batch, self.store, options_of(self.results, self.store), self.annotator, name
        )

    def refresh_labels(self) -> list[str]:
        """Rerun the job after an edit to its label set, and update the job file to match."""
        self._keeps_file = False
        return self.refresh()

    def review_audit(self) -> None:
        """Close an audit that has failed, so that the summary can say so."""
        if any(x.kind == "sequential" and not x.outcome for x in self.store.audits.values()):
            review_audits(self.results, self.store)

    def forget(self, name: str) -> int:
        """Remove the labels that came from a file or gold column, and drop it from the job."""
        sources, section = sources_named(self.store, name), self._config["job"]
        if ",".join(section.get("gold", [])) in sources:
            del section["gold"]
        if source_name(self.store, section.get("sample", "")) in sources:
            del section["sample"]
        for key in section.keys() & {"examples", "corrections"}:
            if kept := [x for x in section.pop(key) if source_name(self.store, x) not in sources]:
                section[key] = kept
        self._keeps_file = False
        make_job(section)  # This raises an error first if the job would be left with no labels.
        return forget(self.store, name)

    def outlook(self, batch: Batch) -> list[str]:
        results, store = self.results, self.store
        expected = forecast_lines(results, store, settle(results, store), batch)
        return [*screening_lines(results, store), *expected]
