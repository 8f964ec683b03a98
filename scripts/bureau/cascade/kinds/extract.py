"""The kind `extract`: reading typed fields from a text."""

import json
from typing import Any, ClassVar

from bureau.cascade.comparing import wrong_fields
from bureau.cascade.kinds import escalating, quoting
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
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.types import Task
from bureau.cascade.values.fields import FIELD_TYPES, Value, occurs_in
from bureau.files.errors import BureauError, suggest
from bureau.files.records import Record
from bureau.models.grammar import literal
from bureau.models.request import Reply

MOST_FIELDS = 32
_STRING = r'([^"\\\x00-\x1f] | "\\" ["\\n])'
# The grammar of each type's value. All allow an empty value, because a field may be absent.
_VALUE_GRAMMARS = {
    "tax_id": "([0-9A-Z] [0-9A-Z./-]{0,17})?",
    "currency": f"{_STRING}{{0,4}}",
    "money": '("R$" " "?)? [0-9.,]{0,18}',
    "number": '"-"? [0-9.,]{0,18}',
    "date": f"{_STRING}{{0,30}}",
    "text": f"{_STRING}*",
    # This is not a field type. A truncated quotation is still valid, so its length is capped.
    "quotation": f"{_STRING}{{0,100}}",
}


def evidence_key(fields: dict[str, str]) -> str:
    key = "evidence"
    while key in fields:
        key += "_"
    return key


def json_grammar(fields: dict[str, str]) -> str:
    """Return a GBNF grammar for a JSON object with exactly these keys, in this order."""
    parts, before = [], "{"
    for name, kind in fields.items():
        parts += [
            literal(f'{before}{json.dumps(name, ensure_ascii=False)}: "'),
            _VALUE_GRAMMARS[kind],
        ]
        before = '", '
    return " ".join(["root ::=", *parts, literal('"}')])


def first_object(text: str) -> Record | None:
    """Return the first JSON object in a reply, or None.

    Numbers are kept as strings, because `14.850` may not mean 14.85.
    """
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
    for start in (index for index, character in enumerate(text) if character == "{"):
        try:
            found: Record = decoder.raw_decode(text, start)[0]
            json.dumps(found, ensure_ascii=False).encode()  # Rejects lone surrogates.
        except (ValueError, RecursionError):
            continue
        return found
    return None


def _normalise(value: object, kind: str) -> Value:
    return FIELD_TYPES[kind](value) if isinstance(value, str) else None


def _gold_value(name: str, value: object, kind: str) -> Value:
    if isinstance(value, int | float) and not isinstance(value, bool):
        if kind in ("money", "number") and abs(value) < 1e300:
            return float(value)
        value = str(value)
    normal = _normalise(value, kind)
    if normal is None and value not in (None, ""):
        raise BureauError(f"'gold' has {value!r} for '{name}', which cannot be read as {kind}")
    return normal


class Extract(Kind):
    keys = ("text", "fields")
    variables = ("text", "question", "fields", "evidence_key", "json_grammar")
    settings: ClassVar = {
        "ask": {"enum": ["json", "spans"]},
        "cues": {"type": "number", "minimum": 0, "maximum": 1},
    }

    def variables_for(self, method: Record) -> tuple[str, ...]:
        return quoting.VARIABLES if method.get("ask") == "spans" else self.variables

    def check_method(self, method: Record) -> None:
        super().check_method(method)
        ask = method.get("ask", "json")
        if "cues" in method and ask != "spans":
            raise BureauError("'cues' needs ask: spans")
        of_json, of_spans = {"evidence", "values_in_text", "usable"}, {"confidence", "seconded"}
        unfit = of_json if ask == "spans" else of_spans
        for check in sorted(unfit & method["checks"].keys()):
            raise BureauError(f"the check '{check}' does not go with ask: {ask}")

    def clean(self, task: Record) -> Record:
        if not isinstance(task["fields"], dict) or not 1 <= len(task["fields"]) <= MOST_FIELDS:
            raise BureauError(f"'fields' must give the types of 1 to {MOST_FIELDS} names")
        fields = {name: str(kind).strip().lower() for name, kind in task["fields"].items()}
        for name, kind in fields.items():
            require_text(name, "a field's name")
            if kind not in FIELD_TYPES:
                raise BureauError(
                    f"field '{name}' has the type '{kind}'; {suggest(kind, FIELD_TYPES)}"
                )
        question = require_text(task["question"], "question") if task.get("question") else ""
        return {"fields": fields, "question": question}

    def clean_gold(self, task: Record, gold: object) -> object:
        if not isinstance(gold, dict) or not gold:
            raise BureauError("'gold' must give the value of at least one field")
        for name in gold:
            if name not in task["fields"]:
                raise BureauError(
                    f"'gold' has '{name}', which is not a field; {suggest(name, task['fields'])}"
                )
        return {
            name: _gold_value(name, value, task["fields"][name]) for name, value in gold.items()
        }

    def subjects(self, case: Case) -> dict[str, Subject]:
        if "schema" in case.task:
            return escalating.subjects(case)
        return quoting.subjects(case) if case.method.get("ask") == "spans" else {}

    def questions(self, case: Case) -> dict[str, Question]:
        if "schema" in case.task:
            return escalating.questions(case)
        if case.method.get("ask") == "spans":
            return quoting.questions(case)
        task = case.task
        variables: Record = {key: task[key] for key in ("text", "question", "fields")}
        variables |= {"evidence_key": evidence_key(task["fields"]), "json_grammar": json_grammar}
        return {"answer": Question(variables)}

    def read(self, case: Case, replies: dict[str, Reply], context: Context) -> Attempt:
        if "schema" in case.task:
            return escalating.read(case, replies)
        if case.method.get("ask") == "spans":
            return quoting.read(case, replies)
        task = case.task
        found = first_object(replies["answer"]["text"])
        if found is None:
            return Attempt(None, 0.0, {"written": {}, "evidence": ""})
        fields = task["fields"]
        answer = {name: _normalise(found.get(name), kind) for name, kind in fields.items()}
        evidence = found.get(evidence_key(fields))
        facts = {
            "written": {name: found.get(name) for name in fields},
            "evidence": evidence if isinstance(evidence, str) else "",
        }
        present = sum(occurs_in(task["text"], kind, answer[name]) for name, kind in fields.items())
        return Attempt(answer, present / len(fields), facts)

    def score(self, task: Task, answer: Any, gold: Any, sandbox: Sandbox) -> Score:
        right = not wrong_fields(answer, gold, task["fields"])
        return Score(right, right)


KIND = Extract()
