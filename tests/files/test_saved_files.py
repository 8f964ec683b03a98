"""Files as other programs save them, and files that are far larger than they look."""

import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bureau.cascade.kinds.candidates import spans_of
from bureau.cli.main import main
from bureau.files.errors import BureauError
from bureau.files.sheets.formats import read_sheet, write_sheet
from bureau.files.sheets.sheet import MOST_TEXT_CHARACTERS
from bureau.files.shipped import ROOT
from bureau.jobs.inputs import load_inputs
from bureau.jobs.labels.store import Store
from bureau.jobs.rows import header_notes, text_column, unreadable_rows
from bureau.jobs.spec import make_job
from tickets import save

CASES = ROOT / "tests" / "cases"


def texts(name, *columns):
    return text_column(read_sheet(CASES / name, columns[0] if columns else "text"), columns)


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        ("header-in-data.csv", ["message"], ["hello", "my card was declined", "bye", "thanks"]),
        ("stray-quotes.tsv", [], ['"Great product', "ok", 'screen 55"', "fine"]),
        ("no-header.txt", [], ["My card was declined", "The site is down", "Thanks"]),
        ("survey-header.csv", ["Q7"], ["The parcel was late."]),
        ("repeated-column.csv", ["Comment_2"], ["Still jams"]),
        ("repeated-column.csv", ["Comment_1", "Comment_2"], ["Printer jams\n\nStill jams"]),
        ("nested-json.json", ["data.text"], ["My card was declined.", "The app will not start."]),
    ],
)
def test_a_file_gives_its_texts(name, columns, expected):
    assert texts(name, *columns) == expected


def test_a_cell_that_says_text_does_not_make_its_line_the_header():
    assert read_sheet(CASES / "header-in-data.csv", "text").columns == ["id", "message", "type"]


SENTENCES = ["Late, again", "Great service", '"Fine" they said', "Too slow, sadly", "Bad | good"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "id,text,OutOfStock\n1,a,out of stock\n2,b,", ["a", "b"]),
        ("a.tsv", 'id\ttext\n1\t"Hello\n\tindented"\n3\tc', ["Hello\n\tindented", "c"]),
        ("a.csv", 'id|text\n1|"Steps\nopen | close"\n3|c', ["Steps\nopen | close", "c"]),
        ("a.csv", "Report,Sales\nDate,2026-01-01\nid,text\n1,a", ["a"]),
        ("a.csv", "Survey,Spring,x\ntext,2025,2026\na,1,2", ["a"]),
        ("a.csv", "Customer,,Feedback\nid,name,text\n1,x,a\n2,y,text", ["a", "text"]),
        (
            "a.csv",
            "comment\na\nb\nSlow; late\nGood; cheap",
            ["a", "b", "Slow; late", "Good; cheap"],
        ),
        ("a.txt", "\n".join(SENTENCES), SENTENCES),
        ("a.txt", "Very good\nLate, again", ["Very good", "Late, again"]),
    ],
)
def test_no_row_is_taken_for_a_header_or_split(tmp_path, name, content, expected):
    (tmp_path / name).write_text(content)
    assert texts(tmp_path / name) == expected


def test_a_lone_object_that_has_the_text_is_one_row(tmp_path):
    (tmp_path / "a.json").write_text('{"data": {"text": "a"}, "tags": [{"k": 1}]}')
    assert texts(tmp_path / "a.json", "data.text") == ["a"]


def test_a_lone_columns_first_line_is_named_when_it_is_taken_as_the_header(tmp_path):
    (tmp_path / "a.csv").write_text("Thanks\nThe site is down\n")
    sheet = read_sheet(tmp_path / "a.csv", "text")
    assert "'Thanks'" in header_notes(sheet, [])[0] and not header_notes(sheet, ["Thanks"])


@pytest.mark.parametrize(
    ("name", "amount"),
    [
        ("pdf-aes", "63.20"),
        ("pdf-form", "184.70"),
        ("xlsx-empty-fill.xlsx", "14.20"),
        ("xlsx-styles-path.xlsx", "14.20"),
    ],
)
def test_an_unusual_document_opens(name, amount):
    assert amount in texts(name)[0]


def test_a_number_in_xml_has_a_point_in_any_locale(tmp_path):
    files = {"input": str(CASES / "xml-decimal"), "output": str(tmp_path / "out.csv")}
    job = make_job({"command": "extract", "fields": {"pesoB": "number"}, "locale": "pt-BR"} | files)
    [task] = load_inputs(Store(job), True).tasks
    assert [*spans_of(task, "number")[-1].readings.values()] == ["7.250"]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Посылка не пришла, верните деньги за заказ"),
        ("cp850", "A cobrança não está correta, peço a devolução"),
        ("shift_jis", "荷物がまだ届いていません。返金してください"),
        ("cp1252", "A cobrança não está correta, peço a devolução"),
    ],
)
def test_an_encoding_is_found_and_named(tmp_path, encoding, text):
    (tmp_path / "a.csv").write_bytes(f"id;text\n1;{text}\n2;{text}\n".encode(encoding))
    sheet = read_sheet(tmp_path / "a.csv", "text")
    assert sheet.column("text") == [text] * 2 and "--encoding" in sheet.notes[0]


def test_a_given_encoding_overrides_and_a_wrong_one_names_the_line(tmp_path):
    (tmp_path / "a.csv").write_bytes("text\nŠ\n".encode("iso8859-2"))
    assert read_sheet(tmp_path / "a.csv", encoding="iso8859-2").rows == [["Š"]]
    with pytest.raises(BureauError, match="line 2: not valid utf-8"):
        read_sheet(tmp_path / "a.csv", encoding="utf-8")


