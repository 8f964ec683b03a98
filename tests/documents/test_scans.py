"""Images and scanned pages, through the real Tesseract."""

import pytest

from bureau.cascade.kinds.quoting import attempt_from, reading_of
from bureau.cascade.values.spans import spans_in
from bureau.cli.running import check_job
from bureau.files.documents import ocr
from bureau.files.documents.document import Scan
from bureau.files.errors import BureauError
from bureau.files.records import read_records
from bureau.files.sheets.formats import read_sheet
from bureau.jobs.scans import UNREAD, recognised
from bureau.workflow.rules import read_scans
from papers import GERMAN, german, proposed, scan_of, values_of, write_pdf

RECEIPT = ["Alder Print Shop sells posters and flyers", "Date: 2026-05-19", "Total: $86.40"] * 2


@pytest.fixture
def installed(monkeypatch):
    return lambda *found: monkeypatch.setattr(ocr, "installed", lambda: found)


def test_a_crooked_german_scan_gives_what_its_pdf_gives(tmp_path):
    scan_of(tmp_path, german()).rotate(2, expand=True, fillcolor="white").save(tmp_path / "a.pdf")
    assert values_of(proposed(tmp_path / "a.pdf"))[:2] == GERMAN[:2]


def test_a_photograph_on_its_side_is_turned(tmp_path):
    scan_of(tmp_path, RECEIPT).rotate(90, expand=True).save(tmp_path / "a.jpg")
    assert "Total: $86.40" in read_sheet(tmp_path).rows[0][1]


def test_a_page_is_read_once_whatever_its_file_is_called(tmp_path, monkeypatch):
    for name in ("a.png", "b.png"):
        scan_of(tmp_path, RECEIPT).save(tmp_path / name)
    [first] = recognised([Scan(tmp_path / "a.png", 1)])
    monkeypatch.setattr(ocr, "recognise", None)
    assert recognised([Scan(tmp_path / "b.png", 1)]) == [first] and "86.40" in first.text


def test_a_value_that_ocr_is_unsure_of_is_in_doubt_even_if_the_sums_hold(tmp_path):
    text = read_sheet(write_pdf(tmp_path / "a.pdf", german())).rows[0][1]
    unsure = [[start := text.index("162,36"), start + 6]]
    assert proposed(text, unsure=unsure).doubt == "'tax' may be misread, as OCR is unsure of it"
    task = {"text": text, "fields": {"tax": "money", "tip": "money"}, "unsure": unsure}
    span = next(each for each in spans_in(text, "money") if each.start == start)
    fields = {"tax": reading_of(task, "tax", span, 1), "tip": reading_of(task, "tip", None, 1)}
    assert attempt_from(task, fields, 1).doubt.count("OCR is unsure") == 2


def test_smudged_digits_are_marked_unsure(tmp_path):
    picture = scan_of(tmp_path, RECEIPT[:3])
    place = [round(each * picture.width / 595) for each in (93, 70, 120, 83)]
    part = picture.crop(place)
    picture.paste(part.reduce(5).resize(part.size), place)
    page = ocr.recognise(Scan(picture.save(tmp_path / "a.png") or tmp_path / "a.png", 1))
    unsure = [page.text[start:end] for start, end in page.unsure]
    assert unsure and "2026-05-19" in page.text and "2026-05-19" not in unsure


def job_on(folder, **keys):
    files = {"input": str(folder), "output": str(folder.parent / "out.csv")}
    return {"job": {"command": "extract", "schema": "invoice", "models": "none"} | files | keys}


def test_a_missing_tesseract_is_named_and_stops_only_the_scans(tmp_path, installed):
    installed()
    (folder := tmp_path / "in").mkdir()
    scan_of(tmp_path, RECEIPT).save(folder / "a.png")
    with pytest.raises(BureauError, match="apt install tesseract-ocr"):
        check_job(job_on(folder), [])
    write_pdf(folder / "b.pdf", RECEIPT)
    sheet = check_job(job_on(folder), [])[1].sheet
    assert list(sheet.unreadable) == [0] and "not installed" in sheet.unreadable[0]


def test_a_trial_reads_only_the_scans_within_its_limit(tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name in "ab":
        scan_of(tmp_path, [f"Trial {name}", *RECEIPT]).save(folder / f"{name}.png")
    plan = check_job(job_on(folder, limit=1), [])[0]
    read_scans.run(plan.job.scanning(), tmp_path / "scans.jsonl")
    first, second = read_records(tmp_path / "scans.jsonl")
    assert "86.40" in first["text"] and second["error"] == UNREAD


def test_a_missing_language_is_named(tmp_path, installed):
    installed("tesseract 5", "eng")
    scan_of(tmp_path, german()[5:9] + german()[16:21]).save(tmp_path / "a.png")
    assert "tesseract-ocr-deu" in proposed(tmp_path / "a.png").doubt
    with pytest.raises(BureauError, match="tesseract-ocr-fra"):
        check_job(job_on(tmp_path / "a.png", ocr_language="eng+fra"), [])
