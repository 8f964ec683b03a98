"""Documents and exports as people receive them, each read to its right text and value."""

import io
from email.message import EmailMessage
from pathlib import Path

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bureau.cascade.kinds.candidates import candidates_of
from bureau.cascade.kinds.quoting import reading_of
from bureau.cascade.values.conventions import read_span
from bureau.cascade.values.spans import spans_in
from bureau.files.documents import html, pdf
from bureau.files.documents.layout import Word, lines_of, page_of
from bureau.files.documents.mail import without_history
from bureau.files.documents.pictures import page_count, page_png
from bureau.files.errors import BureauError
from bureau.files.sheets.formats import read_sheet, write_sheet
from bureau.jobs.inputs import load_inputs
from bureau.jobs.labels.store import Store
from bureau.jobs.spec import make_job
from papers import GERMAN, german, proposed, values_of, write_pdf

CASES = Path(__file__).parents[1] / "cases"


def texts(path):
    return read_sheet(path, "text").column("text")


def first_task(tmp_path, name, **keys):
    files = {"input": str(CASES / name), "output": str(tmp_path / "out.csv")}
    inputs = load_inputs(Store(make_job({"command": "extract"} | files | keys)), True)
    return inputs.plan["shared"] | inputs.tasks[0]


@pytest.mark.parametrize(
    ("name", "field", "kind", "right"),
    [
        ("pdf-bold", "total", "money", "48"),
        ("pdf-superscript", "total", "money", "24.99"),
        ("pdf-stamped-scan", "date", "date", "2026-05-19"),
        ("html-sup.csv", "total", "money", "14.95"),
        ("html-amounts.csv", "total", "money", "1249.00"),
        ("xml-inline", "cells", "number", "1000000"),
        ("three-decimals.csv", "total", "money", "2.750"),
    ],
)
def test_the_only_candidate_is_the_printed_value(tmp_path, name, field, kind, right):
    if "scan" in name:  # A job's own reading leaves OCR to a rule.
        task = {"text": texts(CASES / name)[0], "fields": {field: kind}}
    else:
        task = first_task(tmp_path, name, fields={field: kind})
    readings = [reading_of(task, field, span, 1) for span in candidates_of(task, field).spans]
    assert {(each["value"], each["doubt"]) for each in readings} == {(right, "")}


def test_text_that_cannot_be_read_is_not_taken_for_a_document_with_no_total():
    [(_, text, note)] = read_sheet(CASES / "pdf-glyph-ids").rows
    assert "86.40" in text or (not text and "cannot be read" in note)


def test_right_to_left_lines_and_inline_markup_keep_their_order():
    assert texts(CASES / "pdf-rtl")[0].startswith("החנות נפתחה בשנת 2004")
    assert (
        "vitamin D₃ for a year. Samples held 10⁶ cells of E. coli each."
        in texts(CASES / "xml-inline")[0]
    )


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("date", "Date: 26/03/15"),
        ("date", "Mon 3 - Fri 7 March 2026"),
        ("date", "Date: 0049-30-12-05-26"),
        ("date", "Date: 555-12-25-2026"),
        ("money", "R$ milhões\nReceita: 12,50"),
        ("money", "Total 24⁹⁹"),
    ],
)
def test_a_value_with_another_possible_meaning_is_in_doubt(kind, text):
    assert all(read_span(span, [])[1] for span in spans_in(text, kind))


def test_a_locale_settles_a_year_that_could_come_first():
    assert read_span(spans_in("26/03/15", "date")[0], ["day first"]) == ("2015-03-26", "")


@pytest.mark.parametrize("name", ["refs.ris", "refs-ris.txt", "refs-pubmed.txt"])
def test_an_export_of_references_has_a_row_for_each_record(tmp_path, name):
    # It is cut short after its last abstract, and saved by a word processor.
    content = (CASES / name).read_text().rstrip().removesuffix("ER  -").replace("\n", "\r\n")
    content = content.replace("  - ", "\u00a0 \u2013 ")
    (tmp_path / name).write_text(content, "utf-8-sig", newline="")
    for sheet in (read_sheet(CASES / name, "text"), read_sheet(tmp_path / name, "text")):
        assert sheet.column("title")[1:] == [
            "Soil fungi under beech trees",
            "Yoga for night workers",
        ]
        assert sheet.column("abstract")[2].endswith("sleep after eight weeks of yoga.")


