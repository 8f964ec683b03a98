import csv
import json
from datetime import datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from bureau.files.errors import BureauError
from bureau.files.sheets import sheet as sheet_module
from bureau.files.sheets.formats import read_sheet, require_writable, write_sheet
from bureau.files.sheets.sheet import Sheet, as_text

COLUMNS = ["id", "descrição", "valor"]
ROWS = [["007", 'Disse "olá",\ne saiu', "1,50"], ["008", "a;b", ""], ["009", "ação", "-2,25"]]
SUFFIXES = [".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet"]


def texts(sheet):
    return [sheet.columns, *([as_text(cell) for cell in row] for row in sheet.rows)]


def saved(path, lines, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(lines)
    return path


@pytest.mark.parametrize("wanted", ["DESCRICAO ", ""])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("above", [[], [["Relatório"], []], [["UF:", "DF"], ["", "", ""]]])
def test_a_file_as_people_save_it_reads_as_a_clean_one(
    tmp_path, wanted, delimiter, encoding, above
):
    lines = [*above, COLUMNS, ROWS[0], [], *ROWS[1:], ["", "", ""]]
    sheet = read_sheet(saved(tmp_path / "a.CSV", lines, encoding, delimiter=delimiter), wanted)
    assert texts(sheet) == [COLUMNS, *ROWS]
    assert len(sheet.notes) == 1 + bool(above) + ("utf-8" not in encoding)
    assert "Empty lines not copied: 1." in sheet.notes


def test_one_column_keeps_its_commas_and_its_empty_text(tmp_path):
    (tmp_path / "a.csv").write_text('text\nWell, yes\n""\nno; never, ever\nPlain\n')
    assert texts(read_sheet(tmp_path / "a.csv", "text"))[1:] == [
        ["Well, yes"], [""], ["no; never, ever"], ["Plain"],
    ]  # fmt: skip


def test_a_copied_block_has_no_extra_row_and_a_stray_nul_is_kept(tmp_path):
    (tmp_path / "a.csv").write_text("```csv\nid,text\n1,a\0\n```\n")
    assert texts(read_sheet(tmp_path / "a.csv", "text")) == [["id", "text"], ["1", "a\0"]]


CELLS = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4))
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_any_text_comes_back_unchanged(tmp_path, suffix, cells):
    rows = [[f"0{n}", f"<{one}", two and f"a{two}"] for n, (one, two) in enumerate(cells)]
    write_sheet(Sheet("", COLUMNS, rows), tmp_path / f"a{suffix}")
    assert texts(read_sheet(tmp_path / f"a{suffix}", "id")) == [COLUMNS, *rows]


def test_no_cell_becomes_a_formula(tmp_path):
    cells = ["=1+1", "+SUM(A1)", "@cmd|' /C x'!A0", "-3,5", "- milk", "+55 (11) 5555"]
    sheet = Sheet("", ["=name"], [[cell] for cell in cells])
    write_sheet(sheet, tmp_path / "a.xlsx")
    written = [row[0] for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows()]
    assert [(c.value, c.data_type) for c in written] == [(c, "s") for c in ["=name", *cells]]
    [note] = write_sheet(sheet, tmp_path / "a.csv")
    found = [row[0] for row in texts(read_sheet(tmp_path / "a.csv"))]
    assert found == [f"'{cell}" for cell in ["=name", *cells[:3]]] + cells[3:] and "4" in note


def test_a_workbook_keeps_its_types_and_the_sheet_with_the_column_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    page = book.create_sheet("Data")
    for row in (
        ["Title"],
        [],
        ["code", "text", "day", "share"],
        [42, "=A1", datetime(2026, 3, 4), 0.5],
    ):
        page.append(row)
    page["A4"].number_format, page["D4"].number_format = "00000", "0%"
    book.save(tmp_path / "a.xlsx")
    write_sheet(read_sheet(tmp_path / "a.xlsx", "text"), tmp_path / "b.xlsx")
    row = openpyxl.load_workbook(tmp_path / "b.xlsx").active[2]
    assert [cell.value for cell in row] == ["00042", "=A1", datetime(2026, 3, 4), 0.5]
    assert row[3].number_format == "0%"
    with pytest.raises(BureauError, match="has no sheet 'Dta'; did you mean 'Data'"):
        read_sheet(tmp_path / "a.xlsx", "text", "Dta")


