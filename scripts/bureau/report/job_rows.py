"""The report's rows for a user's job, including the held-out rows that measure its accuracy."""

import marshal
from collections.abc import Iterator
from functools import partial

from bureau.cascade.comparing import wrong_fields
from bureau.cascade.kinds.quoting import quotes_of
from bureau.cascade.types import Task, text_of
from bureau.files.records import Record, read_record, read_records, read_tasks_by_id, stream_records
from bureau.jobs.answer_types import Gold
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Prediction, predictions_of
from bureau.jobs.names import EVENTS, FIT, JOB, LEARNED, LEARNED_STEP, SUMMARY, TRIAL, TUNING
from bureau.jobs.plan import TRAINING
from bureau.jobs.spec import Job
from bureau.report.similar import SimilarRows
from bureau.report.stored import Stored
from bureau.report.story import Block, Chapter, Row, Trail, marked, shown, value_block

_ROLES = {
    "fits": "your label, which was used for training",
    "certifies": "your label, which was used for the audit",
    "corrected": "your correction or label, which was used for training",
}
# A step's outcome only decides whether a later step is needed. It is not the row's status.
_STEP_OUTCOMES = {"accepted": "answered", "rejected": "uncertain"}
_SIMILAR_CHARACTERS = 200


def _percent(share: float) -> str:
    """Format a percentage with two decimals, so that a near miss of a threshold is visible."""
    return f"{round(100 * share, 2):g}%"


def _job_of(stored: Stored, shared: Record) -> Job:
    """Return the job from its receipt, or else rebuild enough of it to compare answers."""
    if receipt := stored.makers.get(SUMMARY):
        return Job(**receipt.arguments["settings"]["job"])
    commands = {"fields": "extract", "conditions": "filter", "options": "classify"}
    command = next((name for key, name in commands.items() if shared[key]), "code")
    return Job(command, "", "", fields={n: {"type": kind} for n, kind in shared["fields"].items()})