@pytest.mark.parametrize(
    ("name", "count", "row", "text"),
    [
        ("mail", 2, 0, "Help\n\nThe courier left the tent at the wrong door"),
        ("mail", 2, 1, "The account is locked so I cannot check two chairs"),
        ("html.xls", 3, 2, "The invoice for my boots has the wrong amount"),
        ("backslash.csv", 2, 0, 'The box said "fragile" and came crushed'),
        ("surrogate.jsonl", 3, 1, "The account is locked so I cannot check two chairs \ufffd"),
    ],
)
def test_an_export_has_all_its_rows(name, count, row, text):
    found = texts(CASES / name)
    assert (len(found), found[row]) == (count, text)


def test_a_backslash_that_escapes_nothing_stays(tmp_path):
    (tmp_path / "a.csv").write_text('id,text\n1,"C:\\new\\"\n2,"He typed \\""x"" twice"\n')
    assert texts(tmp_path / "a.csv") == ["C:\\new\\", 'He typed \\"x" twice']


@pytest.mark.parametrize("wanted", ["text", "Why did you write?"])
def test_a_surveys_options_name_their_columns(wanted):
    sheet = read_sheet(CASES / "surveymonkey.csv", wanted)
    assert sheet.columns[3:5] == ["Which apply?", "Which apply? - Speed"] and len(sheet.rows) == 3


def test_a_duration_is_written_in_hours(tmp_path):
    write_sheet(read_sheet(CASES / "durations.xlsx", "text"), tmp_path / "a.csv")
    assert read_sheet(tmp_path / "a.csv", "text").column("spent")[0] == "26:30:00"


def test_damaged_utf_8_is_refused_with_its_line_and_a_lone_pound_sign_is_read(tmp_path):
    (tmp_path / "a.csv").write_bytes("text\nCafé crème\nplain\n".encode() + b"caf\xe9 au lait\n")
    with pytest.raises(BureauError, match="line 4: not valid utf-8"):
        read_sheet(tmp_path / "a.csv")
    for text in ("Total: £45.00", "Paid £45.00 by card", "Opłata za Łódź nie została zwrócona"):
        (tmp_path / "a.csv").write_bytes(
            f"text\n{text}\n".encode("cp1252" if "£" in text else "cp1250")
        )
        assert texts(tmp_path / "a.csv") == [text]


@pytest.mark.parametrize(
    "history",
    [
        "On 3 May 2026, Ana <ana@example.org> wrote:\n> My card was charged twice.",
        "Am 03.05.2026 um 10:12 schrieb Ana\nLima <ana@example.org>:\n\n> Doppelt abgebucht.",
        "-----Original Message-----\nFrom: Ana\nMy card was charged twice.",
        "De : Ana Lima\nEnvoyé : dimanche 3 mai 2026\nObjet : carte\n\nDébitée deux fois.",
    ],
)
def test_a_quoted_history_is_not_the_message(tmp_path, history):
    assert without_history(f"The site is down.\n\n{history}") == "The site is down."
    assert without_history(history) == history
    mail = EmailMessage()
    mail["Subject"] = "Fwd: card"
    mail.set_content(f"See below.\n\n{history}")
    (tmp_path / "a.eml").write_bytes(bytes(mail))
    assert history in texts(tmp_path)[0]


@pytest.mark.parametrize("ending", [b"\r", b"\r\n", b"  \n"])
def test_a_mail_reads_alike_with_any_line_ending(tmp_path, ending):
    (tmp_path / "a.eml").write_bytes((CASES / "mail/a.eml").read_bytes().replace(b"\n", ending))
    assert texts(tmp_path) == texts(CASES / "mail")[:1]


def test_an_html_mail_loses_its_quote_and_names_what_is_attached(tmp_path):
    mail = EmailMessage()
    quote = 'On 3 May 2026, Ana wrote:<blockquote type="cite">Total $5.00</blockquote>'
    mail.set_content(f"<p>Total <b>$1</b>2<sup>50</sup></p>{quote}", subtype="html")
    mail.add_attachment(b"%PDF", "application", "pdf", filename="bill.pdf")
    (tmp_path / "a.eml").write_bytes(bytes(mail))
    [(_, text, note)] = read_sheet(tmp_path).rows
    assert text == "Total $12.50" and "bill.pdf" in note


def test_a_cell_keeps_its_id_and_its_own_angle_brackets():
    kind = make_job(
        {"command": "classify", "labels": ["a", "b"], "input": "a.csv", "output": "b.csv"}
    ).answer_type
    task = kind.task("Write to <ana@example.org> if 1 < 2,\n<b>now</b>")
    assert task["text"] == "Write to <ana@example.org> if 1 < 2,\nnow"
    assert task["id"] != kind.task(task["text"])["id"]


@given(st.text("0123456789,.", min_size=1, max_size=9), st.data())
def test_inline_markup_never_splits_a_value(value, data):
    cut = data.draw(st.integers(0, len(value)))
    tag = data.draw(st.sampled_from(["b", "span", "font", "a"]))
    assert html.text_of(f"<p>x {value[:cut]}<{tag}>{value[cut:]}</{tag}> y</p>") == f"x {value} y"


