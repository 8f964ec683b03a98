"""A file that comes back as it was saved, with our columns added."""

import zipfile
from decimal import Decimal

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font

from bureau.files.errors import BureauError
from bureau.files.sheets.formats import read_sheet, require_writable, write_answered
from bureau.files.shipped import ROOT

CASES = ROOT / "tests" / "cases"


def answer(source, output, cells, like_input=True):
    sheet = read_sheet(source, "text")
    sheet.add_column("answer", cells)
    return write_answered(sheet, 1, output, like_input)


def test_a_csv_keeps_its_mark_and_separator_and_no_cell_runs(tmp_path):
    answer(CASES / "excel-semicolons.csv", tmp_path / "a.csv", [Decimal("1.250"), "a;b", None, "c"])
    assert (tmp_path / "a.csv").read_bytes().decode().splitlines() == [
        "\ufeffid;text;valor;answer",
        "1;cobrança não;12,50;1,250",
        '2;\'+55(11)91234-5678;-45,00;"a;b"',
        "3;+5511912345678;1;",
        "4;'-1+2;1;c",
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_csv_keeps_its_encoding_its_title_and_its_empty_lines(tmp_path, encoding):
    text = "Relatório de março\r\n\r\nid\ttext{}\r\n1\tA cobrança não está correta{}\r\n"
    (tmp_path / "a.csv").write_bytes(text.format("", "").encode(encoding))
    answer(tmp_path / "a.csv", tmp_path / "b.csv", ["é"])
    assert (tmp_path / "b.csv").read_bytes() == text.format("\tanswer", "\té").encode(encoding)
    assert "--like-input" in answer(tmp_path / "a.csv", tmp_path / "c.csv", ["é"], False)[-1]


@pytest.mark.parametrize(
    ("saved", "added"),
    [
        ('id\ttext{}\n2\t5" screen{}\n', ("\tanswer", "\t0.5")),
        ('"id","text"{}\n"001","a\nb"{}\n', (",answer", ",0.5")),
        ("id;text{}\n1;Betrag{}\n", (";answer", ";0,5")),
    ],
)
def test_the_users_cells_keep_their_own_quotes_and_ours_take_the_files_mark(tmp_path, saved, added):
    (tmp_path / "a.csv").write_text(saved.format("", ""))
    answer(tmp_path / "a.csv", tmp_path / "b.csv", [0.5])
    assert (tmp_path / "b.csv").read_text() == saved.format(*added)


def test_a_copy_with_commas_cannot_be_named_tsv(tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,a\n")
    with pytest.raises(BureauError, match=r"end it in \.csv"):
        require_writable(read_sheet(tmp_path / "a.csv"), tmp_path / "b.tsv", [], like_input=True)


def test_an_answer_that_the_encoding_lacks_is_not_lost(tmp_path):
    (tmp_path / "a.csv").write_bytes("text\nA cobrança não está correta\n".encode("cp1252"))
    assert "UTF-8" in answer(tmp_path / "a.csv", tmp_path / "b.csv", ["杭"])[-1]
    assert read_sheet(tmp_path / "b.csv").rows == [["A cobrança não está correta", "杭"]]


def test_a_usual_csv_gets_no_hint(tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,a\n")
    assert answer(tmp_path / "a.csv", tmp_path / "b.csv", ["x"], False) == []


def test_a_workbook_comes_back_whole(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "=SUM(Data!A4:A6)"
    page = book.create_sheet("Data")
    for row in (["Title"], [], ["id", "text", "twice"], [1, "a", "=2*A4"], [], [2, "b", "=2*A6"]):
        page.append(row)
    page["C3"].font, page["B4"].hyperlink = Font(bold=True), "https://example.org/"
    page.column_dimensions["C"].hidden, page.auto_filter.ref = True, "A3:C6"
    (chart := BarChart()).add_data(Reference(page, 1, 4, 1, 6))
    page.add_chart(chart, "H1")
    book.save(source := tmp_path / "a.xlsx")
    answer(source, output := tmp_path / "b.xlsx", ["=1+<b>", Decimal("2.50")])

    with zipfile.ZipFile(source) as before, zipfile.ZipFile(output) as after:
        changed = [name for name in before.namelist() if before.read(name) != after.read(name)]
    assert changed == ["xl/worksheets/sheet2.xml"]
    page = openpyxl.load_workbook(output)["Data"]
    assert [cell.value for cell in page["D"]] == [None, None, "answer", "=1+<b>", None, 2.5]
    assert page["D4"].data_type == "s" and page["D3"].font.bold and page["C6"].value == "=2*A6"
    assert page["B4"].hyperlink and page.column_dimensions["C"].hidden
    assert page.auto_filter.ref == "A3:D6"
    with pytest.raises(BureauError, match=r"end it in \.xlsx"):
        require_writable(read_sheet(source, "text"), tmp_path / "b.csv", [], like_input=True)


def test_a_format_that_has_no_copy_says_so(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "a"}')
    assert "only the rows are kept" in answer(tmp_path / "a.jsonl", tmp_path / "b.jsonl", ["x"])[-1]