class JobRows:
    def __init__(self, stored: Stored, repeats_texts: bool = True) -> None:
        """Load a job's rows from its results.

        Without `repeats_texts`, similar rows are given by number and not quoted, which suits the
        report because it already contains every row's text.
        """
        folder, self._repeats_texts = stored.folder, repeats_texts
        self.summary, self.tuning = read_record(folder / SUMMARY), read_record(folder / TUNING)
        self.job = _job_of(stored, self.tuning["shared"])
        shards = stored.sources(f"tasks/{JOB}/rows.jsonl", "shards", f"tasks/{JOB}/shard-*.jsonl")
        self._tasks = read_tasks_by_id([folder / FIT / "tasks.jsonl", *shards])
        steps = (f"{JOB}/{p}/*/*/decisions.jsonl" for p in (LEARNED, self.job.command))
        self._asked = Trail(asked := stored.sources(SUMMARY, "decisions", *steps), _STEP_OUTCOMES)
        embedded = [x.with_name("replies.jsonl") for x in asked if x.parts[-3] == LEARNED_STEP]
        self._similar, self._numbers = SimilarRows(folder / FIT, embedded), dict[str, int]()
        tried = stored.sources(TUNING, "tried", f"{TRIAL}/*/*/*/decisions.jsonl")
        learned = stored.sources(TUNING, "learned", f"{FIT}/decisions.jsonl")
        self._fitting = Trail([*learned, *tried], _STEP_OUTCOMES)
        self.store = Store(self.job, read_records(folder / EVENTS) if stored.has(EVENTS) else [])
        audited = self._audited()

        def roles() -> Iterator[Record]:
            for row in stream_records(folder / f"tasks/{JOB}/rows.jsonl"):
                is_drawn = row["id"] in audited and not self.tuning["certifying"]
                yield row | {"role": "certifies"} if is_drawn else row

        # Without test rows, accuracy is measured on out-of-sample predictions for training rows.
        self.measure = "certifies" if self.tuning["certifying"] or audited else "fits"
        measured = {row["id"] for row in roles() if row["role"] == self.measure}
        self._guesses = self._guess(measured - audited.keys()) | audited
        # Rows share equal dicts, to save memory.
        self._facets: dict[tuple[str, ...], dict[str, str]] = {}
        verdicts = stream_records(folder / JOB / "answers.jsonl")
        self.rows = [self._row(role | each) for role, each in zip(roles(), verdicts, strict=True)]

    def _audited(self) -> dict[str, Prediction]:
        """Return the frozen prediction of each row that the audit drew."""
        acceptance = self.summary["acceptance"]
        audit = self.store.audits.get(acceptance.get("audit"))
        frozen = audit.rows if audit else {}
        return {i: Prediction(*frozen[i][1:]) for i in acceptance.get("drawn", []) if i in frozen}

    def _guess(self, ids: set[str]) -> dict[str, Prediction]:
        if self.measure == "certifies":
            decisions = [each for i in ids for each in self._asked.decisions(i)]
        elif self.tuning["learned"] == "answers":
            decisions = [each for i in ids for each in self._fitting.decisions(i)]
            decisions = [each for each in decisions if each["step"] == LEARNED_STEP]
        else:
            decisions = []
        concluded = predictions_of(self.job, self.tuning, decisions)
        return {i: each for i, each in concluded.items() if each.confidence is not None}

    def _confusion(self, guess: Gold | None, gold: Gold) -> str:
        if not isinstance(guess, dict) or not isinstance(gold, dict):
            return f"{guess} for {gold}"
        return ", ".join(wrong_fields(guess, gold, self.job.field_types, self.job.lists))

    def _row(self, row: Record) -> Row:
        task, confidence = self._tasks.get(row["id"]), row["confidence"]
        facets = {"status": row["status"], "tier": row["model"]}
        facets |= {"label": row["answer"] or ""} if self.job.answer_type.has_options else {}
        role = row["role"] or ("corrected" if row["id"] in self.store.settled.labels else "")
        facets |= {"role": role} if role else {}
        facets |= {"doubt": "yes"} if confidence is not None and not row["eligible"] else {}
        is_measured = row["role"] == self.measure and row["status"] == "given"
        if guess := self._guesses.get(row["id"]) if is_measured else None:
            right = self.job.answer_type.is_right(guess.answer, row["answer"])
            facets |= {"correct": shown(right)}
            facets |= {} if right else {"confusion": self._confusion(guess.answer, row["answer"])}
            facets |= {} if guess.is_eligible else {"doubt": "yes"}
            confidence = guess.confidence
        names = (str(row["row"]), *filter(None, (row.get("name"), row["id"])))
        self._numbers.setdefault(row["id"], row["row"])
        return Row(
            names,
            text_of(task) if task else "",
            row["answer"],
            confidence,
            self._facets.setdefault((*facets, *facets.values()), facets),
            partial(self._story, marshal.dumps(row), task, guess),
        )

    def _why(self, row: Record) -> str:
        threshold, basis = (self.summary["acceptance"][key] for key in ("threshold", "basis"))
        if row["status"] in ("given", "pending") or (row["reason"] and not row.get("eligible")):
            usual = "your label" if row["status"] == "given" else "the run was stopped"
            return str(row["reason"] or _ROLES.get(row["role"]) or usual)
        if row["status"] == "accepted":
            return "the promise covers this answer, which was frozen when the audit began"
        if row["reason"] and threshold is None:
            return str(row["reason"])
        if threshold is not None:
            if row["confidence"] < threshold:
                low = f"its confidence is below {_percent(threshold)}"
                return "; ".join(filter(None, (low, row["reason"])))
            return str(row["reason"] or "its confidence is high, but no promise covers it")
        if basis != "no target":
            return "no promise covers it"
        return "it passed a step's checks" if row["status"] == "likely" else "it failed a check"

    def _mention(self, identifier: str, label: Gold) -> list[object]:
        number, text = self._numbers.get(identifier), text_of(self._tasks[identifier])
        is_repeated = self._repeats_texts or not number
        return [number, shown(label), text[:_SIMILAR_CHARACTERS] if is_repeated else ""]

    def _story(self, packed: bytes, task: Task | None, guess: Prediction | None) -> list[Chapter]:
        row = marshal.loads(packed)  # Stored packed, as a million dicts would take a gigabyte.
        outcome = [value_block("Answer", row["answer"])]
        if row["confidence"] is not None:
            outcome.append(["line", "Confidence", _percent(row["confidence"])])
        outcome.append(["line", "Reason", self._why(row)])
        if guess:
            said = f"Bureau predicted {shown(guess.answer)}, at {_percent(guess.confidence or 0)}"
            outcome.append(["line", "Without your label", said])
        if similar := [self._mention(*each) for each in self._similar.of(row["id"])]:
            outcome.append(["rows", "The most similar labelled rows", similar])
        if task is None:
            return [["Outcome", row["status"], outcome]]
        fields = (guess.evidence if guess else row["evidence"]).values()
        evidence = [(each["start"], each["end"]) for field in fields for each in quotes_of(field)]
        about: list[Block] = [["source", "Text", marked(text_of(task), evidence)]]
        about += [value_block("Tests", "\n".join(task["tests"]))] if "tests" in task else []
        conditions = self.tuning["shared"]["conditions"]
        about += [["line", "Condition", condition] for condition in conditions]
        is_fitted = row["role"] in TRAINING
        steps = (self._fitting.chapters(task, ", on trial") if is_fitted else []) or (
            self._asked.chapters(task)
        )
        return [["Row", "", about], ["Outcome", row["status"], outcome], *steps]
