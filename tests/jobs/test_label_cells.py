"""Labels are read as annotation tools, statistics programs and spreadsheets write them."""

from collections import Counter
from pathlib import Path

import pytest

from bureau.cascade.comparing import known_label
from bureau.files.errors import BureauError
from bureau.files.sheets.formats import read_sheet
from bureau.files.sheets.sheet import ErrorCell, Sheet
from bureau.jobs.labels.importers.columns import labels_in
from bureau.jobs.spec import make_job

CASES = Path(__file__).parents[1] / "cases"
TOPICS = {"billing", "delivery", "login"}
MULTI = {"multi": True}
FILTER = {"command": "filter", "where": "is about a bill"}
EXTRACT = {"command": "extract", "fields": {"total": "money", "shop": "text"}}


def job_of(source="/in.csv", **keys):
    files = {"input": str(source), "output": "/out.csv", "gold": "label"}
    return make_job({"command": "classify", **files, **keys})


def read(cells, source="/in.csv", known=(), **keys):
    """Return each cell's label, or None, and the notes for the summary."""
    rows = [list(cell) if isinstance(cell, tuple) else [cell] for cell in cells]
    columns = list(keys.get("fields", ["label"]))
    sheet = Sheet(source, columns, rows, [f"line {n + 2}" for n in range(len(rows))])
    found = labels_in(job_of(**keys), sheet, columns, [""] * len(rows), [], known)
    return list(map(found.get, range(len(rows)))), " ".join(sheet.notes)


@pytest.mark.parametrize(
    ("name", "keys", "labels", "unlabelled"),
    [
        ("r-na.csv", {}, TOPICS, 30),
        ("doccano-list.jsonl", {}, TOPICS, 30),
        ("doccano-list.jsonl", MULTI, TOPICS, 30),
        ("multi-hash.csv", MULTI, TOPICS, 30),
        ("multi-choices.csv", MULTI, TOPICS, 30),
        ("minus-one.csv", FILTER, {"yes", "no"}, 30),
        ("local-booleans.csv", FILTER, {"yes", "no"}, 30),
    ],
)
def test_an_export_gives_its_labels_and_its_unlabelled_rows(name, keys, labels, unlabelled):
    job, sheet = job_of(CASES / name, **keys), read_sheet(CASES / name, "text")
    found = labels_in(job, sheet, ["label"], [""] * len(sheet.rows), [])
    assert job.answer_type.label_counts(found.values()).keys() == labels
    assert len(sheet.rows) - len(found) == unlabelled


@pytest.mark.parametrize(
    "marker", ["NaN", "nan", "<NA>", "#REF!", "\\N", ".", "NA", "NULL", "[]", ErrorCell("#SPILL!")]
)
def test_a_missing_value_is_no_label(marker):
    assert read(["a", marker, "b"])[0] == ["a", None, "b"]
    assert read(["yes", marker, ""], **FILTER)[0] == ["yes", None, None]
    assert job_of().answer_type.is_unlabelled(marker)


@pytest.mark.parametrize("marker", ["NA", "nan", "None", "-1"])
def test_a_named_or_known_label_is_never_a_missing_value(marker):
    assert read(["a", marker], labels=["a", marker]) == (["a", marker], "")
    assert read(["a", marker], "/examples.csv", known=[marker]) == (["a", marker], "")
    assert not job_of(labels=["a", marker]).answer_type.is_unlabelled(marker)
    assert not job_of().answer_type.is_unlabelled(marker, [marker])
    assert read(["a", "b", marker], labels=["a", "b"])[0] == ["a", "b", None]


