"""What a job did, and what it promises, in a few lines."""

import shlex
from collections import Counter
from pathlib import Path

from bureau.files.errors import counted
from bureau.files.records import Record
from bureau.jobs.certification.decide import STATUSES, Outcome
from bureau.jobs.labels.agreement import agreement_lines
from bureau.jobs.labels.store import Label, Store
from bureau.jobs.labels.warnings import some
from bureau.jobs.learning import teaching
from bureau.jobs.learning.recheck import disputed
from bureau.jobs.learning.results import Results
from bureau.jobs.names import LEARNED
from bureau.jobs.output.overview import bulk_lines
from bureau.jobs.output.promise import promise_lines
from bureau.jobs.plan import Plan

_MOST_REASONS, _MOST_CONFLICTS = 3, 20


def _tiers(plan: Plan, models: dict[str, str]) -> list[str]:
    if plan["spares_models"]:
        cause = "you label in rounds" if plan["in_rounds"] else "many rows are labelled"
        return [f"No language model was tried, as {cause}; --model tries one."]
    lines = []
    for step, found in plan["evidence"].items():
        record = "it fixed {mended} and broke {broken} of {tried} uncertain labelled rows"
        cause = record.format(**found) if found["tried"] else "no labelled row showed a need for it"
        if found["is_stopped"]:
            cause = "its trial on the labelled rows was not finished"
        lines.append(f"{models[step]} was {'' if found['asked_below'] else 'not '}asked: {cause}.")
    return lines


def _told(label: Label) -> str:
    source = label.annotator or label.source.rpartition("/")[2] or "the browser"
    return f"{label.label!r} ({source})"


def _label_lines(results: Results, store: Store) -> list[str]:
    first_rows, lines = results.first_rows, []
    labelled = (i for row in results.rows if (i := row["id"]) and i in store.settled.labels)
    origins = Counter(store.standing(each)[-1].origin for each in labelled)
    if origins["correction"]:
        lines.append(f"  {origins['correction']:,} by your corrections")
    if in_rounds := origins["batch"] + origins["browser"]:
        lines.append(f"  {in_rounds:,} were labelled in `bureau label`")
    strays = [each for each in store.labels("correction") if each.id not in first_rows]
    if strays and results.plan["is_whole"]:
        lines.append(
            f"Warning: {len(strays):,} corrections are of texts that this file does not have."
        )
    conflicts = sorted(
        (first_rows[i] + 1, x) for i, x in store.settled.conflicts.items() if i in first_rows
    )
    if listed := [f"row {row} has {' and '.join(map(_told, labels))}" for row, labels in conflicts]:
        lines.append(
            f"Warning: the labels of {counted(len(listed), 'row')} conflict. Such rows stay for "
            f"review until you decide in `bureau label`: {some(listed, _MOST_CONFLICTS)}."
        )
    if changes := store.renaming.lines():
        lines.append(f"Changes to the labels: {some(changes)}.")
    if doubted := len(disputed(results, store)):
        command = f"bureau label {shlex.quote(Path(results.job.output).name)} --recheck"
        lines.append(
            f"The classifier strongly disputes the labels of {counted(doubted, 'row')}; "
            f"`{command}` shows them, if you want to check them."
        )
    return lines + bulk_lines(results, store) + agreement_lines(store)


def summarise(
    results: Results, store: Store, outcome: Outcome, models: dict[str, str], is_withheld: bool
) -> Record:
    """Return the record of `summary.json`. `models` names the model of each step."""
    job, plan, verdicts, lines = results.job, results.plan, outcome.verdicts, []
    statuses = Counter(each["status"] for each in verdicts)
    tiers = {s: Counter(x["model"] for x in verdicts if x["status"] == s) for s in STATUSES[:2]}
    for status, counts in tiers.items():
        by_tier = ", ".join(
            f"{count:,} by {'the learned tier' if tier == LEARNED else tier}"
            for tier, count in counts.most_common()
        )
        if counts or status == "accepted":
            lines.append(f"{statuses[status]:,} {status}" + (f": {by_tier}" if counts else ""))
    lines.append(f"{statuses['review']:,} left for review")
    reasons = Counter(each["reason"] for each in verdicts if each["reason"]).most_common()
    lines += [f"  {count:,}: {reason}" for reason, count in reasons[:_MOST_REASONS]]
    if reasons and (plain := statuses["review"] - sum(count for _, count in reasons)):
        cause = "no promise covers them" if job.strictest else "low confidence, or a failed check"
        lines.append(f"  {plain:,}: {cause}")
    if statuses["given"]:
        lines.append(f"{statuses['given']:,} given")
    lines += _label_lines(results, store) + plan["warnings"]
    if statuses["pending"]:
        lines.append(f"{statuses['pending']:,} pending")
    teachers = [model for model in models.values() if model != LEARNED]
    texts = {each["id"] for each in verdicts if each["id"] and each["status"] != "given"}
    lines += _tiers(plan, models) + teaching.summary_lines(job, plan, teachers, len(texts))
    if not plan["is_whole"]:
        lines.append(f"Only the first {job.limit:,} rows were tried and written (--limit).")
    certificate, assessment = outcome.certificate, outcome.assessment
    threshold = certificate.threshold if certificate else outcome.least_likely
    return {
        **{status: statuses[status] for status in STATUSES},
        **{f"{status}_by": dict(counts) for status, counts in tiers.items()},
        "promised": (job.target or job.overall or None) if certificate else None,
        "has_few_labels": plan["learned"] != "answers" and not plan["in_rounds"],
        "lines": lines + promise_lines(results, store, outcome, is_withheld),
        "acceptance": {
            "basis": outcome.basis,
            "threshold": None if threshold == float("inf") else threshold,
            "audit": assessment and assessment.audit.id,
            "drawn": [identifier for identifier, _ in assessment.draws] if assessment else [],
        },
    }
