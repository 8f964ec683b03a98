"""Triage by the options' own words, which a small model scores better than letters."""

from statistics import fmean

from bureau.cascade.kinds.base import Attempt, Case, Question, Subject
from bureau.cascade.kinds.sections import excerpt, readings
from bureau.cascade.kinds.weighing import disagreement, prior_of, weigh
from bureau.cascade.values.words import similarity, words_of
from bureau.models.request import Reply

VARIABLES = ("text", "question", "labels", "examples")
_ANSWER_WORDS = {"yes", "not", "sim", "nao"}  # In a text, these name no option.
_NAMED = 0.3
_SUBJECT = "the label"


def spoken(label: str) -> str:
    return " ".join(label.replace("_", " ").split()) or label


def _words(case: Case) -> dict[str, str]:
    """Each option that is still in the running, with what the model calls it."""
    shortlist = prior_of(case)
    options = [each for each in case.task["options"] if not shortlist or each in shortlist]
    words = {option: spoken(option) for option in options}
    if case.method.get("lower_case"):
        words = {option: each.lower() for option, each in words.items()}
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
        f"from {places[0][0]}": Question(
            shared | {"text": excerpt(task["text"], places)}, [*words.values()]
        )
        for places in readings(case, _SUBJECT, task["text"])
    }


def subjects(case: Case) -> dict[str, Subject]:
    labels = ", ".join(_words(case).values())
    return {_SUBJECT: Subject(f"{case.task['question']} {labels}".strip())}


def _mentions(text: str, options: list[str]) -> dict[str, float]:
    """For the one option that the text names; against each, if it names several.

    A model is drawn to any option that is named, though a text that names several rules some out.
    """
    written = words_of(text)
    named = {
        option: fmean(max((similarity(own, word) for word in written), default=0) for own in words)
        for option in options
        if (words := [word for word in words_of(option) if word not in _ANSWER_WORDS])
    }
    sign = 1 if sum(each > _NAMED for each in named.values()) == 1 else -1
    return {option: sign * each for option, each in named.items() if each > _NAMED}


def read(case: Case, replies: dict[str, Reply]) -> Attempt:
    logits = {
        option: round(fmean(reply["logprobs"][word] for reply in replies.values()), 6)
        for option, word in _words(case).items()
    }
    if weight := case.method.get("mentions"):
        for option, each in _mentions(case.task["text"], list(logits)).items():
            logits[option] = round(logits[option] + weight * each, 6)
    facts = weigh(logits, prior_of(case), case.method)
    return Attempt(facts["label"], facts["confidence"], facts, doubt=disagreement(case, facts))