def test_a_marker_that_may_be_a_label_is_never_read_in_silence():
    labels, notes = read(["EU", "NA"])
    assert labels == ["EU", None] and "Warning: NA" in notes and "--labels" in notes
    labels, notes = read(["EU", "NA", ""])
    assert labels == ["EU", "NA", None] and "Warning: NA" in notes and "as a label" in notes
    labels, notes = read(["1", "0", "-1.0"])
    assert labels == ["1", "0", "-1"] and "Warning: -1" in notes
    assert read(["Mild", "None", ""]) == (["Mild", "None", None], "")
    with pytest.raises(BureauError, match=r"examples\.csv, line 3: NA may be a label or a missing"):
        read(["EU", "NA"], "/examples.csv")


@pytest.mark.parametrize("cells", [["1", "-1"], ["1", "0", "-1", ""]])
def test_a_filter_refuses_a_minus_one_that_may_be_an_answer(cells):
    with pytest.raises(BureauError, match="'-1'; write yes or no, or empty the cell"):
        read(cells, **FILTER)


def test_an_empty_list_is_a_row_with_no_label_where_other_cells_are_empty():
    assert read([["a"], [], None], **MULTI) == (["a", "-", None], "")
    assert read([["a"], []], "/examples.csv", **MULTI) == (["a", "-"], "")
    labels, notes = read([["a"], []], **MULTI)
    assert labels == ["a", None] and "Write - for" in notes
    assert not job_of(**MULTI).answer_type.is_unlabelled([])


def test_a_missing_value_in_a_labelled_row_is_an_absent_field():
    labels, _ = read([("9.50", "NA"), ("NA", "Acme"), ("NA", "NA"), ("NaN", "NA")], **EXTRACT)
    assert labels == [{"total": "9.50", "shop": None}, {"total": None, "shop": "Acme"}, None, None]


@pytest.mark.parametrize(
    "cell",
    [
        "C##b",
        "C# | b",
        "C#\nb",
        '{"choices": ["C#", "b"]}',
        "{'choices': ['C#', 'b']}",
        [{"choices": ["C#", "b"]}],
        {"C#": 1.0, "a": 0.0, "b": True},
        'c("C#", "b")',
    ],
)
def test_several_labels_are_read_as_tools_join_them(cell):
    assert read([cell], **MULTI)[0] == ["b; C#"]


def test_a_label_that_only_looks_like_several_stays_whole():
    assert read(["a#b", "[1]"], labels=["a#b", "[1]"], **MULTI)[0] == ["a#b", "[1]"]
    assert read(["issue #4", "a|b; c"], **MULTI)[0] == ["issue #4", "a|b; c"]
    assert read(["[spam]", "(1)", "a#b"])[0] == ["[spam]", "(1)", "a#b"]
    with pytest.raises(BureauError, match=r"line 2: the cell has 2 labels.*--multi"):
        read([["a", "b"]])


def test_a_filter_reads_yes_and_no_in_other_languages():
    words = "VRAI FAUX VERDADERO FALSO Sí Não ja Nee PRAWDA FAŁSZ DOĞRU YANLIŞ ИСТИНА ЛОЖЬ 是 否"
    assert read([*words.split(), 1.0, False, "1,00", "f"], **FILTER)[0] == ["yes", "no"] * 10


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("1", "01"),
        ("1.0", "01"),
        ("'01", "01"),
        ("2.1", "2.10"),
        ("2,1", "2.10"),
        ("0.05", "5%"),
        ("100", "+100"),
        ("SPAM.", "spam"),
        ("2.100", None),
        ("10", None),
    ],
)
def test_a_label_is_found_after_a_spreadsheet_has_saved_it(text, label):
    assert known_label(text, ["01", "2.10", "5%", "+100", "spam"]) == label


def test_a_column_of_saved_numbers_or_booleans_has_the_named_labels():
    labels, _ = read([1, "1", 2.1, "2.10"], labels=["01", "2.10"])
    assert Counter(labels) == {"01": 2, "2.10": 2}
    assert read(["WAHR", False], labels=["true", "false"])[0] == ["true", "false"]
    with pytest.raises(BureauError, match="line 2: '1' may be the label '01' or '001'"):
        read(["1"], labels=["01", "001"])
