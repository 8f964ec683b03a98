"""Finding who issued a document.

The issuer's name seldom has a label, and the recipient's name looks just like it. So each name is
scored by clues such as its position, its legal form and the contact details below it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile

from bureau.cascade.forms.form import Form
from bureau.cascade.forms.labelled import after_labels
from bureau.cascade.forms.page import Cell, Page
from bureau.cascade.forms.readings import LABELLED, absent, is_unsure, left_open, reading_at
from bureau.cascade.forms.vocabulary import plain
from bureau.cascade.types import Task
from bureau.cascade.values.dates import dates_in
from bureau.files.records import Record

_LEGAL_FORM = (
    r"(?:(?i:gmbh|ltda?|limited|llc|llp|plc|inc|incorporated|corp|corporation|pty|pte|sdn|bhd|berhad"
    r"|sarl|sasu|eurl|sprl|bvba|gbr|ohg|eireli|s\.a\.r\.l|s\.a\.s|s\.r\.l|s\.p\.a|v\.o\.f|b\.v|n\.v"
    r"|s\.a|s\.l|e\.k|e\.v)|AG|KG|UG|SE|SA|SAS|SRL|Srl|SpA|BV|NV|VOF|AB|ApS|Oy|S/[AB]|Co|CO)\b\.?"
)
_COMPANY = re.compile(rf"\S.*?[ ,]{_LEGAL_FORM}(?:[ ,&]+(?:\(\w+\) )?{_LEGAL_FORM})*")
_PARTS = re.compile(r"\s*[·•●|]\s*| [\u2013\u2014*-] |, (?=.*[0-9])")
_CONTACT = re.compile(
    r"(?i)\b(?:tel|tél|telefon|telefoon|telephone|téléphone|phone|fone?|fax|e-?mail|iban|siret|siren"
    r"|rcs|kvk|hrb|abn|steuernummer|(?:gst|co|company) (?:reg|id|no))\b|\w@\w|www\.|https?://"
)
_DOMAIN = re.compile(r"(?i)([\w.-]*)(?:@|www\.|https?://)([\w-]+)")
_NO_NAME = re.compile(
    r"(?i)^(?:page|seite|pagina|original|cop[yi]e?|kopie|duplica\w+|welcome|thank\w*|dear|sehr)\b|:"
    r"|\w@\w|www\.|^\S+\.(?:com|org|net)\b"
)
_STREET = re.compile(r"[^,]*, ?[0-9]{1,5} ?\w?$|(?i:rua|avenida|av\.|calle|via|jalan|jln)\b.*[0-9]")
_BANK = re.compile(r"(?i)bank|banque|banco|sparkasse")
_TITLE_WORDS = {"tax", "simplified", "sales", "cash"}
# The most words in a name, and the length in characters below which a name may be OCR noise.
_MOST_WORDS, _NOISE = 8, 14
_BLOCK_LINES, _HEAD_LINES, _FOOT_LINES = 6, 25, 12
_WEIGHTS = {
    **{"label": 5.0, "known": 4.0, "domain": 2.5, "sender": 2.0, "contact": 1.5, "foot": 1.5},
    **{"first": 2.0, "company": 1.5, "address": 0.5},
}
# The clues that a recipient's name never has.
_OWN = {"label", "known", "domain", "sender", "contact", "foot"}
_SURE, _LEAD = 3.5, 2.0


@dataclass
class _Name:
    places: list[Cell] = field(default_factory=list)
    signs: set[str] = field(default_factory=set)

    @property
    def score(self) -> float:
        return sum(map(_WEIGHTS.__getitem__, self.signs))


def name_key(name: str) -> str:
    """Return a key for a company's name that ignores case, punctuation and legal form."""
    bare = re.sub(rf"[ ,]{_LEGAL_FORM}", " ", name)
    return re.sub("(?<=[aou])e| ", "", plain(bare.replace("&", " ")).replace(" and ", " "))


def is_ruled_out(field: Record, value: str) -> bool:
    """Return whether the value is one that the schema says the field never has."""
    if field["type"] != "text":
        return value in field.get("never", [])
    own = name_key(value)
    keys = filter(None, map(name_key, field.get("never", [])))
    return any(key == own or (len(key) > 5 and key in own) for key in keys)


def block_of(page: Page, cell: Cell) -> list[Cell]:
    """Return a cell and the cells directly below it, such as the lines of an address."""
    block = [cell]
    while len(block) <= _BLOCK_LINES and (below := page.neighbour(block[-1], 1)):
        if (
            page.lines[below.line].is_apart
            and len(block) > 1
            and not page.lines[block[-1].line].is_apart
        ):
            break
        block.append(below)
    return block


def recipient_cells(form: Form, page: Page, name: str) -> list[Cell]:
    """Return the first two lines of each block that is labelled as the recipient's."""
    firsts = (cell for _, cell in after_labels(form, page, name, "no"))
    return [each for cell in firsts for each in block_of(page, cell)[:2]]


def _is_no_name(form: Form, text: str) -> bool:
    """Return whether a text with no legal form is a title, a label or part of an address."""
    found = (each.find(text) for each in (*form.own_labels.values(), *form.headers.values()))
    if any(each.meanings and {*each.rest} <= _TITLE_WORDS for each in found):
        return True
    return bool(re.search(r"[0-9]{3}|[0-9]\w?$", text) or _CONTACT.search(text) or text.islower())


