"""A user's job as policies: the tiers in turn, and each alone on the fitting rows."""

from pathlib import Path

from bureau.errors import BureauError, suggest
from bureau.files.records import Record
from bureau.sheets.formats import content_digest
from bureau.userjobs.job import DEFAULT_MODELS, Job, make_job
from bureau.userjobs.names import FIT, JOB, LEARNED, LEARNED_STEP, SUMMARY, TRIAL
from bureau.workflow.policies import load_policy, uses_ensemble
from bureau.workflow.trial import Trial

RESULTS = "results"  # Inside the work folder, where Snakemake then runs.
# Only these ways of asking give the scores and the evidence that a job's output has.
_ASKS = {"triage": "words", "extract": "spans", "filter": "conditions"}


def job_of(settings: Record) -> Job:
    job = make_job(settings["job"])
    if job.embedder and job.embedder not in settings["embedders"]:
        known = settings["embedders"]
        raise BureauError(f"'{job.embedder}' is no embedder; {suggest(job.embedder, known)}")
    return job


def models_of(job: Job, settings: Record) -> list[str]:
    known = {name: [name] for name in settings["models"]} | settings["presets"]
    for name in job.models:
        if name not in known:
            raise BureauError(f"'{name}' is no model or preset; {suggest(name, known)}")
    return list(dict.fromkeys(model for name in job.models for model in known[name]))


def _steps(job: Job, settings: Record) -> list[Record]:
    """A policy that asks a member of the ensemble is followed with each of the job's models."""
    name = job.policy or f"job_{job.command}"
    if uses_ensemble(name, settings):
        teams = [[model] for model in models_of(job, settings)]
    elif job.models == [DEFAULT_MODELS]:
        teams = [settings["ensemble"]]
    else:
        raise BureauError(f"the policy {name} names its own tiers; set `tiers`, and no --model")
    steps = [
        s for team in teams for s in load_policy(name, settings | {"ensemble": team}, {job.kind})
    ]
    for step in steps:
        method = step["methods"][job.kind]
        if (ask := _ASKS.get(job.kind)) and (method.get("ask") != ask or "note" in method):
            raise BureauError(
                f"the policy {name} cannot {job.command} a file: step {step['name']} needs "
                f"ask: {ask}, with checks. fast and best can"
            )
    return steps


def rows_folder(work: str | Path) -> Path:
    return Path(work, RESULTS, "tasks", JOB)


class JobPlan:
    def __init__(self, settings: Record, shards: list[str]) -> None:
        self.job = job = job_of(settings)
        # Snakemake goes by dates, and would miss a file replaced by an older one.
        self.content = [content_digest(source) for source in job.sources()]
        steps = _steps(job, settings)
        self.models = list(dict.fromkeys(model for step in steps for model in step["models"]))
        for number, step in enumerate(steps, 1):
            step["name"] = f"{number}-{step['name'].partition('-')[2]}"
        tried = {} if job.command == "code" else {step["name"]: [step] for step in steps}
        self.main = Trial(
            RESULTS,
            JOB,
            JOB,
            shards,
            {job.command: steps},
            tuning=(f"{RESULTS}/{FIT}/tuning.json",),
            before=(f"{RESULTS}/{JOB}/{LEARNED}/{LEARNED_STEP}/{{shard}}/decisions.jsonl",),
        )
        self.trial = Trial(
            RESULTS,
            TRIAL,
            TRIAL,
            shards[:1],
            tried,
            tuning=(f"{RESULTS}/tasks/{JOB}/brief.json",),
            before=(f"{RESULTS}/{FIT}/decisions.jsonl",),
        )

    def settings(self) -> Record:
        steps = {step["name"]: "+".join(step["models"]) for step in self.main.steps()}
        chosen = {"job": self.job.to_record(), "models": self.models, "steps": steps}
        return chosen | {"content": self.content}

    def decisions(self) -> list[str]:
        learned = [self.main.before[0].format(shard=shard) for shard in self.main.shards]
        return learned + self.main.step_files(self.job.command, "decisions.jsonl")

    def tried(self) -> list[str]:
        return [f for p in self.trial.policies for f in self.trial.step_files(p, "decisions.jsonl")]

    def summary(self) -> Path:
        return Path(self.job.work, RESULTS, SUMMARY)
