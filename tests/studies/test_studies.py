"""The sections study's tasks and tables, and MBPP's problems."""

import json
import re
import threading
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.files.errors import BureauError
from bureau.files.shipped import ROOT
from bureau.files.text import read_yaml
from bureau.studies.outcomes import COST_COLUMNS, Outcome
from bureau.studies.sections import mbpp
from bureau.studies.sections import tables as sections
from bureau.studies.sections.elements import ELEMENTS, WHOLE_BUREAU, variants
from bureau.studies.sections.positions import position_rows
from bureau.studies.sections.transactions import plain_tasks, sentence_tasks
from samples import PROBLEM, as_lines

PHRASES = read_yaml(ROOT / "data/sentences.yaml")


def phrases_of(split):
    fields = (PHRASES[split][name] for name in ("category", "region"))
    return [(value, each) for field in fields for value, its in field.items() for each in its]


@given(st.integers(0, 10**6), st.sampled_from(["dev", "test"]), st.booleans())
def test_a_task_has_the_studys_shape_and_its_gold_is_right(seed, split, in_sentences):
    [task] = (
        sentence_tasks(split, seed, 1, PHRASES[split])
        if in_sentences
        else plain_tasks(split, seed, 1)
    )
    wanted = {condition.split(" is ")[1] for condition in task["conditions"]}
    met = {}
    for identifier, text in task["records"].items():
        if in_sentences:
            shown = {value for value, phrase in phrases_of(split) if phrase.lower() in text.lower()}
            assert not any(value.lower() in text.lower() for value in shown)
        else:
            shown = set(re.findall(r": (\w+)", text))
        assert len(shown) == 2
        met[identifier] = len(shown & wanted)
    counts = Counter(met.values())
    assert len(met) == 18 and 2 <= counts[2] <= 5 and 2 <= counts[1] <= 4
    assert task["gold"] == [identifier for identifier, count in met.items() if count == 2]


def test_the_seed_and_the_split_decide_the_tasks():
    def records(*arguments):
        return [task["records"] for task in plain_tasks(*arguments)]

    assert records("test", 0, 5)[:2] == records("test", 0, 2)
    assert records("test", 1, 1) != records("test", 0, 1) != records("dev", 0, 1)
    assert not {*phrases_of("dev")} & {*phrases_of("test")}


def outcome(marks, answer=()):
    answers = [
        {"id": n, "audited_correct": mark == "1", "status": "accepted", "answer": answer}
        for n, mark in enumerate(marks)
    ]
    costs = dict.fromkeys([*COST_COLUMNS, "hardware", "mixed_hardware", "timing", "models"], 2)
    return Outcome(answers, costs)


OUTCOMES = {
    "whole+a": outcome("0000"),
    "whole+b": outcome("1000"),
    "whole+swarm": outcome("0000"),
    "blocks+a": outcome("1100"),
    "blocks+b": outcome("0010"),
    "blocks+swarm": outcome("1101"),
    "elements-12": outcome("1111"),
}


def test_the_oracle_is_right_where_any_member_is_and_pays_for_all():
    rows = {(row["model"], row["method"]): row for row in sections.method_rows(OUTCOMES)}
    assert len(rows) == 8
    assert (rows["oracle", "blocks"]["exact"], rows["oracle", "blocks"]["seconds"]) == (3, 4)


def test_emergence_is_larger_in_the_unfair_comparison_which_says_so():
    found = {
        (row["comparison"].split(":")[0], row["measure"]): row["exact"]
        for row in sections.swarm_rows(OUTCOMES)
        if row["swarm_method"] == "blocks"
    }
    assert list(found.values()) == [3, 2, 3, 1, 3, 1, 1, 2]
    assert (found["same pipeline", "emergence"], found["unfair", "emergence"]) == (1, 2)


def test_methods_are_paired_within_a_model_and_the_swarm_with_its_best_member():
    pairs = {
        (row["first"], row["second"]): row["difference"] for row in sections.pair_rows(OUTCOMES)
    }
    assert (pairs["blocks+a", "whole+a"], pairs["blocks+swarm", "blocks+a"]) == (0.5, 0.25)
    assert ("blocks+a", "whole+b") not in pairs


def test_rates_by_position():
    tasks = {0: {"records": list(range(1, 19))}}
    rows = position_rows({"whole+a": outcome("0", [1, 3])}, tasks, {0: [1, 2, 18]})
    keys = ("recall", "yes_rate", "false_positive_rate")
    found = {row["position"]: [row[key] for key in keys] for row in rows}
    assert (found["start"], found["end"]) == ([0.5, 0.3333, 0.25], [0, 0, 0])
    assert (found["1"], found["3"]) == ([1, 1, None], [None, 1, 1])


def test_an_element_that_is_switched_off_is_in_no_variant():
    found = variants(dict.fromkeys(ELEMENTS, True) | {"chief": False})
    assert len(found) == 12 and len(found[WHOLE_BUREAU]) == 6
    assert not any("chief" in kept for kept in found.values())


def test_mbpp_shows_the_first_assert_and_never_the_solution(tmp_path):
    path = tmp_path / "mbpp.jsonl"
    path.write_text(as_lines(PROBLEM | {"task_id": 12}, PROBLEM | {"task_id": 3}, PROBLEM))
    [task] = mbpp.read_mbpp(path, "test", 1)
    assert (task["id"], task["function"]) == ("mbpp-11", "double")
    assert [task["tests"], task["gold"]] == [PROBLEM["test_list"][:1], PROBLEM["test_list"][1:]]
    assert "helper" not in json.dumps(task)
    with pytest.raises(BureauError, match="has 2 test problems"):
        mbpp.read_mbpp(path, "test", 3)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("<html>", "not a problem in JSON"),
        (json.dumps({"task_id": 12}), "the key 'test_list' is missing"),
        (json.dumps(PROBLEM | {"test_list": ["assert 1"] * 3}), "not a problem in JSON"),
        (json.dumps(PROBLEM | {"test_list": [""] * 3}), "not a problem in JSON"),
        (json.dumps(PROBLEM), "duplicate task_id: 11"),
    ],
)
def test_a_bad_line_of_mbpp_is_named(tmp_path, line, cause):
    (tmp_path / "mbpp.jsonl").write_text(as_lines(PROBLEM) + line)
    with pytest.raises(BureauError, match=f"mbpp.jsonl: line 2: {cause}"):
        mbpp.read_mbpp(tmp_path / "mbpp.jsonl", "test", 1)


def test_mbpp_is_downloaded_once_and_a_bad_download_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("BUREAU_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "good").write_text(as_lines(PROBLEM))
    (tmp_path / "page").write_text("<html>")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        path = mbpp.download(f"{address}/good")
        for name, message in (("missing", "set mbpp.source"), ("page", "line 1: not a problem")):
            with pytest.raises(BureauError, match=message):
                mbpp.download(f"{address}/{name}")
        server.shutdown()
    assert mbpp.download(f"{address}/good") == path and list(path.parent.iterdir()) == [path]
