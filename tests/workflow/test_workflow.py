"""The whole workflow, through Snakemake, on the real 135M model."""

import os
import shutil
import signal
import time

import pytest

from bureau.files.records import read_records
from folders import Folder
from samples import CODE, EXTRACT, SECOND, TASKS, TRIAGE

pytestmark = pytest.mark.slow

POLICIES = ["P1", "P2", "P3", "P4", "P5a", "P5b", "fast", "best"]


def test_the_tables_have_the_fixed_columns_and_agree(studied):
    table3, table4, answers = map(studied.table, ("table3", "table4", "answers"))
    assert ",".join(table3).startswith(
        "policy,correct,total,accuracy,ci_low,ci_high,seconds,tokens,audited_correct,"
    )
    assert ",".join(table4).startswith(
        "policy,tasks_accepted,tasks_passed,cases_passed,cases_total,false_acceptance,"
    )
    assert ",".join(answers).startswith("policy,id,kind,answer,status,model,correct,")
    assert list(table3.policy) == list(table4.policy) == POLICIES
    assert list(answers.id) == ["t1", "'=t2", "x1", "c1"] * 8
    assert list(table3.correct) == list(answers.groupby("policy", sort=False).correct.sum())
    assert (table3[["correct", "seconds", "tokens", "peak_mib"]] > 0).all(axis=None)
    assert list(table3.fit_seconds > 0) == [False] * 3 + [True] * 3 + [False] * 2
    assert table3.models.str.contains("smollm2-135m").all() and table4.models.equals(table3.models)
    assert set(answers.status) == {"accepted", "review"}


def test_every_decision_has_its_checks_values_and_reason(studied):
    decisions = studied.records("decisions")
    assert len(decisions) > len(TASKS) * len(POLICIES)
    for decision in decisions:
        assert decision["reason"] and decision["checks"]
        assert all(check["values"] and check["reason"] for check in decision["checks"])


def test_a_second_run_does_nothing(studied):
    files = [studied.results / name for name in ("table3.csv", "report.html")]
    before = [path.stat().st_mtime_ns for path in files]
    studied.run()
    assert [path.stat().st_mtime_ns for path in files] == before


def test_a_warm_run_loads_no_model_and_reports_the_same_cost(studied, again):
    shutil.rmtree(again.results)
    assert "tokens/s" not in again.run("policies=[P5b]", cores=4)
    assert again.cached() == studied.cached()
    same = ["correct", "tokens", "inference_seconds", "load_seconds", "peak_mib"]
    assert list(again.table("table3")[same].iloc[-1]) == list(studied.table("table3")[same].iloc[5])


def test_the_policies_are_paired_and_plotted(again):
    again.targets = ("table3_pairs", "table3")
    again.run()
    pairs, correct = (
        again.table("table3_pairs"),
        again.table("table3").set_index("policy").audited_correct,
    )
    assert len(pairs) == 28 and (again.results / "table3.png").stat().st_size > 5000
    gaps = [
        correct[first] - correct[second]
        for first, second in zip(pairs["first"], pairs["second"], strict=True)
    ]
    assert list(pairs.only_first - pairs.only_second) == gaps


def test_gold_changes_no_answer_and_no_escalation(studied, again):
    wrong = ["VENDAS", "VENDAS", {"total": 1}, ["assert dobro(1) == 3"]]
    again.write(*(task | {"gold": gold} for task, gold in zip(TASKS, wrong, strict=True)))
    again.run("policies=[P5b]")
    assert again.story() == studied.story() and again.cached() == studied.cached()
    assert (
        again.table("table3").audited_correct[0] < studied.table("table3").audited_correct.iloc[5]
    )


def test_an_edit_computes_that_task_alone_and_equals_a_fresh_run(studied, again, tmp_path):
    edited = [TRIAGE, SECOND, EXTRACT | {"text": EXTRACT["text"] + " Pago no Pix."}, CODE]
    again.write(*edited)
    os.utime(again.path / "minhas tarefas.jsonl", (0, 0))  # As when restored from a backup.
    again.run("policies=[P5b]")
    replies = read_records(*again.results.glob("policies/P5b/*/*/replies.jsonl"))
    assert {reply["id"] for reply in replies if not reply["cached"]} == {"x1"}
    fresh = Folder(tmp_path / "fresh").write(*edited)
    fresh.run("policies=[P5b]", "shards=2", cores=4)
    assert again.story() == fresh.story()


def test_the_cold_mode_computes_every_reply_and_keeps_none(tmp_path):
    folder = Folder(tmp_path).write(TRIAGE)
    folder.run("policies=[P1,P2]", "cold=true")
    assert [reply["cached"] for reply in folder.records("replies")] == [False, False]
    assert set(folder.table("table3").timing) == {"cold"} and not folder.cached()


def test_bad_input_is_one_message_before_any_model(tmp_path):
    folder = Folder(tmp_path).write(TRIAGE, EXTRACT | {"fields": []})
    assert (
        folder.run(fails=True).splitlines()[-1].startswith("bureau: minhas tarefas.jsonl, line 2: ")
    )
    assert "bureau: --config: 'polices' is not a known key" in folder.run(
        "polices=[P1]", fails=True
    )
    assert not folder.results.exists()


def test_a_model_that_cannot_be_loaded_stops_the_run_before_any_reply(tmp_path):
    folder = Folder(tmp_path).write(TRIAGE)
    (tmp_path / "m.gguf").write_text("not a model")
    output = folder.run("models={mine: {path: m.gguf}}", "tiers={tier2: mine}", fails=True)
    assert "bureau: model mine: " in output.rpartition("Exiting because")[2]
    assert not folder.cached()


def test_a_second_run_stops_and_a_killed_one_is_taken_up(studied, tmp_path):
    folder = Folder(tmp_path).write(*TASKS)
    with folder.start("policies=[P5b]", start_new_session=True) as running:
        while not folder.cached() and running.poll() is None:
            time.sleep(0.05)
        os.killpg(running.pid, signal.SIGSTOP)
        try:
            assert "another run is writing here" in folder.run("policies=[P5b]", fails=True)
        finally:
            os.killpg(running.pid, signal.SIGKILL)
    folder.run("policies=[P5b]")
    assert folder.story() == studied.story()
