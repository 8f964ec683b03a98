"""A job's input is parsed once."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from bureau.files.sheets.sheet import ABSENT, ErrorCell, Origin, Sheet
from bureau.jobs.parsed import hand_over, handed_over
from bureau.jobs.spec import Job

JOB = Job("classify", "in.csv", "out.csv")
ODD = [ABSENT, ErrorCell("#N/A"), Decimal("1.50"), date(2026, 3, 4), time(5, 6), float("nan")]
CELLS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(ODD)
    | st.datetimes(timezones=st.sampled_from([None, UTC])).map(lambda d: d.replace(fold=0)),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["set", "a"]), inner),
    max_leaves=4,
)  # fmt: skip


@given(st.lists(CELLS))
def test_every_cell_comes_back_with_its_type(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "parsed"
    sheet = Sheet("in", ["a"], [cells], unreadable={0: "why"}, origin=Origin(Path("in")))
    sheet.documents = {0: {"pages": [0, 7]}}
    hand_over(path, JOB, "digest", sheet)
    back = handed_over(path, JOB, "digest")
    assert repr(back) == repr(sheet) and list(map(type, back.rows[0])) == list(map(type, cells))


def test_another_file_or_way_of_reading_or_type_is_parsed_again(tmp_path):
    hand_over(path := tmp_path / "parsed", JOB, "digest", Sheet("in", ["a"], [[datetime.min]]))
    assert handed_over(path, JOB, "digest") and not handed_over(path, JOB, "changed")
    assert not handed_over(path, Job("classify", "in.csv", "out.csv", encoding="cp1252"), "digest")
    hand_over(path, JOB, "other", Sheet("in", ["a"], [[b"bytes"]]))
    assert not handed_over(path, JOB, "other")
