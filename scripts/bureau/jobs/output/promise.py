"""A job's promise, or the reason why there is none, as text and as a record."""

import shlex
from collections import Counter
from pathlib import Path

from bureau.files.errors import counted
from bureau.files.records import Record
from bureau.jobs.certification.audit import RISK
from bureau.jobs.certification.decide import STATUSES, Outcome
from bureau.jobs.certification.evidence import Assessment, Finding
from bureau.jobs.certification.sequential import Claim, claims_of
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Results
from bureau.jobs.learning.rounds import next_batch
from bureau.jobs.output.outlook import forecast_lines, screening_lines

NEXT = "Next:"
_RANDOM = "the labelled rows are a random sample of the file"
_FAILURES = {
    "refuted": "your labels show more errors among the accepted rows than the audit allowed for",
    "lapsed": "too many of the audited rows have since been labelled or deleted",
    "new kinds": "the file has gained rows that are unlike the labelled ones",
}


def _percent(share: float) -> str:
    return f"{int(1000 * share + 1e-6) / 10:g}%"


def _claimed(claim: Claim) -> str:
    if claim.label is None:
        shares = {"accepted rows": claim.share, "accepted and given rows together": claim.overall}
        return " and ".join(
            f"at least {100 * share:g}% of the {rows} are right"
            for rows, share in shares.items()
            if share
        )
    return (
        f"at least {100 * claim.share:g}% of the rows that truly have {claim.label!r} have been "
        "found, counting any that are left for you to check"
    )


def _seen(finding: Finding, is_sequential: bool) -> str:
    label, drawn = finding.claim.label, f"{finding.drawn:,}"
    what = "wrong" if label is None else f"overlooked {label!r}"
    if is_sequential:
        return f"{finding.errors:,} {what} in {drawn} random rows"
    return f"{finding.errors:,} {what} of {drawn} test rows" + (" with it" if label else "")


def _evidence(assessment: Assessment) -> str:
    is_sequential = assessment.audit.kind == "sequential"
    return "; ".join(_seen(each, is_sequential) for each in assessment.findings)


def _assumptions(outcome: Outcome) -> list[str]:
    return [_RANDOM] if outcome.certificate and outcome.certificate.audit.kind == "column" else []


def _promised(results: Results, outcome: Outcome, assessment: Assessment) -> list[str]:
    claims, frozen = " and ".join(map(_claimed, claims_of(results.job))), assessment.audit.rows
    lines = [
        f"Promised: with 95% confidence, {claims}.",
        f"The audit found {_evidence(assessment)}.",
    ]
    if outcome.certificate and assessment.audit.kind != "sequential":
        lines.append(
            f"The promise covers rows with a confidence of {outcome.certificate.threshold} or more."
        )
    open_rows = (x for x in outcome.verdicts if x["eligible"] and x["status"] != "accepted")
    others = sum(each["status"] == "review" for each in outcome.verdicts)
    if assessment.audit.is_partial and others:
        lines.append(f"It covers the most confident rows, and not the {others:,} left for review.")
    elif later := sum(each["id"] not in frozen for each in open_rows):
        lines.append(
            f"It does not cover {later:,} rows that were not in the audit, as those added since."
        )
    return lines + [f"This assumes that {each}." for each in _assumptions(outcome)]


def _obstacle(results: Results, store: Store, outcome: Outcome, is_withheld: bool) -> str:
    """Return why nothing is promised."""
    job, plan, assessment, basis = results.job, results.plan, outcome.assessment, outcome.basis
    target = f"{100 * job.strictest:g}%"
    if plan["is_whole"] and all(x["status"] == "given" for x in outcome.verdicts if x["id"]):
        return "every row is labelled, so no promise is needed."
    if not job.strictest:
        return "no --target was set." if store.labels() else "no rows are labelled yet."
    if not plan["is_whole"]:
        return "--limit leaves out some rows."
    if is_withheld and not plan["is_random"]:
        return (
            "the rows that were deleted were labelled much more, or much less, often than the "
            "rest, so the labelled rows are no longer a random sample."
        )
    if is_withheld:
        return (
            "the labelled rows differ from the others in their texts or their predictions, so they "
            "are not a random sample of the file."
        )
    if assessment and (secured := assessment.secured):
        return (
            f"the audit has passed for {counted(secured.rows, 'row')}, but "
            f"{100 * job.overall:g}% overall needs more labelled rows beside them."
        )
    if assessment and assessment.failure in _FAILURES:
        return f"the promise is withdrawn, as {_FAILURES[assessment.failure]}."
    if results.is_stopped and basis == "not shown":
        return "too few of the test rows are finished."
    if assessment and assessment.audit.kind != "sequential":
        is_ours = assessment.audit.makes(claims_of(job))
        test = "the test failed: the labelled rows do" if is_ours else "an earlier test does"
        return f"{test} not show {target} ({_evidence(assessment)})."
    if assessment and assessment.draws:
        weakest = min(assessment.findings, key=lambda each: each.shown)
        found, shown = _evidence(assessment), _percent(weakest.shown)
        if store.audits[assessment.audit.id].outcome == "failed":
            return f"the audit failed, with {found}. Its rows are now used for training."
        measure = "accuracy" if weakest.claim.label is None else "recall"
        return f"the audit has found {found}, which so far proves only {shown} {measure}."
    if basis in ("not audited", "not shown"):
        failed = [each for each in store.audits.values() if each.outcome == "failed"]
        return (
            "the last audit failed."
            if failed
            else "there has been no audit yet. It begins once enough rows are labelled."
        )
    if basis == "failed before":
        return "this job did not show its target before, and a sample of this file must."
    if basis == "estimate":
        return f"no sample of this file is labelled, so {target} accuracy is only an estimate."
    if not plan["own_labels"]:
        return "no rows of this file are labelled yet."
    if plan["own_labels"] >= (plan["labels_needed"] or 0):
        return "the labelled rows are not known to be a random sample of this file."
    return (
        f"{target} needs at least {plan['labels_needed']:,} labelled rows of this file, and it has "
        f"{plan['own_labels']:,}. So all other rows are left for review."
    )


