"""Scoring which of a bill's amounts is its total, from the labels and the arithmetic."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby, pairwise

from bureau.cascade.values.locales import compiled
from bureau.cascade.values.readings import Span
from bureau.cascade.values.words import folded, words_of

_TOTAL = (
    r"\btotal|amount due|\bpayable|\bto pay|a pagar|a payer|a regler|zu zahlen|gesamt|\bsumme"
    r"|\bttc\b|\b(?:end|rechnungs)betrag|importe final"
)
_DISCOUNT = r"discount|coupon|desconto|cupom|descuento|cupon|remise|rabatt|nachlass"
_TAX = r"\b(?:tax|taxes|gst|vat|iva|tva|mwst|ust|icms|impostos?|impuestos?|tributos)\b"
_WITH = r"\b(?:inc|incl|inkl|including|inclusive|with|com|con)\b"
_FINAL = r"\b(?:grand|round\w*|after|final|nett|due|payable|geral|general|ttc|brutto)\b"
# A label has the first role whose pattern it matches.
_ROLES = {
    "change": r"\b(?:change|troco|cambio|vuelto|rendu|ruckgeld|zuruck)\b",
    "discounted": rf"(?:{_TOTAL}).*\b(?:after|less|com|con|apres|nach) (?:{_DISCOUNT})",
    "part": r"sub.?tot|sous.?total|zwischensumme|\b(?:excl|exkl|before|sem|sin|ht|netto)\b|exclu"
    r"|\b(?:qty|quantity|qtd|items?|itens|savings?|saved|points|previous|anterior|include[ds])\b"
    rf"|ersparnis|gewicht|weight|{_DISCOUNT}",
    "paid": r"\b(?:cash|tender|tendered|paid|received|payment|card|visa|master|mastercard"
    r"|dinheiro|recebido|pago|cartao|efectivo|tarjeta|especes|carte|bar|gegeben)\b",
    "tax": rf"^(?!.*(?:{_WITH}|after)).*{_TAX}",
    "final": rf"^(?=.*(?:{_TOTAL})).*(?:{_FINAL}|{_WITH})",
    "total": _TOTAL,
}
# With any other word, a label may be the total of something else, such as hours or tips.
_PLAIN = (
    rf"(?:{_TOTAL})(?:e?s|betrag|summe|preis)?|(?:after|round\w*) adj\w*|{_TAX}|{_WITH}|{_FINAL}"
    r"|\b(?:amount|amt|value|valor|importe|monto|montant|betrag|sales?|bill|invoice|factura|receipt"
    r"|order|nota|adjusted|net|the|of|for|da|do|de)\b|<<currency>>"
)
# In logits, chosen on the development receipts.
_WEIGHTS = {
    **{"total": 3.0, "final": 3.5, "tax": -1.5, "change": -1.5, "part": -0.5, "zero": -2.0},
    **{"settled": 2.0, "paid less change": 2.0, "sum": 0.5, "largest": 2.0, "repeated": 1.5},
    **{"tendered": -1.0, "unrounded": -3.0, "bare": -1.0},
    # These weights are set by hand, so that a total loses to a later, adjusted total.
    **{"superseded": -6.0, "adjusted": 5.0, "discounted": 3.5},
}
_CONFIRMING = {"settled", "paid less change", "sum", "repeated"}
_MOST_AMOUNTS = 200  # With more amounts, almost any amount is the sum of two others by chance.
_MOST_LABEL_WORDS = 8
_MOST_ADJUSTMENTS = 4
_COIN = Decimal("0.05")  # Tills round to this.


def is_plain_total(label: str) -> bool:
    """Return whether these words name a bill's total, and nothing more."""
    label = folded(re.sub("_|(?<=[a-z])(?=[A-Z][a-z])", " ", label))
    return _role(label) in ("total", "final") and not words_of(compiled(_PLAIN).sub(" ", label))


def _role(label: str) -> str:
    label = " ".join(folded(label).split()[-_MOST_LABEL_WORDS:])
    return next((role for role, words in _ROLES.items() if re.search(words, label)), "")


def _cells(text: str, amounts: Sequence[Span]) -> Iterator[str | Span]:
    """Yield the amounts and the lines of words between them, in the text's order."""
    done = 0
    for span in amounts:
        lines = re.split(r"[\n\r]|(?<=[a-z]{4})[.;] ", text[done : span.start])
        for line in (compiled("<<currency>>").sub("", each) for each in lines):
            if re.search(r"[^\W\d]{3}", line):
                yield line
        yield span
        done = max(done, span.end)


