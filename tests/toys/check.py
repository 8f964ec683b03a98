"""A check that the text has some words."""

from bureau.cascade.checks import Check, Verdict


def run(case, attempt, least):
    count = len(case.task["text"].split())
    return Verdict(count >= least, f"the text has {count} words", {"words": count})


CHECK = Check(("triage",), run, {"type": "integer"})