def workbook(path, rows, change=lambda page: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(path)
    return path


def test_a_workbook_is_read_as_it_shows(tmp_path):
    def change(page):
        page.merge_cells("A2:A3")
        page["C2"].number_format = r"00000\-000"
        page.row_dimensions[3].hidden = True

    rows = [["team", "text", "code"], ["a", "x", 1310100], [None, "#N/A", 1.5]]
    sheet = read_sheet(workbook(tmp_path / "a.xlsx", rows, change), "text")
    assert sheet.rows == [["a", "x", "01310-100"], ["a", "#N/A", 1.5]]
    assert text_column(sheet, []) == ["x", ""] and "#N/A" in unreadable_rows(sheet, [])[1]
    assert [note.split()[0] for note in sheet.notes] == ["Hidden", "Cells"]


def test_a_number_too_large_for_its_date_format_is_kept(tmp_path):
    def change(page):
        page["B2"].number_format = "yyyy-mm-dd"

    path = workbook(tmp_path / "a.xlsx", [["text", "day"], ["a", 20260105]], change)
    assert read_sheet(path, "text").rows == [["a", 20260105]]


def test_a_sheet_that_lists_the_columns_is_not_taken_for_the_data(tmp_path):
    def change(page):
        data = page.parent.create_sheet("Data")
        data.append(["id", "text"])
        data.append([1, "a"])

    legend = [["Field", "Meaning"], ["id", "The number"], ["text", "The message"]]
    assert texts(workbook(tmp_path / "a.xlsx", legend, change)) == ["a"]


def test_a_formula_whose_result_is_empty_is_empty():
    sheet = read_sheet(CASES / "formatted.xlsx", "text")
    assert not any(str(cell).startswith("=") for row in sheet.rows for cell in row)


def test_an_open_document_sheet_is_read_and_a_stray_cell_in_it_refused(tmp_path):
    def ods(gap):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        row = f"<table:table-row>{{}}{cell}</table:table-row>"
        far = f'<table:table-row table:number-rows-repeated="{gap}"/>' + row.format(
            f'<table:table-cell table:number-columns-repeated="{gap // 100}"/>', "x"
        )
        rows = row.format("", "text") + row.format("", "Olá") + far * bool(gap)
        with zipfile.ZipFile(tmp_path / "a.ods", "w") as file:
            file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            file.writestr("content.xml", f'<a><table:table table:name="s">{rows}</table:table></a>')
        return tmp_path / "a.ods"

    assert read_sheet(ods(0), "text").rows == [["Olá"]]
    with pytest.raises(BureauError, match="delete any stray value"):
        read_sheet(ods(1_000_000), "text")


def test_a_stray_cell_is_refused_and_styles_out_to_the_last_column_are_not(tmp_path):
    rows = [["id", "text"], [1, "a"]]
    stray = workbook(tmp_path / "a.xlsx", rows, lambda page: page.cell(1_048_576, 16_384, "x"))
    with pytest.raises(BureauError, match="row 1,048,576 and column XFD"):
        read_sheet(stray, "text")

    def style(page):
        for row in range(1, 5001):
            page.cell(row, 16_384).number_format = "0.00"

    assert read_sheet(workbook(tmp_path / "b.xlsx", rows, style), "text").rows == rows[1:]


def test_a_parquet_file_that_unpacks_to_gigabytes_is_refused(tmp_path):
    column = pa.DictionaryArray.from_arrays([0] * 50_000, ["x" * 100_000])
    pq.write_table(pa.table({"text": column}), tmp_path / "a.parquet", store_schema=False)
    with pytest.raises(BureauError, match="unpacks to more than the limit"):
        read_sheet(tmp_path / "a.parquet")


def test_one_long_file_in_a_folder_stops_no_other(tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name, length in (("a", MOST_TEXT_CHARACTERS + 1), ("b", 40_000), ("c", 1)):
        (folder / f"{name}.txt").write_text("x" * length)
    sheet = read_sheet(folder)
    assert list(map(len, text_column(sheet, []))) == [0, 40_000, 1] and [*sheet.unreadable] == [0]
    assert "shortened" in write_sheet(sheet, tmp_path / "out.xlsx")[0]


def test_a_sample_is_of_the_sheet_and_the_column_that_the_job_reads(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    draw = ["sample", str(CASES / "summary-first.xlsx"), "-o", str(tmp_path / "s.csv")]
    assert main(draw) == 1 and "name its column with --text" in capsys.readouterr().err
    assert main([*draw, "--text", "mesage"]) == 1 and "no column" in capsys.readouterr().err
    assert main([*draw, "--text", "message"]) == 0
    assert read_sheet(tmp_path / "s.csv").has("message")


def test_a_sample_with_a_shortened_text_still_labels_its_row(tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "in.csv", [{"title": "t", "body": letter * 40_000} for letter in "ab"])
    assert main(["sample", "in.csv", "--text", "title", "--text", "body", "-o", "s.xlsx"]) == 0
    sample = read_sheet(tmp_path / "s.xlsx")
    for row in sample.rows:
        row[-1] = row[1][0]
    write_sheet(sample, tmp_path / "s.xlsx")
    keys = {"input": "in.csv", "output": "o.csv", "sample": "s.xlsx", "text": ["title", "body"]}
    found = load_inputs(Store(make_job({"command": "classify", **keys})), True)
    assert found.gold == [{"row": 0, "gold": "a"}, {"row": 1, "gold": "b"}]
