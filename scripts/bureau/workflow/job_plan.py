"""A user's job as policies: the cascade of models, and a trial of each on the training rows."""

import re
from dataclasses import replace
from pathlib import Path

from bureau.cascade.types import Step
from bureau.files.errors import BureauError, suggest
from bureau.files.receipts import Receipt, is_intact, receipt_of
from bureau.files.records import Record, read_record
from bureau.files.sheets.formats import content_digest, is_table_name
from bureau.jobs.labels.ledger import ledger_digest
from bureau.jobs.labels.store import Store
from bureau.jobs.names import (
    FIT,
    IN_MODULE,
    JOB,
    LEARNED,
    LEARNED_STEP,
    LEARNER,
    LEDGER,
    RESULTS,
    ROUND,
    SUMMARY,
    TRIAL,
    UNTAUGHT,
    copy_name,
)
from bureau.jobs.output.promise import with_next_step_last
from bureau.jobs.scans import SCANS, identity
from bureau.jobs.spec import DEFAULT_MODELS, WORK_SUFFIX, Job, make_job, source_names
from bureau.workflow.default_models import advice, with_default_models
from bureau.workflow.experiment import Experiment
from bureau.workflow.policies import LEARNER_POLICY, load_policy, uses_ensemble

_PLACEHOLDER = re.compile(r"[{}]|<[a-z][a-z0-9_]*>")


def job_of(settings: Record) -> Job:
    job = make_job(settings["job"])
    if job.embedder and job.embedder not in settings["embedders"]:
        known = settings["embedders"]
        raise BureauError(f"'{job.embedder}' is not an embedder; {suggest(job.embedder, known)}")
    # The settings may still use the names that `bureau label` has since changed.
    return with_default_models(Store.read(job).job, settings)


def models_of(job: Job, settings: Record) -> list[str]:
    known = {name: [name] for name in settings["models"]} | settings["presets"]
    for name in job.models:
        if name not in known:
            raise BureauError(f"'{name}' is not a model or preset; {suggest(name, known)}")
    return list(dict.fromkeys(model for name in job.models for model in known[name]))


def _steps(job: Job, settings: Record) -> list[Step]:
    """Return the job's steps. A policy that names the ensemble is repeated for each model."""
    name = job.policy or job.answer_type.policy
    if uses_ensemble(name, settings):
        teams = [[model] for model in models_of(job, settings)]
    elif job.models == [DEFAULT_MODELS]:
        teams = [settings["ensemble"]]
    else:
        raise BureauError(f"the policy {name} names its own tiers; set `tiers`, and no --model")
    steps = [
        s
        for team in teams
        for s in load_policy(name, settings | {"ensemble": team}, {job.answer_type.kind})
    ]
    for step in steps:
        method = step["methods"][job.answer_type.kind]
        if (ask := job.answer_type.ask) and (method.get("ask") != ask or "note" in method):
            raise BureauError(
                f"the policy {name} cannot {job.command} a file: step {step['name']} needs "
                f"ask: {ask}, with checks" + ". fast and best can" * (not job.multi)
            )
    return steps


def rows_folder(work: str | Path) -> Path:
    return Path(work, RESULTS, "tasks", JOB)


def _declared(name: str) -> str:
    """Return a path as the user's rules spell it, since Snakemake matches paths as text."""
    if _PLACEHOLDER.search(name):
        raise BureauError(f"{name}: a job's paths take no wildcards, braces or path variables")
    return Path(name).expanduser().as_posix()


def _declared_output(name: str) -> str:
    # Snakemake joins the path to its folder of backups, and `..` could lead onto another file.
    if ".." in Path(name).parts:
        raise BureauError(f"{name}: write the output's path without `..`")
    return _declared(name)