def test_json_and_parquet_keep_their_values(tmp_path):
    rows = [{"text": "a", "tags": [1, {"x": None}], "n": 10**20}, {"text": None, "b": True}]
    (tmp_path / "a.json").write_text(json.dumps({"count": 2, "items": rows}, indent=1))
    write_sheet(read_sheet(tmp_path / "a.json", "text"), tmp_path / "b.jsonl")
    assert list(map(json.loads, (tmp_path / "b.jsonl").read_text().splitlines())) == rows
    frame = pd.DataFrame({"n": pd.array([1, 2], "int8"), "d": [Decimal("1.10"), None]})
    frame.to_parquet(tmp_path / "a.parquet")
    write_sheet(read_sheet(tmp_path / "a.parquet"), tmp_path / "b.parquet")
    assert pd.read_parquet(tmp_path / "b.parquet").equals(frame)


def test_a_folder_has_a_row_for_each_file_and_says_why_one_has_no_text(tmp_path):
    (tmp_path / "a.txt").write_bytes("Olá".encode("cp1252"))
    (tmp_path / "b.xml").write_text('<n xmlns="x"><emit><CNPJ>12</CNPJ></emit></n>')
    (tmp_path / "c.xml").write_text('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>')
    (tmp_path / "d.pdf").write_text("no PDF")
    for name, draw in (
        ("e", lambda f: f.text(0, 0, "Total 12")),
        ("f", lambda f: f.figimage([[1]])),
    ):
        draw(figure := Figure())
        figure.savefig(tmp_path / f"{name}.PDF")
    (tmp_path / "g.png").touch()
    (tmp_path / ".hidden").touch()
    sheet = read_sheet(tmp_path)
    assert sheet.column("text") == ["Olá", "n emit CNPJ: 12", "", "", "Total 12", "", ""]
    notes = sheet.column("note")
    assert (
        "XML" in notes[2] and "damaged" in notes[3] and "scan" in notes[5] and "damaged" in notes[6]
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"id,text\n", "has no rows"),
        ("a.csv", b'id,text\n1,a\n2,"b\n3,c\n', "line 3: a quoted cell is not closed"),
        ("a.csv", b"id,text\n1,a\n2,b,c\n3,d\n", "line 3: has 3 cells, and the header 2"),
        ("a.csv", b"id,txt\n1,a\n", "has no column 'text'; its columns are 'id', 'txt'"),
        ("a.csv", b"text,text\n1,a\n", "has 2 columns named 'text'"),
        ("a.csv", b"PK\3\4\0\0", "is not text"),
        ("a.jsonl", b'{"text": "a"}\n{"text": \n', "line 2: not JSON"),
        ("a.jsonl", b'{"text": "a"}\n3\n', "line 2: is not a JSON object"),
        ("a.jsonl", b'{"text": "a", "text": "b"}', "duplicate key: 'text'"),
        ("a.xlsx", b"id,text", "no .xlsx workbook"),
        ("a.parquet", b"id,text", "no Parquet file"),
        ("a.xls", b"x", "no .xls workbook"),
        ("a.doc", b"x", "cannot be read; give a folder, or one of"),
    ],
)
def test_a_fault_names_the_file_the_place_and_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BureauError) as raised:
        read_sheet(tmp_path / name, "text").column("text")
    assert str(raised.value).startswith(str(tmp_path / name)) and message in str(raised.value)


def test_the_limit_on_rows_holds(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet_module, "MOST_ROWS", 2)
    with pytest.raises(BureauError, match="more than the limit of 2 rows"):
        read_sheet(saved(tmp_path / "a.csv", [COLUMNS, *ROWS]))


def test_an_output_that_would_destroy_or_cut_something_is_refused(tmp_path):
    sheet = read_sheet(source := saved(tmp_path / "a.csv", [["text"], ["x" * 40_000]]))
    (tmp_path / "link.csv").hardlink_to(source)
    for name, message in (
        ("a.csv", "over"),
        ("link.csv", "over"),
        ("b.xlsx", "line 2: 'text' is longer"),
    ):
        with pytest.raises(BureauError, match=message):
            require_writable(sheet, tmp_path / name, [source])
