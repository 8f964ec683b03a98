"""Check that the reply can be parsed as an option, or as a valid value for every field."""

from bureau.cascade.checks import Check, Verdict
from bureau.cascade.kinds.base import Attempt, Case


def run(case: Case, attempt: Attempt, _: bool) -> Verdict:
    values = {"answer": attempt.answer}
    if attempt.answer is None:
        return Verdict(False, "the reply holds no answer", values)
    fields = case.task["fields"] if case.task["kind"] == "extract" else {}
    faults = [
        f"{name}: {attempt.facts['written'][name]!r} cannot be read as {kind}"
        for name, kind in fields.items()
        if attempt.answer[name] is None
    ]
    return Verdict(not faults, "; ".join(faults) or "the reply holds an answer", values)


CHECK = Check(("triage", "extract", "filter"), run)