def test_an_invoice_reads_alike_as_a_word_file_and_a_web_page(tmp_path):
    lines = [[line] if isinstance(line, str) else line[1::2] for line in german()]
    head = [lines[0][1:], ["Tel. 0761 555 0142"], *(line[-2:] for line in lines[5:9])]
    rows = [
        lines[10],
        [*lines[11][:1], f"{lines[11][1]}\n{lines[12][0]}", *lines[11][2:]],
        *lines[13:15],
    ]
    document, page = docx.Document(), ""
    for block in (head, rows, lines[16:19]):
        table = document.add_table(len(block), max(map(len, block)))
        for row, cells in zip(table.rows, block, strict=True):
            for cell, text in zip(row.cells, cells, strict=False):
                cell.text = text
        cells = ("<tr><td>" + "<td>".join(each).replace("\n", "<br>") for each in block)
        page += f"<table>{''.join(cells)}</table>"
    document.save(tmp_path / "a.docx")
    (tmp_path / "a.html").write_text(f"<style>td {{ width: 12.50em }}</style>{page}", "utf-8")
    for name in ("a.docx", "a.html"):
        attempt = proposed(tmp_path / name)
        assert (values_of(attempt), attempt.doubt) == (GERMAN, "")


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 5)), unique=True, min_size=1))
def test_every_word_keeps_its_row_and_its_column(places):
    words = [Word(f"w{r}{c}", 60 * c, 60 * c + 15, 12 * r + 0.4 * c, 10) for r, c in places]
    lines = [line for line in page_of(lines_of(words)).text.split("\n") if line]
    assert [line.split() for line in lines] == [
        sorted(f"w{r}{c}" for r, c in places if r == row) for row in sorted({r for r, _ in places})
    ]
    columns = {(word[2], line.index(word)) for line in lines for word in line.split()}
    assert len(columns) == len({c for _, c in places})


def test_prose_in_two_columns_is_read_column_by_column(tmp_path):
    sides = [
        [f"the {side} column has line number {n}" for n in "abcdefgh"] for side in ("left", "right")
    ]
    write_pdf(
        tmp_path / "a.pdf", [[60, left, 320, right] for left, right in zip(*sides, strict=True)]
    )
    assert texts(tmp_path)[0].split() == " ".join(sides[0] + sides[1]).split()


def test_a_line_that_is_drawn_again_later_counts_once(tmp_path):
    lines = [f"BT /F 10 Tf 60 {700 - 14 * n} Td (Fee {n}: 1100) Tj ET" for n in range(9)]
    write_pdf(tmp_path / "a.pdf", " ".join([*lines, lines[0].replace(" 60 ", " 60.5 ")]))
    assert texts(tmp_path)[0].startswith("Fee 0: 1100\nFee 1")


def test_text_that_nobody_can_see_and_a_watermark_are_not_read(tmp_path):
    shown, slanted = "BT /F 10 Tf 60 700 Td (Total 12.00) Tj ET", ".7 .7 -.7 .7 90 690 Tm (99) Tj"
    unseen = "BT /F 10 Tf 60 900 Td (Total 77.00) Tj ET BT 3 Tr /F 10 Tf 60 600 Td (55.00) Tj ET"
    write_pdf(tmp_path / "a.pdf", f"{shown} BT /F 30 Tf {slanted} ET {unseen}")
    assert texts(tmp_path) == ["Total 12.00"]


def test_a_page_has_a_picture_and_a_mail_has_none(tmp_path):
    path = write_pdf(tmp_path / "a.pdf", [""], german())
    darkest = [
        Image.open(io.BytesIO(page_png(path, n))).convert("L").getextrema()[0] for n in (1, 2)
    ]
    assert (page_count(path), page_count(CASES / "mail/a.eml"), darkest) == (2, 0, [255, 0])
    with pytest.raises(BureauError, match="no page 3"):
        page_png(path, 3)


def test_a_document_past_a_limit_is_refused_before_any_ocr(tmp_path):
    Image.new("1", (9000, 8000)).save(tmp_path / "a.png")
    write_pdf(tmp_path / "b.pdf", *["0 0 9 9 re f"] * 51)
    write_pdf(tmp_path / "c.pdf", *[""] * (pdf.MOST_PAGES + 1))
    asked = []
    notes = read_sheet(tmp_path, recognise=lambda scans: asked.extend(scans) or []).column("note")
    limits = ["limit of 64 megapixels", "limit is 50", "limit of 1,000 pages"]
    assert all(map(str.__contains__, notes, limits)) and not asked
