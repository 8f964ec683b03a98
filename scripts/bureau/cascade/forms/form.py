"""A task's schema, prepared for use by the rules."""

import json
from functools import cached_property, lru_cache

from bureau.cascade.forms.equations import Equation, parse_checks
from bureau.cascade.forms.vocabulary import Vocabulary
from bureau.cascade.kinds.label_words import spoken
from bureau.cascade.types import Task
from bureau.cascade.values.fields import NUMERIC, TABLE
from bureau.files.records import Record

# The roles of lines that are not fields. The colon prevents clashes with field names.
DISCOUNT, CHARGE, ROUNDING = ":discount", ":charge", ":rounding"
PAYMENT, CHANGE, OTHER = ":payment", ":change", ":other"
ADJUSTMENTS = (DISCOUNT, CHARGE, ROUNDING)


def labels_of(name: str, field: Record) -> list[str]:
    return [spoken(name), *field.get("labels", [])]


class Form:
    def __init__(self, schema: Record) -> None:
        self.fields: dict[str, Record] = schema["fields"]
        self.equations = parse_checks(schema["checks"], self.fields)
        self.sums = [each for each in self.equations if not each.table]
        self.tables = {name: x["columns"] for name, x in self.fields.items() if x["type"] == TABLE}
        self.amounts = [
            name for name, x in self.fields.items() if x["type"] in NUMERIC and not x.get("list")
        ]
        terms = {term.name for each in self.sums for term in each.terms if not term.table}
        self.checked = [n for n in self.amounts if n in terms or self.sum_for(n)]
        self.finals = [name for name in self.checked if name not in terms]
        self.included = [name for name in self.amounts if self.fields[name].get("may_be_included")]
        self._lines: dict[str, list[str]] = schema["lines"]

    def sum_for(self, name: str) -> Equation | None:
        return next((each for each in self.sums if each.result == name), None)

    def product_in(self, table: str) -> Equation | None:
        return next((x for x in self.equations if x.table == table and x.is_product), None)

    def amount_column(self, table: str) -> str:
        """Return the column that each row has a number in, or "" if the table has none."""
        summed = (term.name for each in self.sums for term in each.terms if term.table == table)
        results = (each.result for each in self.equations if each.table == table)
        numeric = (name for name, x in reversed(self.tables[table].items()) if x["type"] in NUMERIC)
        return next(iter([*summed, *results, *numeric]), "")

    def text_column(self, table: str) -> str:
        return next((name for name, x in self.tables[table].items() if x["type"] == "text"), "")

    @cached_property
    def roles(self) -> Vocabulary:
        """Return the vocabulary of amount labels, in order of priority.

        A final result comes last, because its label also occurs in others, as in "total tax".
        """
        own = {name: labels_of(name, self.fields[name]) for name in self.amounts}
        lines = {f":{kind}": its for kind, its in self._lines.items() if kind != "xml"}
        refused = [x for name in self.amounts for x in self.fields[name].get("not_labels", [])]
        named = {label for its in own.values() for label in its}
        lines = {kind: [x for x in its if x not in named] for kind, its in lines.items()}
        first = {OTHER: [*lines.pop(OTHER, []), *refused]}
        first |= {name: its for name, its in own.items() if name not in self.finals}
        return Vocabulary(first | lines | own)

    @cached_property
    def headers(self) -> dict[str, Vocabulary]:
        """Return the labels of each table's columns, and as `!NAME` those that rule one out."""
        return {
            table: Vocabulary(
                {f"!{name}": x.get("not_labels", []) for name, x in columns.items()}
                | {name: labels_of(name, x) for name, x in columns.items()}
            )
            for table, columns in self.tables.items()
        }

    @cached_property
    def own_labels(self) -> dict[str, Vocabulary]:
        """Return a vocabulary for each field: `labels` mean "yes", and `not_labels` mean "no"."""
        return {
            name: Vocabulary({"no": field.get("not_labels", []), "yes": labels_of(name, field)})
            for name, field in self.fields.items()
        }


@lru_cache(maxsize=8)
def _form(schema: str) -> Form:
    return Form(json.loads(schema))


def form_of(task: Task) -> Form:
    return _form(json.dumps(task["schema"]))