def labels_of(text: str, amounts: Sequence[Span]) -> dict[Span, str]:
    """Return each amount's label, which is the line of words before it.

    A PDF may give a whole column of labels and then a column of amounts, which are paired in order.
    """
    found: dict[Span, str] = {}
    lines: list[str] = []
    for are_words, cells in groupby(_cells(text, amounts), lambda cell: isinstance(cell, str)):
        run = list(cells)
        if are_words:
            lines = list(map(str, run))
            continue
        spans = [cell for cell in run if isinstance(cell, Span)]
        column = lines[-len(spans) :]
        if len(column) == len(spans) and 2 * sum(bool(_role(each)) for each in column) > len(spans):
            found |= dict(zip(spans, column, strict=True))
    return found


def _size(span: Span) -> Decimal:
    return abs(Decimal(next(iter(span.readings.values()))))


def _arithmetic(order: list[Decimal], roles: dict[str, set[Decimal]]) -> dict[str, set[Decimal]]:
    """Return the amounts that show each arithmetic clue for or against being the total."""
    sizes = {*order} - {Decimal(0)}
    settled = {paid - change for paid in roles["paid"] for change in roles["change"] or [0]}
    tendered = roles["paid"] - settled
    # If most amounts have cents, one without them is probably a count or a code.
    with_cents = [size for size in order if "." in str(size)]
    bare = sizes - {*with_cents} if 2 * len(with_cents) > len(order) else set()
    signs = {
        "settled": settled,
        "tendered": tendered,
        "bare": bare,
        "paid less change": {
            a for a, b, c in zip(order, order[1:], order[2:], strict=False) if a == b - c
        },
        "repeated": {size for size, count in Counter(order).items() if count > 1},
        "largest": {max(sizes - tendered - bare, default=Decimal(0))},
    }
    if len(sizes) <= _MOST_AMOUNTS:
        signs["sum"] = {net + tax for net in sizes for tax in sizes if tax < net / 3}
        signs["unrounded"] = {
            a for a in sizes for b in sizes if 0 < abs(a - b) < _COIN and not b % _COIN
        }
    return {sign: its & sizes for sign, its in signs.items()} | {"zero": {Decimal(0)}}


def _adjustments(
    text: str, amounts: Sequence[Span], labels: dict[Span, str]
) -> dict[str, set[Decimal]]:
    """Return the totals that a later discount, tax or charge changes, and the new totals."""
    signs: dict[str, set[Decimal]] = {"superseded": set(), "adjusted": set()}
    for place, first in enumerate(amounts):
        if _role(labels.get(first, "")) not in ("total", "final"):
            continue
        running = _size(first)
        for above, span in pairwise(amounts[place : place + 1 + _MOST_ADJUSTMENTS]):
            label = folded(labels.get(span) or text[above.end : span.start])
            if not words_of(label) or _role(label) in ("paid", "change") or "previous" in label:
                break
            if _size(span) == running != _size(first):
                signs["superseded"].add(_size(first))
                signs["adjusted"].add(running)
                break
            running += -_size(span) if re.search(_DISCOUNT, label) else _size(span)
    return signs


def weigh_totals(text: str, amounts: Sequence[Span]) -> tuple[dict[Span, float], set[Span]]:
    """Return each amount's logit, and the amounts that are labelled and confirmed as the total."""
    labels = labels_of(text, amounts)
    by_role: dict[str, set[Decimal]] = defaultdict(set)
    for span, label in labels.items():
        by_role[_role(label)].add(_size(span))
    by_sign = _arithmetic(list(map(_size, amounts)), by_role) | by_role
    by_sign |= _adjustments(text, amounts, labels)
    logits, confirmed = {}, set()
    for span in amounts:
        signs = {sign for sign, sizes in by_sign.items() if _size(span) in sizes}
        label = labels.get(span, "")
        # If a value occurs several times, the labelled occurrence is its evidence.
        is_place = _role(label) in ("total", "final")
        logits[span] = sum(_WEIGHTS.get(sign, 0) for sign in signs) + 0.01 * is_place
        if is_place and signs & _CONFIRMING and is_plain_total(label):
            confirmed.add(span)
    # If several totals remain after the sums are considered, none counts as confirmed.
    rivals = {_size(span) for span, label in labels.items() if is_plain_total(label)}
    rivals -= by_sign["superseded"] | by_sign.get("unrounded", set()) | by_sign["zero"]
    return logits, confirmed if len(rivals) == 1 else set()
