"""What a job promises, or why it does not and what that would take: in words, and as a record."""

import shlex
from pathlib import Path

from bureau.files.records import Record
from bureau.jobs.brief import Brief
from bureau.jobs.guarantee import lower_bound
from bureau.jobs.job import Job
from bureau.jobs.ledger import Ledger
from bureau.jobs.results import Results
from bureau.jobs.roles import RISK
from bureau.jobs.rounds import next_batch
from bureau.jobs.sequential import Claim, claims_of

_DRAW = "`bureau sample` draws rows to label, for --gold."


def _percent(share: float) -> str:
    return f"{100 * share:g}%"


def _rounded_down(share: float) -> str:
    return _percent(int(1000 * share + 1e-6) / 1000)


def _claimed(claim: Claim) -> str:
    if claim.label is None:
        return f"at least {_percent(claim.share)} of the accepted rows are right"
    missed = _percent(round(1 - claim.share, 6))
    return f"at most {missed} of the rows that truly have {claim.label!r} are accepted without it"


def is_promised(tuning: Brief, acceptance: Record) -> bool:
    return acceptance["basis"] == "audited" or (
        acceptance["basis"] == "certified" and not tuning["added"]
    )


def _evidence(tuning: Brief, acceptance: Record) -> list[str]:
    lines = [
        f"Of {tuning['certifying']:,} held-out rows, {test['sampled']:,} had a confidence of "
        f"{test['threshold']} or more, and {test['errors']} of those were wrong."
        for test in acceptance.get("tests", [])
        if test["threshold"] == acceptance["threshold"]
    ]
    lines += [
        "Of {drawn:,} held-out rows with {label!r}, {errors} would have been missed.".format(**each)
        for each in acceptance.get("recalls", [])
    ]
    return lines + [f"The audit found {_seen(each)}." for each in acceptance.get("findings", [])]


def _seen(finding: Record) -> str:
    what = "wrong" if finding["label"] is None else f"that missed {finding['label']!r}"
    return f"{finding['errors']:,} {what} in {finding['drawn']:,} random rows"


def _assumptions(job: Job, tuning: Brief, acceptance: Record) -> list[str]:
    assumed = {
        "the labelled rows are a random sample of the file": job.gold,
        "the corrected rows were no easier than the others": (
            tuning.get("corrected") or tuning.get("from_ledger")
        ),
    }
    return [each for each, holds in assumed.items() if holds and acceptance["basis"] == "certified"]


def _not_shown(job: Job, acceptance: Record) -> str:
    if tests := acceptance["tests"]:
        return _percent(job.target) + " ({errors} wrong of {sampled:,})".format(**tests[0])
    few = [f"{each['drawn']:,} have {each['label']!r}" for each in acceptance.get("recalls", [])]
    return f"the recall (of those held out, only {', '.join(few)})" if few else _percent(job.target)


def _not_audited(acceptance: Record) -> str:
    if acceptance.get("is_changed"):
        return "the answers or the target have changed since the audit"
    shown = [
        f"{_seen(each)}, which shows {_rounded_down(each['shown'])}"
        for each in acceptance.get("findings", [])
        if each["drawn"]
    ]
    return f"the audit has found {'; '.join(shown)}" if shown else "no audit has been made"


def promise_lines(job: Job, tuning: Brief, acceptance: Record) -> list[str]:
    target, basis = _percent(job.strictest), acceptance["basis"]
    if is_promised(tuning, acceptance):
        return [
            f"Promised: with 95% confidence, {', and '.join(map(_claimed, claims_of(job)))}.",
            *_evidence(tuning, acceptance),
            *(f"This assumes that {each}." for each in _assumptions(job, tuning, acceptance)),
        ]
    if basis == "certified":
        cause = f"{tuning['added']:,} rows were added after the labels were drawn. {_DRAW}"
    elif basis == "not shown":
        cause = (
            f"the labelled rows do not show {_not_shown(job, acceptance)}, so no row is accepted."
        )
    elif basis == "not audited":
        cause = f"{_not_audited(acceptance)}, so no row is accepted yet."
    elif basis == "failed before":
        cause = (
            "this job did not show its target on the file that it learned from, so no row is "
            f"accepted until a sample of this file shows {target}. {_DRAW}"
        )
    elif not job.strictest:
        has_labels = (
            tuning.get("from_ledger")
            or tuning["own_labels"]
            or tuning["other_labels"]
            or tuning.get("corrected")
        )
        cause = "no --target was set." if has_labels else f"there are no labels. {_DRAW}"
    elif not tuning["is_whole"]:
        cause = "--limit leaves out rows that would certify."
    elif basis == "estimate":
        cause = f"no sample of this file is labelled, so {target} is an estimate. {_DRAW}"
    else:
        is_names_alone = tuning.get("learned") == "taught" and not tuning.get("read")
        is_doubted = is_names_alone or tuning["shared"].get("negates")
        otherwise = "" if is_doubted else "; without --target, the likely ones are"
        cause = (
            f"{target} needs at least {tuning['labels_needed']:,} labelled rows of this file, and "
            f"it has {tuning['own_labels']:,}. So no row is accepted{otherwise}. {_DRAW}"
        )
    return [f"Nothing is promised: {cause}"]


def advice(results: Results, ledger: Ledger, acceptance: Record) -> list[str]:
    """What the labels do show, and how many more a promise would take."""
    job, tuning, lines = results.job, results.tuning, []
    is_stopped = any(each["status"] == "pending" for each in results.answers.values())
    if is_stopped or not tuning["is_whole"] or not job.answer_type.takes_labels:
        return []
    if is_promised(tuning, acceptance) or not (job.strictest or tuning["in_rounds"]):
        return []
    for test in acceptance.get("tests", [])[:1]:
        shown = lower_bound(test["sampled"] - test["errors"], test["sampled"], RISK)
        found = f"at least {_rounded_down(shown)} of the {test['rows']:,} surest rows are right"
        is_too_few = acceptance["basis"] == "not shown" and shown >= job.target
        line = "They are too few." if is_too_few else f"They suggest that {found}."
        stricter = " Another try with --gold or a lower --target gets a stricter test."
        lines.append(line + stricter * bool(acceptance.get("is_try") and not tuning["added"]))
    # On a copy, as if the person began now, after this run's test.
    trying = Ledger(ledger.events, tuning["file"])
    if acceptance.get("is_try") and not acceptance["is_repeat"]:
        trying.add({"event": "close", "risk": acceptance["risk"]})
    left = next_batch(results, trying, 1).left
    command = f"`bureau label {shlex.quote(Path(job.output).name)}`"
    if left is None:
        return [*lines, f"{command} asks you for the labels that are needed."]
    goal = "reach a promise" if job.strictest else "leave no row for review"
    return lines + [f"{command} would {goal} in about {left:,} more labels."] * bool(left)


def promise_record(results: Results, ledger: Ledger, acceptance: Record, summary: Record) -> Record:
    job, promised = results.job, is_promised(results.tuning, acceptance)
    return {
        "promised": promised,
        "target": job.target or None,
        "recall": job.recall,
        "confidence": 1 - RISK,
        **{status: summary[status] for status in ("accepted", "review", "given", "pending")},
        "basis": acceptance["basis"],
        "assumes": _assumptions(job, results.tuning, acceptance),
        "risk": acceptance.get("risk"),
        "failed_tries": len(ledger.failures),
        "input_sha256": results.tuning["content"],
    }