def _name_in(form: Form, cell: Cell) -> Cell | None:
    text = _PARTS.split(cell.text)[0]
    if company := _COMPANY.match(text):
        text = company[0]
    text = re.sub(r"\s*\([^)]*[0-9].*|[\s,;]+$", "", text)  # Drop the registration number.
    is_short = len(text.split()) <= _MOST_WORDS and re.search(r"[^\W\d_]{2}.*[^\W\d_]", text)
    if not company and (dates_in(cell.text) or _STREET.match(cell.text)):
        return None
    if not is_short or _NO_NAME.search(text) or (not company and _is_no_name(form, text)):
        return None
    return cell.part(len(text) - len(re.sub(r"^\W+", "", text)), len(text))


def companies_in(page: Page) -> set[str]:
    cells = (_PARTS.split(cell.text)[0] for line in page.lines for cell in line.cells)
    return {name_key(found[0]) for each in cells if (found := _COMPANY.match(each))}


def _has_domain(page: Page, name: str) -> bool:
    key, words = name_key(name), [word for word in plain(name).split() if len(word) > 3]
    hosts = {name_key(each) for found in _DOMAIN.finditer(page.text) for each in found.groups()}
    first = name_key(words[0]) if words else key
    return any(len(host) > 3 and (key in host or first in host in key) for host in hosts)


def _signs(page: Page, cell: Cell, name: Cell, theirs: set[int]) -> set[str]:
    """Return the clues that a name is the issuer's, from its line and the block below it."""
    below = block_of(page, cell)[1:]
    own = takewhile(lambda each: each.end not in theirs and not _COMPANY.match(each.text), below)
    block, rest = [each.text for each in own], page.text[name.end :][:200].partition("\n")[0]
    signs = {
        "company": _COMPANY.match(name.text),
        "sender": _PARTS.match(rest) and re.search("[0-9]{4}", rest),
        "address": any(re.search(r"\b[0-9]{4,6}\b", each) for each in block[:4]),
        "contact": any(map(_CONTACT.search, [cell.text, *block])),
        "domain": _has_domain(page, name.text),
    }
    return {*filter(signs.get, signs)}


def _labelled(form: Form, page: Page, name: str, body: range) -> list[Cell]:
    """Return the cells labelled as the issuer, ignoring a "from" inside a sentence."""
    cells = (cell for _, cell in after_labels(form, page, name, "yes") if cell.line not in body)
    return [x for x in cells if ":" in page.lines[x.line].text or x in page.lines[x.line].cells]


def _follows(page: Page, cell: Cell, names: Iterable[_Name]) -> bool:
    """Return whether a cell stands right below a name, as its street or its town does."""
    above = None if page.lines[cell.line].is_apart else page.neighbour(cell, -1)
    places = (place.start for each in names for place in each.places)
    return bool(above and any(above.start <= start < above.end for start in places))


def candidates(
    task: Task, form: Form, page: Page, name: str, body: range, known: set[str]
) -> list[_Name]:
    """Return the names outside the `body` of lines, the likeliest issuer first."""
    recipients, labelled = recipient_cells(form, page, name), _labelled(form, page, name, body)
    refused = {name_key(found.text) for cell in recipients if (found := _name_in(form, cell))}
    head = page.lines[: min(body.start, _HEAD_LINES)]
    foot = page.lines[max(body.stop, len(page.lines) - _FOOT_LINES) :]
    names: dict[str, _Name] = defaultdict(_Name)
    for cell in [*(cell for line in (*head, *foot) for cell in line.cells), *labelled]:
        if not (found := _name_in(form, cell)) or is_ruled_out(form.fields[name], found.text):
            continue
        key, signs = name_key(found.text), _signs(page, cell, found, {x.end for x in recipients})
        signs |= {"label"} if cell in labelled else set()
        signs |= {"known"} if key in known else set()
        is_plain = not signs & {"company", "label", "known"}
        is_bare = is_plain and not signs & {"sender", "domain"}
        # OCR reads a logo or a stain as a few letters.
        is_noise = is_bare and len(found.text) < _NOISE and is_unsure(task, found.start, found.end)
        is_new_in_foot = cell.line >= body.stop and key not in names
        if key in refused or is_noise or (is_plain and _follows(page, cell, names.values())):
            continue
        if is_new_in_foot and (is_bare or _BANK.search(found.text)):
            continue
        signs |= {"foot"} if cell.line >= body.stop else set() if names else {"first"}
        names[key].places.append(found)
        names[key].signs |= signs
    return sorted(names.values(), key=lambda each: -each.score)


def issuer(task: Task, name: str, found: list[_Name]) -> Record:
    if not found:
        return absent()
    best, *others = found
    # Prefer the longest spelling that OCR is sure of, which includes the legal form.
    place = min(
        best.places, key=lambda x: (is_unsure(task, x.start, x.end), -len(x.text), x.text.isupper())
    )
    reading = reading_at(task, name, " ".join(place.text.split()), place.start, place.end, LABELLED)
    for other in others:
        is_outweighed = len(best.signs & _OWN) > 1 and not other.signs & _OWN
        if best.score - other.score < _LEAD and not is_outweighed:
            return left_open(reading, name, f"could also be {other.places[0].text[:60]!r}")
    is_sure = best.score >= _SURE and best.signs & _OWN
    return left_open(
        reading, name, "" if is_sure else "is a guess, as nothing shows who issued the document"
    )
