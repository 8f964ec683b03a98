"""Any input gives a value or one message, never a traceback. `make fuzz` tries far more."""

import json
import math
import zipfile
from contextlib import closing
from datetime import date
from decimal import Decimal
from io import BytesIO

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from bureau.cascade.kinds.base import Context
from bureau.cascade.kinds.code import code_in
from bureau.cascade.step import ask, judge
from bureau.cascade.values.conventions import read_span
from bureau.cascade.values.fields import FIELD_TYPES, occurs_in
from bureau.cascade.values.locales import conventions_of
from bureau.cascade.values.spans import spans_in
from bureau.files.errors import BureauError, printable
from bureau.files.records import read_records, write_records
from bureau.files.sheets.formats import read_sheet, write_sheet
from bureau.files.sheets.sheet import Sheet, as_text
from bureau.jobs.inputs import load_inputs
from bureau.jobs.labels.importers.files import examples_of
from bureau.jobs.labels.store import Store
from bureau.jobs.spec import make_job
from bureau.models.cache import ReplyCache
from bureau.report.story import marked
from bureau.workflow.policies import load_policy
from samples import EXTRACT, FILTER, TRIAGE

in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def pieces(*words, most=12):
    """Texts made of a format's own words, which reach further into a parser than random ones."""
    return st.lists(st.sampled_from(words) | st.text(max_size=2), max_size=most).map("".join)


VALUES = pieces(
    *("0", "1", "00", "12", "31", "99", "000", "123", "2026", "1999", "9" * 16),
    *("12345678000195", "123.456.789-09"),
    *".,/-: \n\u00a0\u202f\u2212%º\u0663\u00b2\u0130\u017f\u212a",
    *("R$", "US$", " de ", "março", "MAY", "sept", "apr\u0130l", "ma\u0131o", " mil", " bilhões"),
)
JSON_WORDS = pieces(
    *'{}[]:,"\\ \n',
    *('"cnpj"', '"total"', '"evidence"', '"text"', '"label"', "null", "true", "NaN", "-Infinity"),
    *("1e999", "-0", "1.200,50", '"R$ 1"', "\\ud800", "\\u0000", "```", "R1", "R10", "none"),
    *("SUPORTE", "A)", '{"total": ', '{"text": "a", ', '{"text": "b"}'),
    most=20,
)
CSV_WORDS = pieces(
    *',;\t|"\r\n\0 \ufeff\x1a', *("text", "label", "a", "sep=;\n", "```", '""', "\r\n"), most=30
)


@st.composite
def damaged(draw, data):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        dropped = draw(st.sampled_from([0, 1, 1, 2, 16, len(data)]))
        data = data[:start] + draw(st.binary(max_size=2)) + data[start + dropped :]
    return data


@given(VALUES, st.sampled_from(["money", "number", "date", "tax_id"]))
def test_amounts_and_dates(text, kind):
    value = FIELD_TYPES[kind](text)
    assert not isinstance(value, float) or math.isfinite(value)
    # A tax id is read across any gap, and looked for across short ones alone.
    assert value is None or kind == "tax_id" or occurs_in(text, kind, value)
    for span in spans_in(text, kind):
        assert 0 <= span.start < span.end <= len(text)
        for conventions in ([], *map(conventions_of, ("en-US", "en-GB", "pt-BR"))):
            normal = read_span(span, conventions)[0]
            if kind == "date":
                assert date.fromisoformat(normal).isoformat() == normal
            elif kind != "tax_id":
                assert Decimal(normal).is_finite() and "E" not in normal


def test_a_long_run_of_numbers_is_read():
    text = "111 " * 50_000
    groups = [span for span in spans_in(text, "money") if span.end - span.start == 3]
    assert len(groups) == 50_000 and all(span.doubt for span in groups[:-2])
    assert occurs_in(text, "money", 111.0)


@pytest.fixture(scope="module")
def steps(defaults):
    named = [("P1", EXTRACT), ("P4", EXTRACT), ("P5a", TRIAGE), ("job_extract", EXTRACT)]
    named += [(name, FILTER) for name in ("blocks", "read", "design_bureau")]
    return [
        (step, {"question": "", **task})
        for name, task in named
        for step in load_policy(name, defaults, {task["kind"]})[:2]
    ]


@given(text=JSON_WORDS | VALUES, finish=st.sampled_from(["end", "length"]), data=st.data())
def test_replies(steps, sandbox, text, finish, data):
    step, task = data.draw(st.sampled_from(steps))
    written = {"text": text, "finish": finish, "written_logprob": -1.0}
    replies = [
        each | written | {"model": model, "logprobs": dict.fromkeys(each.get("options", []), -1.0)}
        for model in step["models"]
        for each in ask(step, [task], [])
    ]
    decisions = judge(step, [task], [], replies, Context(sandbox))
    assert decisions and all(decision["reason"] for decision in decisions)
    json.dumps(decisions, ensure_ascii=False, allow_nan=False).encode()
    assert code_in(text) in text


def reads_or_names(path):
    try:
        sheet = read_sheet(path, "text")
    except BureauError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)
        return
    assert len(sheet.places) == len(sheet.rows)
    assert all(len(row) == len(sheet.columns) for row in sheet.rows)
    # What was read can be written, in every format, or is refused before any work is done.
    for suffix in (".csv", ".jsonl", ".xlsx", ".parquet"):
        job = {"command": "filter", "where": "x", "input": str(path)}
        try:
            load_inputs(
                Store(make_job(job | {"output": str(path.with_name(f"out{suffix}"))})), True
            )
        except BureauError:
            continue
        write_sheet(sheet, path.with_name(f"out{suffix}"))


