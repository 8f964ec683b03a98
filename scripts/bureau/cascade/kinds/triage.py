"""The kind `triage`: choosing one option, or any number of options, for a text."""

import re
from string import ascii_uppercase as LETTERS
from typing import Any, ClassVar

from bureau.cascade.comparing import same_label
from bureau.cascade.kinds import label_sets, label_words
from bureau.cascade.kinds.base import (
    Attempt,
    Case,
    Context,
    Kind,
    Question,
    Score,
    Subject,
    require_text,
)
from bureau.cascade.kinds.weighing import probabilities
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.types import Task
from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.models.request import Reply

_BY_NAME: Record = {"words": label_words, "each": label_sets}  # Ways to ask with no letters.
_STATED_ANSWER = re.compile(r"(?:resposta(?: final)?|answer)(?: is| é)?\W+(?=(.+))", re.IGNORECASE)


def in_order(options: list[str], order: str) -> list[str]:
    return options[::-1] if order == "reversed" else options


def letter_logits(reply: Reply) -> list[float]:
    return [reply["logprobs"][letter] for letter in sorted(reply["logprobs"])]


def stated_option(text: str, options: list[str]) -> str | None:
    """Return the last option that a reply states as its answer, by letter or in full."""
    for stated in reversed(_STATED_ANSWER.findall(text)):
        for option in sorted(options, key=len, reverse=True):
            if re.match(rf"{re.escape(option)}(?!\w)", stated, re.IGNORECASE):
                return option
        # A capital followed by a word is not an option's letter, as in "A equipe de…".
        letter = re.match(r"(?i:(?:opção|option|letra) )?([A-Z])(?!\w|\s+[a-zà-ú])", stated)
        if letter and letter[1] in LETTERS[: len(options)]:
            return options[LETTERS.index(letter[1])]
    return None


def _label(value: object, name: str) -> str:
    return str(value) if type(value) is int else require_text(value, name).strip()


class Triage(Kind):
    keys = ("text", "question", "options")
    variables = ("text", "question", "options")
    settings: ClassVar = {
        "ask": {"enum": ["letter", "words", "each"]},
        "calibrate": {"type": "boolean"},
        "lower_case": {"type": "boolean"},
        "mentions": {"type": "number", "minimum": 0, "maximum": 100},
        "closure": {"type": "string", "pattern": r"\S"},
    }

    def clean(self, task: Record) -> Record:
        if not isinstance(task["options"], list) or not 2 <= len(task["options"]) <= len(LETTERS):
            raise BureauError(f"'options' must be a list of 2 to {len(LETTERS)} texts")
        options = [_label(option, "options") for option in task["options"]]
        if len({option.casefold() for option in options}) < len(options):
            raise BureauError("'options' has the same option twice")
        return {"question": require_text(task["question"], "question"), "options": options}

    def clean_gold(self, task: Record, gold: object) -> object:
        wanted = _label(gold, "gold").casefold()
        for option in task["options"]:
            if option.casefold() == wanted:
                return option
        raise BureauError(f"'gold' is {gold!r}, which is not among the options")

    def variables_for(self, method: Record) -> tuple[str, ...]:
        way = _BY_NAME.get(method.get("ask", ""))
        return tuple(way.VARIABLES) if way else self.variables

    def check_method(self, method: Record) -> None:
        writes = bool(method["prompt"].get("max_tokens"))
        by_letter = writes or method.get("calibrate") or "same_in_reverse" in method["checks"]
        if (ask := method.get("ask")) in _BY_NAME and by_letter:
            raise BureauError(f"ask: {ask} takes no max_tokens, calibrate or same_in_reverse")
        if method.get("ask") != "words" and method.keys() & {"lower_case", "mentions"}:
            raise BureauError("lower_case and mentions need ask: words")
        if "closure" in method and not writes:
            raise BureauError("closure needs a prompt with max_tokens")
        needs_scores = method.get("calibrate") or {"confidence", "same_in_reverse"} & {
            *method["checks"]
        }
        if writes and "closure" not in method and needs_scores:
            raise BureauError("a written answer has no probabilities to check; add a closure")

    def subjects(self, case: Case) -> dict[str, Subject]:
        return label_words.subjects(case) if case.method.get("ask") == "words" else {}

    def questions(self, case: Case) -> dict[str, Question]:
        task, method = case.task, case.method
        if way := _BY_NAME.get(method.get("ask", "")):
            return dict(way.questions(case))
        orders = ["given", "reversed"] if "same_in_reverse" in method["checks"] else ["given"]
        letters = list(LETTERS[: len(task["options"])])
        scored = "closure" in method or not method["prompt"].get("max_tokens")
        return {
            order: Question(
                {
                    "text": task["text"],
                    "question": task["question"],
                    "options": dict(zip(letters, in_order(task["options"], order), strict=True)),
                },
                letters if scored else [],
            )
            for order in orders
        }

    def read(self, case: Case, replies: dict[str, Reply], context: Context) -> Attempt:
        task = case.task
        if way := _BY_NAME.get(case.method.get("ask", "")):
            attempt: Attempt = way.read(case, replies)
            return attempt
        if not replies["given"]["logprobs"]:
            answer = stated_option(replies["given"]["text"], task["options"])
            return Attempt(answer, float(answer is not None), {})
        by_order = {
            order: dict(
                zip(
                    in_order(task["options"], order),
                    probabilities(letter_logits(reply), **(context.calibration or {})),
                    strict=True,
                )
            )
            for order, reply in replies.items()
        }
        answer = max(by_order["given"], key=by_order["given"].__getitem__)
        facts = {"probabilities": by_order, "calibration": context.calibration}
        return Attempt(answer, 1.0, facts | {"confidence": by_order["given"][answer]})

    def score(self, task: Task, answer: Any, gold: Any, sandbox: Sandbox) -> Score:
        right = same_label(answer, gold, task["options"])
        return Score(right, right)


KIND = Triage()
