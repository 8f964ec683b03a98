"""The parts of a workbook's XML that calamine omits: formats, errors, hidden rows and extent."""

import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from xml.etree.ElementTree import Element
from xml.parsers import expat
from zipfile import ZipFile

from defusedxml.ElementTree import fromstring
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.cell import column_index_from_string, get_column_letter
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from bureau.files.errors import BureauError
from bureau.files.sheets.sheet import ErrorCell

MOST_CELLS = 30_000_000
_MOST_EMPTY_COLUMNS = 1000
_TRUE = ("1", "true")


def _too_wide(height: int, width: int) -> str:
    return (
        f"its values reach row {height:,} and column {get_column_letter(width)}, which is past "
        f"the limit of {MOST_CELLS:,} cells or {_MOST_EMPTY_COLUMNS:,} empty columns; "
        "delete any stray value there, or split it"
    )


class Markup:
    """One sheet's markup, collected while its XML is parsed. Rows and columns count from 0."""

    def __init__(self, styles: list[str], epoch: datetime) -> None:
        self.epoch = epoch
        self.height = self.errors = 0
        self.hidden_lines: set[int] = set()
        self.stand_ins: dict[tuple[int, int], str] = {}  # Errors, and formulas with no result.
        self.number_formats: dict[int, set[str]] = defaultdict(set)
        # Numbers that are formatted as dates or codes.
        self.special: list[tuple[int, int, str]] = []
        self._styles = {str(number): each for number, each in enumerate(styles)}
        self._special = {s for s in styles if is_date_format(s) or re.match(r"[\\(]*0[^.%]", s)}
        self._columns: set[int] = set()
        self._row = self._column = -1
        self._cell: dict[str, str] = {}
        self._texts: dict[str, list[str]] = {}
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start

    @property
    def width(self) -> int:
        return max(self._columns, default=-1) + 1

    def why_too_wide(self) -> str:
        is_sparse = self.width - len(self._columns) > _MOST_EMPTY_COLUMNS
        is_large = self.height * self.width > MOST_CELLS
        return _too_wide(self.height, self.width) if is_sparse or is_large else ""

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        if tag == "c":
            if self._texts:
                self.end_cell()
            letters = attributes.get("r", "").rstrip("0123456789")
            self._column = column_index_from_string(letters) - 1 if letters else self._column + 1
            self._cell = attributes
        elif tag in ("v", "is", "f"):
            self._content(tag)
        elif tag == "row":
            self.end_cell()
            self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
            if attributes.get("hidden") in _TRUE:
                self.hidden_lines.add(self._row + 1)
        elif tag == "extLst":
            self.end_cell()
            self._cell = {"t": "extension"}  # Rules in there have formulas of their own.

    def _content(self, tag: str) -> None:
        if (kind := self._cell.get("t", "n")) == "extension":
            return
        self._columns.add(self._column)
        self.height = max(self.height, self._row + 1)
        if tag == "f" or kind == "e" or self._texts:
            self.parser.CharacterDataHandler = self._texts.setdefault(tag, []).append
            self.parser.EndElementHandler = self._stop_listening
        if tag == "v" and kind in ("n", "d"):
            number_format = self._styles.get(self._cell.get("s", "0"), "General")
            self.number_formats[self._column].add(number_format)
            if number_format in self._special:
                self.special.append((self._row, self._column, number_format))

    def _stop_listening(self, name: str) -> None:
        self.parser.CharacterDataHandler = self.parser.EndElementHandler = None

    def end_cell(self) -> None:
        texts = {tag: "".join(parts) for tag, parts in self._texts.items()}
        kind, place = self._cell.get("t"), (self._row, self._column)
        if kind == "e" and texts.get("v"):
            self.stand_ins[place] = ErrorCell(texts["v"])
            self.errors += 1
        elif "f" in texts and not (
            texts.get("v") or (kind in ("str", "inlineStr") and len(texts) > 1)
        ):
            self.stand_ins[place] = f"={texts['f']}"
        self._texts = {}


class Package:
    """The parts of an .xlsx file, found by their relationships."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        book = next(part for kind, part in self._related("").values() if kind == "officeDocument")
        related, root = self._related(book), self._root(book)
        self.sheet_parts = {
            sheet.attrib["name"]: self._names.get(related[value][1], "")
            for sheet in root.iterfind("{*}sheets/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id") and value in related
        }
        is_mac = any(each.get("date1904") in _TRUE for each in root.iterfind("{*}workbookPr"))
        self.epoch = MAC_EPOCH if is_mac else WINDOWS_EPOCH
        self._styles: list[str] = []
        self.styles_part = self._names.get(dict(related.values()).get("styles", ""), "")
        with suppress(KeyError):
            self._styles = self._number_formats(dict(related.values())["styles"])

    def _root(self, part: str) -> Element:
        root: Element = fromstring(self._archive.read(self._names[part]))
        return root

    def _related(self, part: str) -> dict[str, tuple[str, str]]:
        """Return the kind and name of each part that this part refers to, by relationship id."""
        folder, name = posixpath.split(part)
        return {
            each.attrib["Id"]: (
                each.attrib["Type"].rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, each.attrib["Target"]))
                .strip("/")
                .lower(),
            )
            for each in self._root(posixpath.join(folder, "_rels", f"{name}.rels"))
        }

    def table_parts(self, sheet_part: str) -> list[str]:
        """Return the parts that define a sheet's Excel tables."""
        with suppress(KeyError):
            related = self._related(sheet_part.lower().replace("\\", "/")).values()
            return [self._names[part] for kind, part in related if kind == "table"]
        return []

    def _number_formats(self, part: str) -> list[str]:
        root = self._root(part)
        codes = {str(number): code for number, code in BUILTIN_FORMATS.items()}
        for each in root.iterfind("{*}numFmts/{*}numFmt"):
            codes[each.get("numFmtId", "")] = each.get("formatCode", "General")
        styles = root.iterfind("{*}cellXfs/{*}xf")
        return [codes.get(each.get("numFmtId", "0"), "General") for each in styles]

    def markup(self, title: str) -> Markup:
        markup = Markup(self._styles, self.epoch)
        with self._archive.open(self.sheet_parts[title]) as file:
            markup.parser.ParseFile(file)
        markup.end_cell()
        return markup


def require_compact_ods(archive: ZipFile, source: str) -> None:
    """Refuse an .ods file that would expand past the limit on cells.

    The format stores a run of empty rows or cells as one element with a count, so a small file can
    describe a huge sheet.
    """
    row = column = height = width = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, height, width
        if name == "table:table":
            row = height = width = 0
        elif name == "table:table-row":
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif name in ("table:table-cell", "table:covered-table-cell"):
            column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                height, width = row, max(width, column)
                if height * width > MOST_CELLS:
                    raise BureauError(f"{source}: {_too_wide(height, width)}")

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    with archive.open("content.xml") as file:
        parser.ParseFile(file)
