import json
import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.cascade.kinds.tasks import read_tasks
from bureau.cascade.values.fields import occurs_in
from bureau.cascade.values.spans import spans_in
from bureau.files.errors import BureauError
from bureau.files.shipped import ROOT
from bureau.files.text import read_text
from samples import CODE, EXTRACT, FILTER, TRIAGE, as_lines, write_tasks

CLEAN = as_lines(TRIAGE, EXTRACT, CODE, FILTER)
SPLITS = {
    "dev": (12, 10, 8),
    "test": (12, 10, 8),
    "extended": (48, 40, 32),
    "dev_extended": (84, 40, 24),
}


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        CLEAN.replace("\n", "\r").rstrip().encode(),
        CLEAN.replace('"kind"', '"Kind"').replace('"triage"', '"TRIAGE"').encode(),
        CLEAN.replace("R$ ", "R$\u00a0").encode(),
        unicodedata.normalize("NFD", CLEAN).encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    (tmp_path / "saved").write_bytes(saved)
    clean = write_tasks(tmp_path / "clean", TRIAGE, EXTRACT, CODE, FILTER)
    assert read_tasks(tmp_path / "saved").tasks == read_tasks(clean).tasks


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "a",', "not JSON at column"),
        ("[1]", "not a JSON object"),
        ('{"id": "a", "id": "b"}', "duplicate key: 'id'"),
        ('{"id": "\\ud800"}', "half of a character"),
        ("[" * 100_000, "too deep"),
        (TRIAGE | {"text": "x" * 1_000_001}, "longer than the limit"),
        (CODE, "also on line 1"),
        (TRIAGE | {"kind": "triagem"}, "did you mean 'triage'"),
        (TRIAGE | {"text": " "}, "'text' must be text"),
        (TRIAGE | {"options": ["A"]}, "2 to 26"),
        (TRIAGE | {"options": ["a", "A"]}, "same option twice"),
        (TRIAGE | {"gold": "RH"}, "not among the options"),
        (EXTRACT | {"fields": {"a": "moeda"}}, "field 'a' has the type 'moeda'"),
        (EXTRACT | {"gold": {"totl": 1}}, "did you mean 'total'"),
        (EXTRACT | {"gold": {"total": "muito"}}, "cannot be read as money"),
        (CODE | {"function": "a b"}, "not a Python name"),
        (CODE | {"tests": ["assert ("]}, "test 1, is not Python"),
        (CODE | {"tests": ["assert dobro(1); return"]}, "test 1, is not Python"),
        (CODE | {"tests": ["dobro(1) == 2"]}, "asserts nothing"),
        (FILTER | {"conditions": []}, "'conditions' must be a list of 1 to 32"),
        (FILTER | {"fields": {"size": ["a", "A"]}}, "'size' has 'A' twice"),
        (FILTER | {"records": {"a, b": "x"}}, "has the ID 'a, b'"),
        (FILTER | {"records": {"None": "x"}}, "has the ID 'None'"),
        (FILTER | {"records": {"r1": "x", "R1": "y"}}, "has 'R1' twice"),
        (FILTER | {"records": ["x"] * 1001}, "1 to 1,000 texts"),
        (FILTER | {"gold": ["R13"]}, "not a record's ID"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    path = tmp_path / "tasks.jsonl"
    path.write_text(as_lines(CODE) + "\n" + (line if isinstance(line, str) else json.dumps(line)))
    with pytest.raises(BureauError, match=f"tasks.jsonl, line 3: .*{cause}"):
        read_tasks(path)


@pytest.mark.parametrize("ending", ["\r", "\r\n", "\r\r\n"])
def test_empty_lines_survive_any_line_ending(tmp_path, ending):
    (tmp_path / "prompt").write_bytes(f"a{ending}{ending}b".encode())
    assert read_text(tmp_path / "prompt") == "a\n\nb"


def test_an_encoding_other_than_utf_8_is_named(tmp_path):
    for encoding, is_named in (("utf-8-sig", False), ("cp1252", True)):
        (tmp_path / "tasks").write_bytes(CLEAN.encode(encoding))
        assert bool(read_tasks(tmp_path / "tasks").encoding) is is_named


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)
    ),
    max_leaves=5,
)


@given(task=st.sampled_from([TRIAGE, EXTRACT, CODE, FILTER]), value=JSON, data=st.data())
def test_any_value_in_any_key_is_read_or_named(tmp_path_factory, task, value, data):
    key = data.draw(st.sampled_from(sorted(task)))
    path = write_tasks(tmp_path_factory.getbasetemp() / "any.jsonl", task | {key: value})
    try:
        assert "gold" not in read_tasks(path).tasks[0]
    except BureauError as error:
        assert "any.jsonl, line 1: " in str(error)


def test_gold_is_optional_and_an_unused_key_is_reported(tmp_path):
    task = {key: value for key, value in TRIAGE.items() if key != "gold"} | {"glod": "VENDAS"}
    found = read_tasks(write_tasks(tmp_path / "tasks", task))
    assert (found.gold, found.unused_keys) == ({}, {"glod": 1})


def test_records_may_be_a_list_of_any_texts_and_nothing_may_match(tmp_path):
    task = FILTER | {"records": ["a\nR2: b", 7], "gold": []}
    found = read_tasks(write_tasks(tmp_path / "tasks", task))
    assert (found.tasks[0]["records"], found.gold) == ({"1": "a R2: b", "2": "7"}, {"f1": []})


def test_our_sets_share_no_task():
    texts = [t["text"] for split in SPLITS for t in read_tasks(ROOT / f"data/{split}.jsonl").tasks]
    assert len(set(texts)) == 328


def can_be_read(text, kind, value):
    """As the study's check reads it, or as a span, such as "R$ 2,5 mil"."""
    amounts = [float(v) for span in spans_in(text, "money") for v in span.readings.values()]
    return occurs_in(text, kind, value) or value in amounts


@pytest.mark.parametrize(("split", "sizes"), SPLITS.items())
def test_our_sets_can_be_answered(split, sizes, sandbox):
    found = read_tasks(ROOT / f"data/{split}.jsonl")
    kinds = Counter(task["kind"] for task in found.tasks)
    assert kinds == dict(zip(("triage", "extract", "code"), sizes, strict=True))
    solutions = (ROOT / "data/solutions.py").read_text(encoding="utf-8")
    positions = Counter()
    for task in found.tasks:
        gold = found.gold[task["id"]]
        if task["kind"] == "triage":
            positions[task["options"].index(gold)] += 1
        elif task["kind"] == "extract":
            assert all(can_be_read(task["text"], task["fields"][n], v) for n, v in gold.items())
        else:
            assert len(task["tests"]) == len(gold) == 4 and not {*task["tests"]} & {*gold}
            [result] = sandbox.run_tests(
                solutions, task["function"], ["\n".join(task["tests"] + gold)]
            )
            assert result["passed"], (task["id"], result)
    assert max(positions.values()) <= 0.4 * kinds["triage"]
