"""Turning a document's readings into an attempt, with a doubt for each unconfirmed check."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import permutations

from bureau.cascade.forms.e_invoice import BY
from bureau.cascade.forms.equations import Equation
from bureau.cascade.forms.form import Form
from bureau.cascade.forms.letterhead import is_ruled_out
from bureau.cascade.forms.readings import CONFIRMED, IN_DOUBT, doubted, quotes_of
from bureau.cascade.forms.sums import Adjustment, Figures, Result, is_product, verify
from bureau.cascade.kinds.base import Attempt
from bureau.cascade.types import Task
from bureau.files.records import Record

# In the reading of a row's amount, this key holds the row's rates and spare numbers.
BESIDE = "beside"
FAILED = "unsettled"  # In an attempt's facts, this key lists the fields of the failed checks.


def _place(reading: Record) -> int:
    """Return the position of a table or a value, or 0 if it came from an e-invoice's XML."""
    places = [] if reading.get("by") == BY else [each["start"] for each in quotes_of(reading)]
    return (min if "rows" in reading else max)(places, default=0)


def _figures(form: Form, fields: dict[str, Record], adjustments: Sequence[Adjustment]) -> Figures:
    values = {name: Decimal(x) for name in form.amounts if (x := fields[name]["value"])}
    columns = {}
    for term in (term for each in form.sums for term in each.terms if term.table):
        cells = (row[term.name] for row in fields[term.table]["value"] or [])
        columns[term.table, term.name] = [Decimal(each) for each in cells if each]
    return Figures(values, {name: _place(x) for name, x in fields.items()}, columns, adjustments)


def _holds_in(equation: Equation, row: dict[str, Record]) -> bool:
    cells = [row[name]["value"] for name in (*(x.name for x in equation.terms), equation.result)]
    if cells[-1] is None or (equation.is_product and None in cells):
        return True  # The row does not print all of the terms.
    *numbers, result = (Decimal(each or 0) for each in cells)
    if not equation.is_product:
        return sum(x.sign * n for x, n in zip(equation.terms, numbers, strict=True)) == result
    beside = row[equation.result].get(BESIDE, [])
    rates = [x for each in beside if abs(x := Decimal(each.rstrip("%"))) <= 100]
    amounts = [Decimal(each) for each in beside if not each.endswith("%")]
    return any(is_product(a, b, result, rates, amounts) for a, b in permutations(numbers))


def results_of(
    form: Form, fields: dict[str, Record], adjustments: Sequence[Adjustment]
) -> list[Result]:
    figures = _figures(form, fields, adjustments)
    results = []
    for equation in form.equations:
        if not equation.table:
            results.append(verify(form, equation, figures))
        # Rows from XML are skipped, because their allowances and base quantities are not read.
        elif not fields[equation.table].get("by"):
            rows = enumerate(fields[equation.table]["rows"], 1)
            if wrong := [str(number) for number, row in rows if not _holds_in(equation, row)]:
                where = f"row {wrong[0]}" if len(wrong) == 1 else f"rows {', '.join(wrong[:10])}"
                cause = f"the check '{equation.written}' fails in {where}"
                results.append(Result(equation, False, [equation.table], cause=cause))
    return results


def _causes(
    form: Form, fields: dict[str, Record], results: list[Result]
) -> Iterator[tuple[list[str], str]]:
    """Yield each reason why the values are not verified, with the fields that it concerns."""
    yield from ((each.names, each.cause) for each in results if each.holds is False)
    tried = {name for each in results for name in each.names}
    for name, field in form.fields.items():
        reading = fields[name]
        is_summed = any(term.table == name for each in form.sums for term in each.terms)
        if reading["value"] is None and (field.get("required") or name in form.tables):
            yield (
                [name],
                f"'{name}' has no rows" if name in form.tables else f"'{name}' was not found",
            )
        elif (
            reading["value"]
            and (name in form.finals or is_summed)
            and name not in tried
            and "path" not in reading
        ):
            yield [name, *form.checked], f"no check could be made of '{name}'"
    lacking = [name for name in form.included if fields[name]["value"] is None]
    for each in (x for result in results for x in result.used if not x.role):
        if lacking:
            yield (
                lacking,
                f"'{lacking[0]}' may be the amount after {each.label[:40]!r} in the sum",
            )


def attempt_of(
    task: Task, form: Form, fields: dict[str, Record], adjustments: Sequence[Adjustment]
) -> Attempt:
    results, fields = results_of(form, fields, adjustments), dict(fields)
    causes = list(_causes(form, fields, results))
    failed = {name for names, _ in causes for name in names}
    held = {name for each in results if each.holds for name in (*each.names, each.included)}
    for name, reading in fields.items():
        if isinstance(reading["value"], str) and is_ruled_out(form.fields[name], reading["value"]):
            fields[name] = doubted(reading, name, "has a value that the schema rules out")
        elif name in failed:
            fields[name] = reading | {"confidence": min(reading["confidence"], IN_DOUBT)}
        elif name in held and not reading["doubt"]:
            fields[name] = reading | {"confidence": CONFIRMED}
    doubts = [task.get("doubt"), *(x for _, x in causes), *(x["doubt"] for x in fields.values())]
    doubts = list(dict.fromkeys(filter(None, doubts)))
    # A document with more doubts is more likely to be wrong.
    confidence = round(min(x["confidence"] for x in fields.values()) * 0.9 ** len(doubts), 6)
    facts = {
        "fields": fields,
        "confidence": confidence,
        "checks_that_hold": [each.equation.written for each in results if each.holds],
        "adjustments": [vars(x) | {"value": f"{x.value:f}"} for x in adjustments if x.value],
        FAILED: [name for name in fields if name in failed],
    }
    answer = {name: reading["value"] for name, reading in fields.items()}
    return Attempt(answer, confidence, facts, doubt="; ".join(map(str, doubts)))


def adjustments_of(facts: Record) -> list[Adjustment]:
    return [Adjustment(**each | {"value": Decimal(each["value"])}) for each in facts["adjustments"]]
