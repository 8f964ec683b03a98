"""What a job did, and what it promises, in a few lines."""

from collections import Counter

from bureau.files.records import Record
from bureau.jobs.brief import Brief
from bureau.jobs.job import Job
from bureau.jobs.names import LEARNED

_MOST_REASONS = 5
_DRAW = "`bureau sample` draws rows to label, for --gold."


def _percent(target: float) -> str:
    return f"{100 * target:g}%"


def is_promised(tuning: Brief, acceptance: Record) -> bool:
    return acceptance["basis"] == "certified" and not tuning["added"]


def _promise(job: Job, tuning: Brief, acceptance: Record) -> list[str]:
    target, basis = _percent(job.target), acceptance["basis"]
    tests = acceptance.get("tests", [])
    if is_promised(tuning, acceptance):
        test = next(each for each in tests if each["threshold"] == acceptance["threshold"])
        lines = [
            f"Promised: with 95% confidence, at least {target} of the accepted rows are right.",
            f"Of {tuning['certifying']:,} held-out rows, {test['sampled']:,} "
            f"had a confidence of {test['threshold']} or more, and {test['errors']} of those "
            "were wrong.",
        ]
        if job.gold:
            lines.append("This assumes that the labelled rows are a random sample of the file.")
        if tuning.get("corrected"):
            lines.append("This assumes that the corrected rows were no easier than the others.")
        return lines
    if basis == "certified":
        cause = f"{tuning['added']:,} rows were added after the labels were drawn. {_DRAW}"
    elif basis == "not shown":
        seen = " ({errors} wrong of {sampled:,})".format(**tests[0]) if tests else ""
        cause = (
            f"the labelled rows do not show {target}{seen}, so no row is accepted. "
            "Label more rows, or lower --target. Each new try is another test, so a promise that "
            "takes several is less sure than it says."
        )
    elif basis == "failed before":
        cause = (
            "this job did not show its target on the file that it learned from, so no row is "
            f"accepted until a sample of this file shows {target}. {_DRAW}"
        )
    elif not job.target:
        has_labels = tuning["own_labels"] or tuning["other_labels"] or tuning.get("corrected")
        cause = "no --target was set." if has_labels else f"there are no labels. {_DRAW}"
    elif not tuning["is_whole"]:
        cause = "--limit leaves out rows that would certify."
    elif basis == "estimate":
        cause = f"no sample of this file is labelled, so {target} is an estimate. {_DRAW}"
    else:
        cause = (
            f"{target} needs at least {tuning['labels_needed']:,} labelled rows of this file, and "
            f"it has {tuning['own_labels']:,}. So no row is accepted; without --target, the "
            f"likely ones are. {_DRAW}"
        )
    return [f"Nothing is promised: {cause}"]


def _tiers(tuning: Brief, models: dict[str, str]) -> list[str]:
    if tuning.get("spares_models"):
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
    if stray := tuning.get("stray_corrections"):
        lines.append(f"Warning: {stray:,} corrections are of texts that this file does not have.")
    lines += tuning.get("warnings", [])
    if statuses["pending"]:
        lines.append(f"{statuses['pending']:,} pending: the same command goes on from here")
    lines += _tiers(tuning, models)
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
        lines += _promise(job, tuning, acceptance)
    return {
        **{status: statuses[status] for status in ("accepted", "review", "given", "pending")},
        "accepted_by": dict(tiers),
        "promised": job.target if is_promised(tuning, acceptance) else None,
        "lines": lines,
    }
