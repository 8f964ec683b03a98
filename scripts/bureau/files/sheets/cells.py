"""How other programs write a list, a missing value or a Boolean in one cell."""

import ast
import json
import re
from contextlib import suppress

from bureau.files.sheets.sheet import ErrorCell, as_text, folded

_GAP = re.compile(r"""(?<=['"])\s+(?=['"])""")
# From pandas, Excel, databases, SAS and R. Nobody gives a category one of these names.
_MISSING = {"", "NaN", "nan", "NaT", "<NA>", "\\N", "(null)", ".", "#N/A", "#N/D", "#NV"}
_MISSING |= {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
# Programs write these for a missing value too, but NA is also North America.
USUALLY_MISSING = ("NA", "NULL", "null")
EMPTY_LISTS = ("[]", "{}", '{"choices": []}', '{"choices":[]}', "character(0)")
SOMETIMES_MISSING = ("None", "N/A", "n/a", "-1", "-1.0")
# Excel's TRUE and FALSE in each language, then the words for yes and no.
_TRUE = (
    "true wahr vrai verdadero verdadeiro vero waar sant sann sand tosi prawda pravda igaz doğru "
    "истина істина αληθές 1 t y yes j ja oui s sí sim kyllä tak ano igen evet da да так "
    "ναι ya はい 是 예 네 نعم כן हाँ हां"  # noqa: RUF001
)
_FALSE = (
    "false falsch faux falso onwaar falskt usann falsk epätosi fałsz nepravda hamis yanliş "
    "ложь хибність ψευδές 0 f n no nein non não nee nej nei ei nie ne nem hayir nu нет ні "
    "όχι yanlış hayır tidak いいえ 否 아니요 아니오 لا לא नहीं"  # noqa: RUF001
)
_BOOLEANS = {folded(word): words is _TRUE for words in (_TRUE, _FALSE) for word in words.split()}


def is_missing(cell: object) -> bool:
    """Return whether the cell is empty, or holds a marker that can only mean a missing value."""
    return isinstance(cell, ErrorCell) or as_text(cell).strip() in _MISSING


def boolean_of(text: str) -> bool | None:
    """Return the truth value of a word such as WAHR or oui, or None for any other text."""
    return _BOOLEANS.get(re.sub(r"\.$|(?<=[01])[.,]0+$", "", folded(text)))


def _parsed(cell: object) -> object:
    """Return the list or object that a cell holds in JSON or as Python prints it, or the cell."""
    if isinstance(cell, str) and (text := cell.strip()).startswith(("[", "(", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return ast.literal_eval(_GAP.sub(", ", text))  # NumPy leaves out the commas.
    return cell


def items_of(cell: object) -> list[object]:
    """Return the items of the list that a cell holds, or else the cell alone."""
    return list(items) if isinstance(items := _parsed(cell), list | tuple | set) else [cell]


def choices_of(cell: object) -> list[str]:
    """Return the labels in a cell as annotation tools export them, or else the cell's text.

    Doccano writes a list, Label Studio an object that holds one, spaCy an object of Booleans, and R
    a call of `c`.
    """
    if (text := as_text(cell).strip()) in EMPTY_LISTS:
        return []
    items = items_of(text[1:] if text.startswith('c("') else text)
    if len(items) == 1 and isinstance(found := _parsed(items[0]), dict):
        values = list(found.values())
        if len(values) == 1 and isinstance(values[0], list):
            items = values[0]
        elif all(each in (0, 1) for each in values):
            items = [label for label, holds in found.items() if holds]
    return [as_text(each).strip() for each in items]
