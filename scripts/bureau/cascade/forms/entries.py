"""The amounts of a document that have a label, such as a total, a tax or a discount."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import groupby

from bureau.cascade.forms.form import DISCOUNT, OTHER, Form
from bureau.cascade.forms.page import Line, Page, Token
from bureau.cascade.forms.vocabulary import plain
from bureau.cascade.values.locales import compiled

# The words after these only qualify the label, as in "total after discount".
_QUALIFIER = re.compile(
    r"\b(?:in[ck]l?|inclusi[a-z]+|including|inklusive|einschl[a-z]*|with|mit|met|con|com"
    r"|after|nach|apres|na)\b"
)
_SENTENCE_WORDS = 7
_MOST_LABEL_WORDS, _LONGEST_LABEL = 10, 40


@dataclass(frozen=True)
class Entry:
    role: str  # A field, a kind of line, or "" if its label is not known.
    token: Token
    line: int
    label: str
    extra_words: int = 0  # The number of words in the label that are not in the vocabulary.
    others: tuple[Token, ...] = ()  # The numbers and rates between the label and the amount.
    is_in_column: bool = False  # Its label heads a column, as in a summary of taxes.

    @property
    def value(self) -> Decimal:
        return self.token.value

    @property
    def signed(self) -> Decimal:
        return -abs(self.value) if self.role == DISCOUNT else self.value


def role_of(form: Form, page: Page, label: str) -> tuple[str, int]:
    """Return a label's role, and the number of its words that are not in the vocabulary."""
    label = re.sub(
        r"(?i)(?<=\w)\s*\([^)]* (in[ck]l\w*)\.?\)", r" \1", label
    )  # As in "(VAT incl.)".
    words = plain(compiled("<<currency>>").sub(" ", label))
    if page.is_scanned and len(words) < _LONGEST_LABEL:
        words = form.roles.corrected(words)
    found = form.roles.find(_QUALIFIER.split(words)[0])
    found = found if found.meanings else form.roles.find(words)
    extra = sum(len(word) > 2 and word.isalpha() for word in found.rest)
    return (found.meanings[0] if found.meanings and extra <= _MOST_LABEL_WORDS else ""), extra


def _labelled(form: Form, page: Page, line: Line) -> Iterator[Entry]:
    """Yield an entry for each run of amounts, with the words before it as its label."""
    pending: list[Token] = []
    for is_amount, group in groupby(line.tokens, page.is_amount):
        run = list(group)
        later = [x for x in line.tokens if x.start > run[-1].start]
        rest = " ".join(x.text for x in later if not x.values)
        # In "Tax 19% of 100.00  19.00", the label goes on. In "Cash 50 Change 5", a new one starts.
        if not is_amount or (any(map(page.is_amount, later)) and not role_of(form, page, rest)[0]):
            pending += run
            continue
        if any(map(page.is_amount, later)) and not any(each.is_word for each in pending):
            pending += run
            continue
        words = [each for each in pending if not each.is_percent]
        # Another block of text may share the line, so the nearest cell with a role is used.
        cells = [" ".join(x.text for x in its) for _, its in groupby(words, lambda x: x.cell)]
        label = " ".join(cells)
        role, extra = role_of(form, page, label)
        near = next((x for x in reversed(cells) if re.search(r"[^\W\d]{3}", x)), "")
        if (own := role_of(form, page, near))[0] and extra - own[1] > 1:
            label, (role, extra) = near, own
        if len(line.cells) == 1 and sum(each.is_word for each in line.tokens) > _SENTENCE_WORDS:
            extra = max(extra, 3)  # The amount is inside a sentence, such as the payment terms.
        others = tuple(x for x in (*pending, *run[:-1]) if x.values)
        yield Entry(role, run[-1], line.number, label, extra, others)
        pending = []


def _in_columns(form: Form, page: Page, header: Line) -> Iterator[Entry]:
    """Yield the amounts below a line of labels, each with the label of its column."""
    roles = [role_of(form, page, cell.text) for cell in header.cells]
    if len(header.cells) < 2 or not any(role for role, _ in roles):
        return
    for line in page.lines[header.number + 1 :][:6]:
        amounts = list(filter(page.is_amount, line.tokens))
        if len(amounts) < 2 or sum(each.is_word for each in line.tokens) > 3:
            return
        rates = tuple(each for each in line.tokens if each.is_percent)
        for place, token in enumerate(amounts):
            left, right = line.columns(token)
            index = min(range(len(roles)), key=lambda n: header.cells[n].distance(left, right))
            index = place if len(amounts) == len(roles) else index
            role, extra = roles[index]
            label = header.cells[index].text
            yield Entry(role or OTHER, token, line.number, label, extra, rates, is_in_column=True)


def entries_of(form: Form, page: Page, headers: set[int]) -> list[Entry]:
    """Return the entries in the text's order. `headers` are the lines that head a table."""
    by_line = {line.number: list(_labelled(form, page, line)) for line in page.lines}
    bare = [line for line in page.lines if not by_line[line.number] and line.number not in headers]
    for line in bare:
        for number, its in groupby(_in_columns(form, page, line), lambda each: each.line):
            by_line[number] = list(its)
    # A label may stand on a line of its own, above its amount or, in a crooked scan, below it.
    unused = {line.number: line for line in bare if role_of(form, page, line.text)[0]}
    for step in (1, -1):
        for number, line in list(unused.items()):
            match by_line.get(number + step):
                case [entry] if not entry.role and _has_no_label(form, entry):
                    cell = min(line.cells, key=lambda x: not role_of(form, page, x.text)[0])
                    role, extra = role_of(form, page, cell.text)
                    if extra <= 1:
                        named = replace(entry, role=role, label=cell.text, extra_words=extra)
                        by_line[entry.line] = [named]
                        del unused[number]
    return [entry for its in by_line.values() for entry in its]


def _has_no_label(form: Form, entry: Entry) -> bool:
    """Return whether an amount has no label, or only a column name such as "amount"."""
    words = compiled("<<currency>>").sub("", entry.label)
    return not any(each.is_number for each in entry.others) and (
        not re.search(r"[^\W\d]{2}", words)
        or any(not its.find(words).rest for its in form.headers.values())
    )