class JobPlan:
    def __init__(self, settings: Record, shards: list[str], is_module: bool = False) -> None:
        self.job = job = job_of(settings)
        self._is_module = is_module
        self._require_own_folder()
        # Snakemake knows of the user's files only in a module, where other rules use them.
        self.sources: list[str] = []
        self.outputs: list[str] = []
        self.copies: list[str] = []
        results = RESULTS
        if is_module:
            given = settings["job"]
            results = f"{_declared(given.get('work') or given['output'] + WORK_SUFFIX)}/{RESULTS}"
            self.sources = list(map(_declared, source_names(given)))
            self.outputs = [_declared_output(given["output"])]
            self.copies = [f"{results}/{JOB}/{copy_name(job.output)}"]
        else:
            self._content = [content_digest(source) for source in job.sources()]
        may_have_scans = Path(job.input).is_dir() or not is_table_name(job.input)
        self.scans = [f"{results}/tasks/{JOB}/{SCANS}"] if may_have_scans else []
        self._cached_only: bool = settings["cached_only"]
        steps = _steps(job, settings)
        self.models = list(dict.fromkeys(model for step in steps for model in step["models"]))
        for number, step in enumerate(steps, 1):
            step["name"] = f"{number}-{step['name'].partition('-')[2]}"
        learned: dict[str, list[Step]] = {}
        if job.answer_type.takes_labels:
            [step] = load_policy(LEARNER_POLICY, settings, {job.answer_type.kind})
            learned[LEARNED] = [step | {"name": LEARNED_STEP}]
        tried = {step["name"]: [step] for step in steps if learned}
        brief, tuning = [f"{results}/tasks/{JOB}/brief.json"], [f"{results}/{FIT}/tuning.json"]
        first = f"{results}/{JOB}/{LEARNED}/{LEARNED_STEP}/{{shard}}/decisions.jsonl"
        self.left_out = [f"{results}/{FIT}/decisions.jsonl"] * len(learned)
        self._teachers = steps * (job.answer_type.can_be_taught and not job.policy)
        self._rounds: int = settings["rounds"] * bool(self._teachers)
        self.main = Experiment(
            *(results, JOB, JOB, shards, learned | {job.command: steps}),
            tuning={LEARNED: tuning if self._rounds else brief, job.command: tuning},
            before={job.command: [first] * len(learned)},
        )
        self.trial = Experiment(
            *(results, TRIAL, TRIAL, shards[:1], tried),
            tuning=dict.fromkeys(tried, brief),
            before=dict.fromkeys(tried, self.left_out),
        )
        self.later_rounds = [
            replace(self.trial, name=f"{ROUND}{number}", split=f"{ROUND}{number}")
            for number in range(2, self._rounds + 1)
        ]
        self.first_learner = f"{results}/{UNTAUGHT if self._rounds else LEARNER}"

    def is_taught(self) -> bool:
        """Return whether the rules are needed in which a language model labels training rows.

        They may still do nothing, if the file turns out to have enough labelled rows.
        """
        return bool(self._rounds)

    def teaching(self, before: int) -> Record:
        """Return the schedule for round `before` and the rounds after it."""
        return {"teachers": self._teachers, "rounds": max(0, self._rounds + 1 - before)}

    def lessons(self, before: int | None = None) -> list[str]:
        """Return the decision files of the rounds before `before`, or of all rounds."""
        rounds = [self.trial, *self.later_rounds][: before and before - 1]
        return [name for each in rounds for name in each.decision_files()]

    def asking_steps(self) -> list[Step]:
        """Return the steps that follow the learned tier."""
        return self.main.policies[self.job.command]

    def learner(self) -> Step:
        return self.main.step(LEARNED, LEARNED_STEP)

    def _last_reading(self) -> Receipt | None:
        return receipt_of(Path(self.job.work, RESULTS), "read_job")

    def _require_own_folder(self) -> None:
        """Refuse a work folder that a module made when running alone, and the other way round.

        Snakemake stores a run's parameters in the folder where it runs, so the other kind of run
        would not notice that they have changed.
        """
        reading = self._last_reading()
        if (
            reading is None
            or (IN_MODULE in reading.arguments.get("settings", {})) == self._is_module
        ):
            return
        if self._is_module:
            cause = "was made by a run of Bureau alone; delete its results, or set another `work`"
        else:
            cause = (
                "belongs to a module of a Snakemake workflow; change the job there, "
                "`corrections` included, or give --work"
            )
        raise BureauError(f"{self.job.work}: {cause}")

    def content(self) -> list[tuple[str, str | None]]:
        """Return each input file's path and digest.

        Snakemake goes by dates, and would miss a file that was replaced by an older one.
        """
        sources = self.job.sources()
        if not self._is_module:
            return list(zip(map(str, sources), self._content, strict=True))
        # Hash again, as a user's rule may have made the file since. If it was a temporary file and
        # is gone, use the digest from the last run.
        last = reading.inputs if (reading := self._last_reading()) else {}
        return [(str(s), content_digest(s) if s.exists() else last.get(str(s))) for s in sources]

    def settings(self) -> Record:
        steps = {step["name"]: "+".join(step["models"]) for step in self.main.steps()}
        chosen: Record = {"job": self.job.to_record(), "models": self.models, "steps": steps}
        chosen["content"] = [each for _, each in self.content()]
        return chosen | ({IN_MODULE: True} if self._is_module else {})

    def scanning(self) -> Record:
        """Return the settings of OCR, which runs again if the input or Tesseract has changed."""
        kept = ("command", "input", "output", "work", "encoding", "ocr_language", "limit")
        job = {key: getattr(self.job, key) for key in kept}
        return {
            "job": job,
            "content": self.content()[0],
            "cached_only": self._cached_only,
        } | identity()

    def delivery(self, started: float) -> Record:
        """Return a parameter that changes, forcing a rerun, if the output was edited or deleted."""
        if self._is_module:
            return {}
        results = Path(self.job.work, RESULTS)
        if (last := receipt_of(results, "deliver_job")) and is_intact(results, last):
            started = last.arguments["settings"].get("started", started)
        return {"started": started}

    def ledger(self) -> str:
        return ledger_digest(Path(self.job.work, LEDGER))

    def summary(self) -> Path:
        return Path(self.job.work, RESULTS, SUMMARY)

    def read_summary(self) -> Record:
        """Return the stored summary, with the advice that depends on what is installed now."""
        summary: Record = read_record(self.summary())
        summary["lines"] = with_next_step_last(summary["lines"] + advice(self.job, summary))
        return summary
