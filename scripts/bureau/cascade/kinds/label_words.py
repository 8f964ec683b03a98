"""Classification by scoring the options' own words, which suits small models better than letters.

The exception is a teacher with a shortlist: those labels often start alike, so it uses letters.
"""

from collections.abc import Iterator
from statistics import fmean
from string import ascii_uppercase as LETTERS

from bureau.cascade.kinds import by_letter
from bureau.cascade.kinds.base import Attempt, Case, Question, Subject
from bureau.cascade.kinds.sections import excerpt, readings
from bureau.cascade.kinds.weighing import disagreement, prior_of, weigh
from bureau.cascade.values.words import similarity, words_of
from bureau.models.request import Reply

VARIABLES = ("text", "question", "labels", "letters", "examples")
_ANSWER_WORDS = {"yes", "not", "sim", "nao"}  # These words do not count as mentions of an option.
_NAMED = 0.3
_SUBJECT = "the label"


def spoken(label: str) -> str:
    return " ".join(label.replace("_", " ").split()) or label


def _words(case: Case) -> dict[str, str]:
    """Return each shortlisted option with the wording that the model sees."""
    shortlist = prior_of(case)
    options = [each for each in case.task["options"] if not shortlist or each in shortlist]
    words = {option: spoken(option) for option in options}
    if case.method.get("lower_case"):
        words = {option: each.lower() for option, each in words.items()}
    return words if len(set(words.values())) == len(words) else {o: o for o in options}


def _is_by_letter(case: Case) -> bool:
    return by_letter.is_offered(case) and 0 < len(prior_of(case)) < len(case.task["options"])


def _askings(case: Case) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Yield each request's name, its text, and the string that is scored for each option."""
    text, words = case.task["text"], _words(case)
    for places in readings(case, _SUBJECT, text):
        part, shown = f"from {places[0][0]}", excerpt(text, places)
        orders = by_letter.both_orders(part, [*words]) if _is_by_letter(case) else {part: words}
        yield from ((name, shown, scored) for name, scored in orders.items())


def questions(case: Case) -> dict[str, Question]:
    task, words = case.task, _words(case)
    descriptions = task.get("descriptions", {})
    shared = {
        "question": task["question"],
        "letters": LETTERS,
        "examples": [
            {"text": each["text"], "label": words[each["gold"]]}
            for each in task.get("examples", [])
            if each["gold"] in words
        ],
    }
    return {
        name: Question(
            shared | {"text": text, "labels": {words[o]: descriptions.get(o, "") for o in scored}},
            [*scored.values()],
            message=by_letter.BY_LETTER * _is_by_letter(case),
        )
        for name, text, scored in _askings(case)
    }


def subjects(case: Case) -> dict[str, Subject]:
    labels = ", ".join(_words(case).values())
    return {_SUBJECT: Subject(f"{case.task['question']} {labels}".strip())}


def _mentions(text: str, options: list[str]) -> dict[str, float]:
    """Return a bonus for the one option that the text mentions, or penalties if there are several.

    A model favours any option that is mentioned, but a text that mentions several is ruling some
    out.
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
    said = [(replies[name]["logprobs"], scored) for name, _, scored in _askings(case)]
    logits = {
        option: round(fmean(logprobs[scored[option]] for logprobs, scored in said), 6)
        for option in _words(case)
    }
    if weight := case.method.get("mentions"):
        for option, each in _mentions(case.task["text"], list(logits)).items():
            logits[option] = round(logits[option] + weight * each, 6)
    facts = weigh(logits, prior_of(case), case.method)
    return Attempt(facts["label"], facts["confidence"], facts, doubt=disagreement(case, facts))