def promise_lines(
    results: Results, store: Store, outcome: Outcome, is_withheld: bool = False
) -> list[str]:
    if not results.job.answer_type.takes_labels:
        return ["Nothing is promised: a likely function passed its tests, and no more."]
    if outcome.certificate and outcome.assessment:
        return _promised(results, outcome, outcome.assessment)
    return [f"Nothing is promised: {_obstacle(results, store, outcome, is_withheld)}"]


def advice(results: Results, store: Store, outcome: Outcome) -> list[str]:
    """Return lines on what the labelled rows show so far, and what more labels would achieve."""
    job, plan, assessment, lines = results.job, results.plan, outcome.assessment, []
    if results.is_stopped or not plan["is_whole"]:
        return []
    if not job.answer_type.takes_labels or not (job.strictest or plan["in_rounds"]):
        return []
    if outcome.certificate and outcome.certificate.audit.kind != "sequential":
        return []
    if job.target and assessment and outcome.basis == assessment.failure == "not shown":
        shown = assessment.findings[0].shown
        found = f"suggest that at least {_percent(shown)} of the most confident rows are right"
        lines.append(f"The test rows {'are too few' if shown >= job.target else found}.")
        if assessment.audit.outcome == "failed":
            lines[-1] += " Another try with --gold or a lower --target gets a stricter test."
    # The batch is chosen on a copy of the store, so that nothing is saved.
    batch = next_batch(results, Store(job, store.events), 1)
    lines += screening_lines(results, store) + forecast_lines(results, store, outcome, batch)
    return lines


def next_step(results: Results, outcome: Outcome) -> list[str]:
    """Return a line that suggests the user's next step, or an empty list if there is none."""
    job, statuses = results.job, {x["status"] for x in outcome.verdicts if x["id"]}
    command = f"bureau label {shlex.quote(Path(job.output).name)}"
    if "pending" in statuses:
        return [f"{NEXT} run the same command again, which continues from here."]
    if not results.plan["is_whole"]:
        return [f"{NEXT} run the command without --limit."]
    if not job.answer_type.takes_labels or not statuses & {"review", "likely"}:
        return []
    if job.strictest:
        return [f"{NEXT} `{command}` asks you for the next labels."]
    if "review" in statuses:
        return [f"{NEXT} `{command}` opens the rows for review. Add --target 0.9 for a promise."]
    return [f"{NEXT} for a promise, label some rows with `{command} --target 0.9`."]


def with_next_step_last(lines: list[str]) -> list[str]:
    return sorted(lines, key=lambda line: line.startswith(NEXT))


def promise_record(results: Results, store: Store, outcome: Outcome) -> Record:
    job, statuses = results.job, Counter(each["status"] for each in outcome.verdicts)
    related = (x for x in store.audits.values() if x.id not in results.plan["unrelated_audits"])
    return {
        "promised": outcome.certificate is not None,
        "target": job.target or None,
        "overall": job.overall or None,
        "recall": job.recall,
        "confidence": 1 - RISK,
        **{status: statuses[status] for status in STATUSES},
        "basis": outcome.basis,
        "assumes": _assumptions(outcome),
        "risk": outcome.assessment.audit.risk if outcome.assessment else None,
        "failed_tries": len({each.key for each in related if each.outcome == "failed"}),
        "input_sha256": results.plan["content"],
    }
