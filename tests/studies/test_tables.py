import csv

import pytest

from bureau.cascade.scoring import score
from bureau.files.records import write_records
from bureau.files.tables import write_table
from bureau.studies.costs import costs
from bureau.studies.policies.tables import table3_row, table4_row
from bureau.studies.statistics import paired, wilson
from bureau.workflow.rules import tabulate_policies
from samples import CODE

ANSWER = {
    "id": "c1",
    "kind": "code",
    "answer": "def dobro(n): return abs(2 * n)",
    "status": "accepted",
}


def reply(key, seconds, **more):
    return {
        "key": key, "seconds": seconds, "tier": "tier1", "load_seconds": 2, "prompt_tokens": 10,
        "written_tokens": 1, "watts": None, "hardware": "cpu", "threads": 2, "peak_mib": 100,
        "model": "m", "read_tokens": 4,
    } | more  # fmt: skip


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_intervals_match_the_published_ones():
    assert [round(end, 3) for end in wilson(29, 30) + wilson(28, 30)] == [
        0.833,
        0.994,
        0.787,
        0.982,
    ]
    assert wilson(0, 5)[0] == 0 and wilson(5, 5)[1] == 1


def test_a_run_loads_once_and_a_repeated_request_costs_once():
    runs = [[reply("a", 1), reply("a", 1), reply("b", 3, load_seconds=4)], [reply("b", 3)], []]
    total = costs(runs, 0.5, ["tier1", "tier2"])
    assert (total["seconds"], total["tokens"]) == (1 + 3 + 3 + 0.5, 22)
    assert (total["calls_tier1"], total["calls_tier2"]) == (2, 0)
    assert (total["energy_joules"], total["energy_source"]) == (180, "estimate (24 W)")


def test_each_model_of_a_step_has_its_own_load():
    total = costs([[reply("a", 1), reply("b", 1, model="other")]], 0, [])
    assert (total["load_seconds"], total["processed_tokens"]) == (4, 10)


def test_a_paired_test_looks_at_the_tasks_that_differ():
    first, second = [True] * 9 + [False] + [True] * 30, [False] * 9 + [True] * 31
    test = paired(first, second)
    # Twice the chance of at most one head in ten throws: 2 * 11 / 1024.
    assert (test["only_first"], test["only_second"], test["p_value"]) == (9, 1, 0.0215)
    assert test["difference"] == 0.2
    assert (test["ci_low"], test["ci_high"]) == pytest.approx((0.0468, 0.3341), abs=1e-3)
    assert paired(second, first)["ci_low"] == -test["ci_high"]
    assert paired(first, first)["p_value"] == 1


def test_energy_is_called_measured_only_if_all_of_it_was():
    measured = [reply("a", 1, watts=10), reply("b", 1, watts=30)]
    total = costs([measured], 0, [])
    assert (total["energy_joules"], total["energy_source"]) == (80, "measured")
    assert "estimate" in costs([[*measured, reply("c", 1)]], 0, [])["energy_source"]


def test_the_audit_catches_what_the_visible_tests_let_through(sandbox):
    [marks] = score([CODE], [ANSWER], {"c1": CODE["gold"]}, sandbox)
    row = table3_row("P", [ANSWER | marks], costs([], 0, []))
    assert (row["correct"], row["audited_correct"], row["total"]) == (1, 0, 1)
    audit = table4_row("P", [ANSWER | marks, ANSWER | marks | {"status": "review"}])
    assert list(audit.values()) == ["P", 1, 0, 1, 2, 1.0]


def test_a_table_that_mixes_machines_says_so_and_no_gold_scores_nothing(tmp_path, capsys):
    answer = ANSWER | {"model": "m", "step": "1-a", "reason": "", "flags": []}
    for policy, threads in (("P1", 2), ("P2", 8)):
        write_records(tmp_path / policy / "answers", [answer])
        write_records(tmp_path / policy / "scores", [])
        total = costs([[reply("a", 1, threads=threads)]], 0, []) | {"models": "m", "timing": "cold"}
        write_records(tmp_path / policy / "costs", [total])
    inputs = [sorted(tmp_path.glob(f"*/{name}")) for name in ("answers", "scores", "costs")]
    tabulate_policies.run(*inputs, tmp_path / "3.csv", tmp_path / "4.csv", tmp_path / "a.csv")
    assert "mixes times from cpu, 2 threads and from cpu, 8 threads" in capsys.readouterr().err
    row = read(tmp_path / "3.csv")[0]
    assert (row["mixed_hardware"], row["total"], row["accuracy"]) == ("1", "0", "")
    assert read(tmp_path / "a.csv")[0]["correct"] == ""


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    write_table(
        tmp_path / "t.csv", [{"a": "=1+1", "b": -2, "c": "007", "d": 'x,"y"\nz', "e": "p\rq"}]
    )
    assert read(tmp_path / "t.csv") == [
        {"a": "'=1+1", "b": "-2", "c": "007", "d": 'x,"y"\nz', "e": "p\rq"}
    ]
