"""`--wide`, `--summary` and `--by`, on scripted predictions."""

import re
from datetime import date, datetime

import openpyxl
import pytest

from bureau.files.errors import BureauError
from bureau.files.sheets.formats import read_sheet
from bureau.files.sheets.sheet import Sheet
from bureau.jobs.output.breakdown import groups_of
from bureau.jobs.output.counts import count_labels
from bureau.jobs.output.deliverable import add_label_columns, deliver_summary, summary_parts
from bureau.jobs.output.figures import CORRECTED, EXACT, UNCORRECTED
from workspace import Workspace, made_rows


def groups(*cells):
    return groups_of(Sheet("in", ["by"], [[x] for x in cells], ["row"] * len(cells)), "by")


@pytest.mark.parametrize(
    "cells",
    [
        (date(2026, 3, 4), datetime(2026, 1, 25, 9, 30)),
        ("2026-03-04", "2026-01-25T09:30:00Z"),
        ("04/03/2026", "25/01/2026 09:30"),
        ("3/4/2026", "1/25/2026"),
        ("4 March 2026", "Jan 25, 2026"),
        ("04.03.2026", "25.01.2026"),
    ],
)
def test_dates_in_any_spelling_are_grouped_by_month(cells):
    assert groups(*cells, None) == ["2026-03", "2026-01", "(empty)"]


def test_other_values_are_grouped_as_people_mean_them():
    assert groups("North", " north", "North", 20260304) == [*["North"] * 3, "20260304"]
    for cells in ["2.1.10", "3.14.12"], ["Wave 1 (3 March 2026)", "Wave 2 (20 March 2026)"]:
        assert groups(*cells) == cells
    with pytest.raises(BureauError, match="two ways"):
        groups("04/03/2026", "05/01/2026")
    with pytest.raises(BureauError, match="201 different values"):
        groups(*range(201))


def test_a_label_never_takes_the_name_of_a_column_that_is_read_back(tmp_path):
    space = Workspace(tmp_path, made_rows(3)).run()
    sheet, verdicts = (
        Sheet("", ["answer"], [[1], [2], [3]]),
        [{"answer": x} for x in ("answer", "b", None)],
    )
    names = add_label_columns(space.store.job, sheet, verdicts, ["answer", "b"])
    assert names == ["label answer", "b"] and sheet.rows == [[1, 1, 0], [2, 0, 1], [3, None, None]]


def delivered(space):
    results, outcome = space.results, space.outcome
    summary = space.summary | summary_parts(results, space.inputs.sheet, outcome.verdicts)
    summary |= {"counts": count_labels(results, space.store, outcome)[0]}
    return deliver_summary(results.job, summary | {"in_words": {"promise": [], "other_rows": []}})


@pytest.mark.parametrize(("labelled", "basis"), [(0, UNCORRECTED), (200, CORRECTED), (400, EXACT)])
def test_each_figure_says_whether_it_is_corrected(tmp_path, labelled, basis):
    rows = [row | {"team": "xy"[n % 2]} for n, row in enumerate(made_rows(400, 0.02, labelled))]
    keys = {"summary": str(path := tmp_path / "summary.xlsx"), "by": "team"}
    delivered(Workspace(tmp_path, rows, gold="label" * bool(labelled), **keys).run())
    book = openpyxl.load_workbook(path)
    for label, count, low, high, share, *_, said in list(book["Counts"].values)[1:]:
        assert said == basis and share == count / 400
        true = sum(row["truth"] == label for row in rows)
        assert low is None if basis == UNCORRECTED else low <= true <= high
    assert {row[-1] for row in list(book["Counts by group"].values)[1:]} == {
        EXACT if basis == EXACT else UNCORRECTED
    }
    assert len(book["Counts"]._charts) == 1


def test_a_text_that_probably_has_another_label_is_not_quoted(tmp_path):
    confidences = (0.3, 0.4, 0.7)
    rows = [
        x | {"said": "a", "confidence": c} for x, c in zip(made_rows(3), confidences, strict=True)
    ]
    delivered(Workspace(tmp_path, rows, summary=str(path := tmp_path / "summary.xlsx")).run())
    assert read_sheet(path, "Quote", "Quotes").column("Quote") == [rows[2]["text"]]


def test_quotes_are_exact_text_and_an_edited_summary_is_kept(tmp_path):
    texts = ["=1+1", "two  spaces\nand a line \x07 😀", "@SUM(A1)", "_x0041_"]
    rows = [
        row | {"text": text, "said": "ab"[n % 2]}
        for n, (row, text) in enumerate(zip(made_rows(4), texts, strict=True))
    ]
    space = Workspace(tmp_path, rows, summary=str(path := tmp_path / "summary.xlsx")).run()
    assert "edited" not in delivered(space) + delivered(space)
    assert sorted(read_sheet(path, "Quote", "Quotes").column("Quote")) == sorted(texts)
    path.write_bytes(b"mine")
    assert (tmp_path / re.search(r"kept as (\S+)\.", delivered(space))[1]).read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"summary": "s.csv"}, "end it in .xlsx"),
        ({"by": "month"}, "month"),
        ({"by": "text"}, "limit"),
    ],
)
def test_a_faulty_request_is_refused_before_the_run(tmp_path, keys, cause):
    with pytest.raises(BureauError, match=cause):
        Workspace(tmp_path, made_rows(300), **keys).run()
