"""The reply can be read as an answer: an option, or a value of its type for every field."""

from bureau.checks import Check, Verdict
from bureau.files.records import Record
from bureau.kinds.base import Attempt


def run(task: Record, attempt: Attempt, _: bool) -> Verdict:
    values = {"answer": attempt.answer}
    if attempt.answer is None:
        return Verdict(False, "the reply holds no answer", values)
    faults = [
        f"{name}: {attempt.facts['written'][name]!r} cannot be read as {kind}"
        for name, kind in task.get("fields", {}).items()
        if attempt.answer[name] is None
    ]
    return Verdict(not faults, "; ".join(faults) or "the reply holds an answer", values)


CHECK = Check(("triage", "extract"), run)
