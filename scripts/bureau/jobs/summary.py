"""What a job did, and what it promises, in a few lines."""

from collections import Counter

from bureau.files.records import Record
from bureau.jobs import teaching
from bureau.jobs.brief import Brief
from bureau.jobs.job import Job
from bureau.jobs.names import LEARNED
from bureau.jobs.promise import is_promised, promise_lines

_MOST_REASONS = 5


def _tiers(tuning: Brief, models: dict[str, str]) -> list[str]:
    if tuning.get("spares_models"):
        if tuning.get("in_rounds"):
            return ["No language model was tried, as you label in rounds; --model tries one."]
        return ["No language model was tried, as the labels are many; --model tries one."]
    lines = []
    for step, found in tuning["evidence"].items():
        record = "it mended {mended} and broke {broken} of {tried} doubtful labelled rows"
        cause = record.format(**found) if found["tried"] else "no labelled row showed a need for it"
        if found["is_stopped"]:
            cause = "its trial on the labelled rows was not finished"
        lines.append(f"{models[step]} was {'' if found['asked_below'] else 'not '}asked: {cause}.")
    return lines


def summarise(
    job: Job, tuning: Brief, acceptance: Record, verdicts: list[Record], models: dict[str, str]
) -> Record:
    """`models` names the model of each step."""
    statuses = Counter(each["status"] for each in verdicts)
    tiers = Counter(each["model"] for each in verdicts if each["status"] == "accepted")
    by_tier = ", ".join(
        f"{count:,} by {'the learned tier' if tier == LEARNED else tier}"
        for tier, count in tiers.most_common()
    )
    lines = [f"{statuses['accepted']:,} accepted" + (f": {by_tier}" if tiers else "")]
    lines.append(f"{statuses['review']:,} left for review")
    reasons = Counter(each["reason"] for each in verdicts if each["reason"]).most_common()
    lines += [f"  {count:,}: {reason}" for reason, count in reasons[:_MOST_REASONS]]
    if statuses["given"]:
        lines.append(f"{statuses['given']:,} given")
    if corrected := tuning.get("corrected"):
        lines.append(f"  {corrected:,} by your corrections, which fit and never certify")
    if labelled := tuning.get("from_ledger"):
        lines.append(f"  {labelled:,} texts were labelled or skipped in `bureau label`")
    if stray := tuning.get("stray_corrections"):
        lines.append(f"Warning: {stray:,} corrections are of texts that this file does not have.")
    lines += tuning.get("warnings", [])
    if statuses["pending"]:
        lines.append(f"{statuses['pending']:,} pending: the same command goes on from here")
    lines += _tiers(tuning, models)
    teachers = [model for model in models.values() if model != LEARNED]
    texts = {each["id"] for each in verdicts if each["id"] and each["status"] != "given"}
    lines += teaching.summary_lines(job, tuning, teachers, len(texts))
    if not tuning["is_whole"]:
        lines.append(f"Only the first {job.limit:,} rows were tried and written (--limit).")
    if tuning["sample_foreign"]:
        lines.append(f"Warning: {job.sample} does not match this file's rows, so it only fits.")
    if tuning["certifying"] and (skipped := tuning["sample_skipped"]):
        lines.append(
            f"Warning: {skipped:,} rows were drawn for {job.sample}, and are blank or gone there. "
            "Those that certify count as wrong. Label them all, with a new label if none fits."
        )
    if not job.answer_type.takes_labels:
        lines.append("Nothing is promised: an accepted function passed its tests, and no more.")
    elif statuses["pending"] and acceptance["basis"] == "not shown":
        lines.append("Nothing is promised: too few of the labelled rows are finished.")
    else:
        lines += promise_lines(job, tuning, acceptance)
    return {
        **{status: statuses[status] for status in ("accepted", "review", "given", "pending")},
        "accepted_by": dict(tiers),
        "promised": job.target if job.target and is_promised(tuning, acceptance) else None,
        "lines": lines,
    }
