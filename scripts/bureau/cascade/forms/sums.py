"""Verifying values with a schema's checks. No value is ever changed to make a check hold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations

from bureau.cascade.forms.equations import Equation, Term
from bureau.cascade.forms.form import ROUNDING, Form

_MOST_ADJUSTMENTS = 6
_ZERO = Decimal(0)


@dataclass(frozen=True)
class Adjustment:
    """A printed discount, charge or rounding, or the sum of those among a table's rows."""

    value: Decimal
    role: str
    label: str
    place: int


@dataclass(frozen=True)
class Figures:
    values: Mapping[str, Decimal]  # The values of the fields that are present.
    places: Mapping[str, int]  # The position of each value, and of each table's start.
    columns: Mapping[tuple[str, str], Sequence[Decimal]]  # By table and column.
    adjustments: Sequence[Adjustment] = ()


@dataclass(frozen=True)
class Result:
    equation: Equation
    holds: bool | None  # None if too many of its values are missing.
    names: list[str] = field(default_factory=list)  # The fields and tables that took part.
    used: tuple[Adjustment, ...] = ()
    included: str = ""  # A field that the prices turned out to include.
    cause: str = ""


def unit_of(*numbers: Decimal) -> Decimal:
    """Return the precision of these printed numbers: 1, 0.01 or 0.001."""
    places = max(-int(each.as_tuple().exponent) for each in numbers)
    return Decimal(10) ** -min(max(places, 2), 3) if places > 0 else Decimal(1)


def _slack(numbers: Sequence[Decimal], rounded: int) -> Decimal:
    """Return the tolerance of a sum in which `rounded` terms were rounded for printing."""
    unit = unit_of(*numbers)
    # Small whole amounts are exact. Large ones are in a currency that has no cents.
    if unit == 1 and max(map(abs, numbers)) < 1000:
        return _ZERO
    return unit * min(3, (rounded + 1) // 2) if rounded > 1 else _ZERO


def is_product(
    first: Decimal,
    second: Decimal,
    result: Decimal,
    rates: Sequence[Decimal] = (),
    off: Sequence[Decimal] = (),
) -> bool:
    """Return whether a row's amount is the product, allowing for a discount or tax in the row."""
    product, unit = abs(first * second), unit_of(result)
    # The printed price may be rounded, and that error grows with the quantity.
    slack = min(unit * (1 + abs(first)) / 2, unit + product / 200)
    slack = slack if unit < 1 or product >= 1000 else Decimal("0.5")
    adjusted = [product * (1 + sign * abs(rate) / 100) for rate in rates for sign in (-1, 1)]
    adjusted += [product - abs(each) * times for each in off for times in (1, abs(first), -1)]
    return any(abs(each - abs(result)) <= slack for each in (product, *adjusted))


def _expanded(
    form: Form, terms: Sequence[Term], figures: Figures, seen: set[str]
) -> Iterator[Term]:
    """Yield the terms, with each absent field replaced by the terms of its own check."""
    for term in terms:
        inner = (
            None if term.table or term.name in {*figures.values, *seen} else form.sum_for(term.name)
        )
        if not inner:
            yield term
            continue
        for each in _expanded(form, inner.terms, figures, seen | {term.name}):
            yield Term(term.sign * each.sign, each.name, each.table)


def _subsets(adjustments: Sequence[Adjustment]) -> Iterator[tuple[tuple[Adjustment, ...], Decimal]]:
    """Yield each subset of the adjustments with its sum, the largest subset first.

    Subsets are needed because a printed adjustment may be only a remark.
    """
    for size in range(len(adjustments), -1, -1):
        for chosen in combinations(adjustments, size):
            yield chosen, (whole := sum((each.value for each in chosen), _ZERO))
            # A rounding is often printed without its sign.
            for each in chosen:
                if each.role == ROUNDING and each.value > 0:
                    yield chosen, whole - 2 * each.value


def _numbers(term: Term, figures: Figures) -> Sequence[Decimal]:
    if term.table:
        return figures.columns.get((term.table, term.name), [])
    return [figures.values[term.name]] if term.name in figures.values else []


def verify(form: Form, equation: Equation, figures: Figures) -> Result:
    values, places = figures.values, figures.places
    terms = list(_expanded(form, equation.terms, figures, {equation.result}))
    if equation.result not in values or not _numbers(terms[0], figures):
        return Result(equation, None)
    names = [term.table or term.name for term in terms if _numbers(term, figures)]
    numbers = [term.sign * each for term in terms for each in _numbers(term, figures)]
    reached, printed = sum(numbers, _ZERO), values[equation.result]
    start, end = places[names[0]], places[equation.result]
    between = [
        each
        for each in figures.adjustments
        if each.value and each.place > start and not start < end < each.place
        if each.place not in places.values()
    ]
    has_rows = any(term.table for term in terms)
    for included in ("", *(name for name in form.included if has_rows and values.get(name))):
        for used, extra in _subsets(between[:_MOST_ADJUSTMENTS]):
            # A net that is derived from prices with tax was rounded once more.
            count = len(numbers) + len(used) + bool(included and included not in names)
            difference = reached + extra - values.get(included, _ZERO) - printed
            if abs(difference) <= _slack([printed, *numbers], count):
                return Result(equation, True, [*names, equation.result], used, included)
    cause = f"the check '{equation.written}' fails: {reached:f} is not {printed:f}"
    if tuple(terms) != equation.terms and has_rows:
        cause += f", going by the rows of '{next(term.table for term in terms if term.table)}'"
    return Result(equation, False, [*names, equation.result], cause=cause)
