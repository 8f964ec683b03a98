"""A schema's checks, parsed from equations such as `net + tax = total`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bureau.files.errors import BureauError, located, suggest
from bureau.files.records import Record

_NAME = r"[^\s+*=().-](?:[^+*=().-]*[^\s+*=().-])?"
_TERM = re.compile(
    rf"\s*(?P<sign>[+-]?)\s*(?:sum\(\s*(?P<summed>[^()]+?)\s*\)|(?P<name>{_NAME}(?:\.{_NAME})?))\s*"
)
_FORMS = (
    "write it as `net + tax = total`, `sum(items.amount) = net` or `items.a * items.b = items.c`"
)


@dataclass(frozen=True)
class Term:
    sign: int
    name: str  # The name of a field or a column.
    table: str = ""


@dataclass(frozen=True)
class Equation:
    """A check: a sum of fields and whole columns, or a sum or product within each row."""

    written: str
    terms: tuple[Term, ...]
    result: str
    table: str = ""  # The table, if the equation must hold in each of its rows.
    is_product: bool = False


def _term(found: re.Match[str], fields: Mapping[str, Record]) -> Term:
    table, _, name = (found["summed"] or found["name"]).rpartition(".")
    tables = [key for key, each in fields.items() if "columns" in each]
    if (table or found["summed"]) and table not in tables:
        raise BureauError(f"'{table or name}' is not a table; name a column as in items.amount")
    known = fields[table]["columns"] if table else fields
    if name not in known:
        raise BureauError(
            f"'{name}' is no {'column' if table else 'field'}; {suggest(name, known)}"
        )
    if known[name]["type"] not in ("money", "number") or known[name].get("list"):
        raise BureauError(f"'{name}' must be one value of the type money or number")
    return Term(-1 if found["sign"] == "-" else 1, name, table)


def _side(written: str) -> list[re.Match[str]]:
    found = list(_TERM.finditer(written.replace("*", "+")))
    is_whole = sum(len(each[0]) for each in found) == len(written)
    if not found or not is_whole or not all(each["sign"] for each in found[1:]):
        raise BureauError(f"cannot be read; {_FORMS}")
    return found


def _equation(written: str, fields: Mapping[str, Record]) -> Equation:
    left, _, right = written.replace("\u00d7", "*").replace("==", "=").partition("=")
    if re.search(r"[+*(-]", right):
        left, right = right, left
    found, (result, *others) = _side(left), _side(right)
    terms, total = tuple(_term(each, fields) for each in found), _term(result, fields)
    is_product = "*" in left
    in_rows = {term.table for term, each in zip(terms, found, strict=True) if not each["summed"]}
    is_mixed = in_rows - {total.table} or (total.table and "sum(" in left)
    is_odd_product = is_product and (len(terms) != 2 or not total.table or "-" in left)
    if others or result["summed"] or result["sign"] or is_mixed or is_odd_product:
        raise BureauError(f"cannot be checked; {_FORMS}")
    if Term(1, total.name, total.table) in terms:
        raise BureauError(f"has '{total.name}' on both sides")
    return Equation(" ".join(written.split()), terms, total.name, total.table, is_product)


def parse_checks(checks: Sequence[str], fields: Mapping[str, Record]) -> list[Equation]:
    equations = []
    for written in checks:
        with located(f"the check '{written}'"):
            equations.append(_equation(written, fields))
    return equations
