"""A job as a labeller meets it: its last results, its ledger, and the workflow that renews them."""

from dataclasses import replace
from pathlib import Path
from threading import RLock

from bureau.cascade.types import LEARNED
from bureau.cli.job_file import read_overlay
from bureau.files.errors import BureauError, located
from bureau.files.receipts import receipt_of
from bureau.files.records import Record, read_record, read_records, stream_records
from bureau.files.sheets.formats import content_digest
from bureau.jobs.answer_types import Gold
from bureau.jobs.batches import first_rows
from bureau.jobs.job import WORK_SUFFIX, Job, make_job
from bureau.jobs.ledger import Ledger, read_events
from bureau.jobs.names import JOB, LEDGER, RESULTS, SUMMARY
from bureau.jobs.parsed import read_input
from bureau.jobs.rounds import Batch, next_batch
from bureau.jobs.rows import text_column
from bureau.jobs.verdicts import read_shards, results_of
from bureau.workflow.job_file import NAME
from bureau.workflow.settings import load_settings

# `bureau run` takes these for one run, and leaves the job file as it is.
_OF_THE_LAST_RUN = ("gold", "sample", "target", "recall", "corrections")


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
    def __init__(self, work: Path, claims: Record) -> None:
        self.work, self.lock = work, RLock()
        self._config = read_overlay(work / NAME)
        if not (section := load_settings(self._config, [work / NAME])["job"]):
            raise BureauError(f"{work / NAME}: has no `job`")
        receipt = receipt_of(work / RESULTS, "deliver_job")
        ran = receipt.arguments["settings"] if receipt else {"job": {}}
        with located(str(work / NAME)):
            written = make_job(section).to_record()
        is_edited = (work / NAME).stat().st_mtime > self._finished()
        last = {} if is_edited else {k: ran["job"].get(k) for k in _OF_THE_LAST_RUN}
        section = {k: v for k, v in (written | last | claims).items() if v and k != "limit"}
        self._config["job"] = section
        self._job = make_job(load_settings(self._config, [], "the job")["job"])
        self._keeps_file = section == written
        if Path(self._job.work).resolve() != work.resolve():
            raise BureauError(f"{work / NAME}: its `work` is {self._job.work}; mend its paths")
        if not self._job.answer_type.takes_labels:
            raise BureauError(f"{work}: {self._job.command} takes no labels")
        contents = list(map(content_digest, self._job.sources()))
        is_same = ran["job"] == self._job.to_record() and ran["content"] == contents
        if is_same and receipt and "events" in receipt.arguments and self._is_whole():
            self._load()
        else:
            self.refresh()

    def _finished(self) -> float:
        summary = self.work / RESULTS / SUMMARY
        return summary.stat().st_mtime if summary.exists() else 0

    def _is_whole(self) -> bool:
        """Whether the last run ended, with no row pending, and no later one has begun."""
        rows = self.work / RESULTS / "tasks" / JOB / "rows.jsonl"
        has_ended = rows.exists() and rows.stat().st_mtime <= self._finished()
        return has_ended and not read_record(self.work / RESULTS / SUMMARY)["pending"]

    def _load(self) -> None:
        folder = self.work / RESULTS
        receipt = receipt_of(folder, "deliver_job")
        assert receipt
        job = Job(**receipt.arguments["settings"]["job"])
        [tuning], rows, given = (
            read_records(*(folder / name for name in receipt.names(argument)))
            for argument in ("tuning", "rows", "given")
        )
        own = [Path(name) for name in receipt.names("decisions") if Path(name).parts[1] == LEARNED]
        shards = read_shards([folder / name for name in receipt.names("decisions")])
        replies = stream_records(*(folder / path.with_name("replies.jsonl") for path in own))
        vectors = {each["id"]: each["vector"] for each in replies if "vector" in each}
        results, sheet = (
            replace(results_of(job, tuning, rows, shards, given), vectors=vectors),
            read_input(job),
        )
        if len(sheet.rows) != len(results.rows):
            raise BureauError(f"{job.input}: changed during the run; run the same command again")
        with self.lock:
            self.results, self.sheet, self.texts = results, sheet, text_column(sheet, job.texts)
            self.rows = first_rows(results)
            self.ledger = Ledger(
                read_events(self.work / LEDGER), tuning["file"], self.work / LEDGER
            )

    def refresh(self, with_report: bool = True) -> list[str]:
        """Run the job on the labels so far. Gives its summary."""
        from bureau.cli.running import run_job  # Late: an export seldom needs it.

        summary, is_stopped = run_job(
            self._config, [self.work / NAME], keep_file=self._keeps_file, with_report=with_report
        )
        if is_stopped:
            raise KeyboardInterrupt
        self._load()
        return [*summary["lines"], *[f"Report: {summary['report']}"] * with_report]

    def next_batch(self, size: int) -> Batch:
        return next_batch(self.results, self.ledger, size)

    def record(self, labels: dict[str, Gold | None]) -> None:
        """None skips a row. A label that the ledger has already is not written again."""
        self.ledger.add(
            *(
                self.ledger.label_event(
                    each,
                    self.rows[each] + 1,
                    self.texts[self.rows[each]],
                    label,
                    self.results.prediction(each),
                )
                for each, label in labels.items()
                if each not in self.ledger.labels or self.ledger.labels[each] != label
            )
        )

    def outlook(self, batch: Batch) -> str:
        if batch.left is None:
            return "It is too early to tell how many are left."
        return f"About {batch.left:,} are probably left, with these."