@in_one_folder
@given(CSV_WORDS, st.sampled_from(["utf-8", "utf-16", "cp1252"]), st.sampled_from(["", "text\n"]))
def test_delimited_tables(tmp_path, text, encoding, header):
    (tmp_path / "in.csv").write_bytes((header + text).encode(encoding, errors="replace"))
    reads_or_names(tmp_path / "in.csv")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)
OBJECTS = st.lists(st.fixed_dictionaries({"text": JSON}, optional={"a": JSON}), max_size=3)


@in_one_folder
@given(JSON_WORDS | OBJECTS.map(json.dumps))
@example('[{"text": [{}]}]')
@example('{"text": "a", "b": ' + "[" * 400 + "]" * 400 + "}")
def test_json_tables(tmp_path, text):
    (tmp_path / "in.jsonl").write_text(text, encoding="utf-8")
    reads_or_names(tmp_path / "in.jsonl")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    sheet = Sheet("", ["text", "n", "day"], [["ação", 1.5, date(2026, 1, 2)], ["b", 2.0, None]])
    folder = tmp_path_factory.mktemp("saved")
    for suffix in (".xlsx", ".parquet"):
        write_sheet(sheet, folder / f"in{suffix}")
    return {path.suffix: path.read_bytes() for path in folder.iterdir()}


@in_one_folder
@given(suffix=st.sampled_from([".xlsx", ".parquet"]), data=st.data())
def test_damaged_binary_tables(saved, tmp_path, suffix, data):
    (tmp_path / f"in{suffix}").write_bytes(data.draw(damaged(saved[suffix])))
    reads_or_names(tmp_path / f"in{suffix}")


@in_one_folder
@given(data=st.data())
def test_a_workbook_with_a_damaged_part(saved, tmp_path, data):
    whole = zipfile.ZipFile(BytesIO(saved[".xlsx"]))
    chosen = data.draw(st.sampled_from([n for n in whole.namelist() if "theme" not in n]))
    with zipfile.ZipFile(tmp_path / "in.xlsx", "w") as archive:
        for name in whole.namelist():
            part = whole.read(name)
            archive.writestr(name, data.draw(damaged(part)) if name == chosen else part)
    reads_or_names(tmp_path / "in.xlsx")


@in_one_folder
@given(cell=JSON | VALUES | JSON_WORDS, kind=st.sampled_from([*FIELD_TYPES, "classify", "filter"]))
def test_labels_and_corrections(tmp_path, cell, kind):
    rows = [{"text": f"t{n}", "label": label} for n, label in enumerate([cell, None])]
    (tmp_path / "in.json").write_text(json.dumps(rows))
    (tmp_path / "mended.json").write_text(json.dumps([{"bureau_id": "a", "label": {"f": cell}}]))
    keys = {"classify": {"labels": ["1", "a"]}, "filter": {"where": "x"}}.get(kind)
    job = {"command": kind, **keys} if keys else {"command": "extract", "fields": {"f": kind}}
    job |= {"input": str(tmp_path / "in.json"), "output": str(tmp_path / "out.csv")}
    for labels in ({"gold": "label"}, {"corrections": str(tmp_path / "mended.json")}):
        try:
            load_inputs(store := Store(make_job(job | labels)), True)
            json.dumps(examples_of(store), allow_nan=False)
        except BureauError as error:
            assert str(error).startswith(str(tmp_path)), as_text(cell)


@given(replies=st.lists(st.text(max_size=9), min_size=1, max_size=5), data=st.data())
def test_the_cache_gives_what_was_saved_or_nothing(tmp_path_factory, replies, data):
    root = tmp_path_factory.mktemp("cache")
    with closing(ReplyCache(root, {})) as cache:
        stored = {cache.key({"n": n}): {"text": text} for n, text in enumerate(replies)}
        cache.save(stored)
    [segment] = root.rglob("*.segment")
    lines = segment.read_bytes().splitlines(keepends=True)
    segment.write_bytes(left := data.draw(damaged(b"".join(lines))))
    found = ReplyCache(root, {}).find(stored)
    assert found.items() <= stored.items()
    assert {line[:64].decode() for line in lines if b"\n" + line in b"\n" + left} <= found.keys()


@in_one_folder
@given(data=st.data())
def test_result_files(tmp_path, data):
    write_records(path := tmp_path / "r.jsonl", [{"a": ["ação", 1.5]}, {"b": {"c": None}}])
    path.write_bytes(data.draw(damaged(path.read_bytes()) | st.just(b"[" * 100_000)))
    try:
        assert all(isinstance(record, dict) for record in read_records(path))
    except BureauError as error:
        assert str(error).startswith(f"{path}, line ")


@given(st.text(max_size=20), st.lists(st.tuples(st.integers(0, 20), st.integers(1, 9)), max_size=4))
@example("a\x1b[2J\u202eb\r", [(0, 2), (1, 3)])
def test_marking_evidence_keeps_the_text_and_a_terminal_obeys_none_of_it(text, places):
    spans = [(start, start + length) for start, length in places if start + length <= len(text)]
    parts = marked(text, spans)
    is_marked = [number % 2 == 1 for number, part in enumerate(parts) for _ in part]
    assert "".join(parts) == text
    assert is_marked == [any(a <= at < b for a, b in spans) for at in range(len(text))]
    assert not {"\x1b", "\r", "\x9b", "\u202e"} & {*printable(text)}
