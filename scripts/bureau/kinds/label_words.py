"""Triage by the options' own words, which a small model scores better than letters."""

from statistics import fmean

from bureau.files.records import Record
from bureau.kinds.base import Attempt, Case, Question
from bureau.kinds.sections import sections
from bureau.kinds.weighing import prior_of, weigh

VARIABLES = ("text", "question", "labels", "examples")


def spoken(label: str) -> str:
    return " ".join(label.replace("_", " ").split()) or label


def _words(case: Case) -> dict[str, str]:
    """Each option that is still in the running, with what the model calls it."""
    shortlist = prior_of(case)
    options = [each for each in case.task["options"] if not shortlist or each in shortlist]
    words = {option: spoken(option) for option in options}
    return words if len(set(words.values())) == len(words) else {o: o for o in options}


def questions(case: Case) -> dict[str, Question]:
    task, words = case.task, _words(case)
    shared = {
        "question": task["question"],
        "labels": {word: task.get("descriptions", {}).get(o, "") for o, word in words.items()},
        "examples": [
            {"text": each["text"], "label": words[each["gold"]]}
            for each in task.get("examples", [])
            if each["gold"] in words
        ],
    }
    return {
        f"from {start}": Question(shared | {"text": task["text"][start:end]}, [*words.values()])
        for start, end in sections(task["text"])
    }


def read(case: Case, replies: dict[str, Record]) -> Attempt:
    logits = {
        option: round(fmean(reply["logprobs"][word] for reply in replies.values()), 6)
        for option, word in _words(case).items()
    }
    facts = weigh(logits, prior_of(case), case.method)
    return Attempt(facts["label"], facts["confidence"], facts)
