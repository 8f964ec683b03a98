"""The ledger, and what is decided from it, on scripted answers."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.files.errors import BureauError
from bureau.files.sheets.sheet import Sheet
from bureau.jobs.audit import Audit
from bureau.jobs.batches import batch_sheet, read_batch, read_typed
from bureau.jobs.counts import count_labels
from bureau.jobs.holdout import record_test
from bureau.jobs.intake import take_in
from bureau.jobs.job import Job
from bureau.jobs.ledger import Ledger, append_events, read_events
from bureau.jobs.promise import advice, promise_lines
from bureau.jobs.results import Results
from bureau.jobs.rounds import begin, hand_out, next_batch
from bureau.jobs.slips import slip_warnings
from bureau.jobs.verdicts import settle

JOB = Job("classify", "in.csv", "out.csv", target=0.9, labels={"a": "", "b": ""})
IDS = [f"t{number}" for number in range(1000)]


def results_with(ledger, job=JOB, ids=IDS, held_out=None, answer=lambda _: "a"):
    """A job that is sure of every row."""
    fitted = ledger.fitting()
    roles = dict.fromkeys(fitted, "corrected") | dict.fromkeys(held_out or (), "certifies")
    rows = [{"id": each, "role": roles.get(each, "")} for each in ids]
    sure = {"confidence": 0.999, "eligible": True, "status": "accepted", "reason": ""}
    answers = {i: sure | {"answer": answer(i), "model": "", "evidence": {}} for i in ids}
    labels = fitted | (held_out or {})
    tuning = {"scale": [1, 0], "learned": "answers", "is_whole": True, "in_rounds": not held_out}
    tuning |= {"fit_key": ledger.fit_key(), "certifying": len(held_out or ()), "corrected": 0}
    tuning |= {"file": "file", "order": "order", "added": 0, "shared": {"options": ["a", "b"]}}
    tuning["shared"]["conventions"] = []
    known = {n: labels[each] for n, each in enumerate(ids) if each in labels}
    return Results(job, tuning, rows, answers, known)


def begun(job=JOB, **keys):
    ledger = Ledger([], "file")
    begin(results_with(ledger, job), ledger)
    ledger.add({"event": "close", "risk": 0})
    return results_with(ledger, job, **keys), ledger


def answer_batch(results, ledger, truth, size=50):
    hand_out(batch := next_batch(results, ledger, size), ledger)
    ledger.add(*(ledger.label_event(each, 0, each, truth(each)) for each in batch.ids))
    return batch


def statuses(results, ledger):
    return Counter(each["status"] for each in settle(results, ledger, {})[1])


@given(st.lists(st.text(), min_size=1, max_size=3), st.integers(1, 400))
def test_a_line_that_was_cut_loses_no_other(tmp_path_factory, labels, cut):
    path = tmp_path_factory.getbasetemp() / "ledger"
    path.unlink(missing_ok=True)
    append_events(path, events := [{"event": "label", "label": each} for each in labels])
    path.write_bytes(kept := path.read_bytes()[:-cut])
    append_events(path, [{"event": "pass"}])
    assert read_events(path) == [*events[: kept.count(b"\n")], {"event": "pass"}]


@pytest.mark.parametrize(("line", "cause"), [("{", "damaged"), ('{"format": 2}', "format 2")])
def test_a_line_that_cannot_be_read_is_named(tmp_path, line, cause):
    (tmp_path / "ledger").write_text(line + "\n")
    with pytest.raises(BureauError, match=f"line 1: {cause}"):
        read_events(tmp_path / "ledger")


def test_an_audit_promises_and_its_rows_never_train():
    results, ledger = begun()
    assert statuses(results, ledger) == {"review": 1000}
    while answer_batch(results, ledger, lambda _: "a").ids:
        assert not ledger.fitting()
    assert {each["role"] for each in ledger.events if "role" in each} == {"certifies"}
    assert 29 < (count := len(ledger.labels)) < 80
    assert statuses(results, ledger) == {"accepted": 1000 - count, "given": count}
    # The file may be sorted anew, but no answer or target may change.
    assert statuses(results_with(ledger, ids=IDS[::-1]), ledger)["accepted"] == 1000 - count
    other = results_with(ledger, answer=lambda each: "b" if each == "t7" else "a")
    lower = results_with(ledger, replace(JOB, target=0.8))
    assert not statuses(other, ledger)["accepted"] and not statuses(lower, ledger)["accepted"]
    assert next_batch(other, ledger, 1).needs_refit and not ledger.failures


@pytest.mark.parametrize("hard", ["b", None], ids=["wrong", "skipped"])
def test_a_failed_audit_trains_and_leaves_less_risk(hard):
    results, ledger = begun()
    while answer_batch(results, ledger, lambda i: hard if int(i[1:]) % 3 else "a").drawn == "audit":
        assert not statuses(results, ledger)["accepted"]
    assert ledger.risk_left() == pytest.approx(0.02) and ledger.fitting()


def test_a_drawn_row_with_no_label_counts_against_the_promise():
    results, ledger = begun()
    hand_out(batch := next_batch(results, ledger, 100), ledger)
    ledger.add(*(ledger.label_event(each, 0, each, "a") for each in batch.ids[1::2]))
    [finding] = Audit(results, ledger).findings()
    assert finding["errors"] == len(batch.ids[1::2]) and not finding["passed"]
    assert next_batch(results, ledger, 2).ids == batch.ids[0:3:2]


def test_a_recall_is_not_promised_while_rows_with_the_label_are_missed():
    def truth(identifier):
        return "b" if int(identifier[1:]) < 200 else "a"

    job = replace(JOB, target=0, recall={"b": 0.9})
    for known, is_promised in ((200, True), (100, False)):
        _, ledger = begun(job)
        ledger.add(*(ledger.label_event(each, 0, each, "b") for each in IDS[:known]))
        results = results_with(ledger, job)
        while answer_batch(results, ledger, truth).drawn == "audit":
            pass
        acceptance = settle(results, ledger, {})[0]
        line = promise_lines(job, results.tuning, acceptance)[0]
        assert ("at most 10% of the rows that truly have 'b'" in line) == is_promised


def test_each_new_try_with_held_out_rows_gets_less_risk_and_the_same_try_none():
    ledger, risks = Ledger([], "file"), []
    for count, every in ((100, 5), (100, 5), (150, 5), (200, 1000), (200, 1000)):
        held_out = {each: "a" if int(each[1:]) % every else "b" for each in IDS[:count]}
        results = results_with(ledger, held_out=held_out)
        acceptance = settle(results, ledger, {})[0]
        risks.append(acceptance["risk"])
        said = advice(results, ledger, acceptance)
        assert ("`bureau label out.csv`" in "".join(said)) == (every == 5)
        record_test(results, acceptance, ledger)
    assert risks == pytest.approx([0.04, 0.04, 0.008, 0.0016, 0.0016])
    assert acceptance["basis"] == "certified" and len(ledger.events) == 3


def test_a_row_that_fitted_in_a_failed_test_never_certifies():
    job = replace(JOB, gold=["label"])

    def intake(count, events):
        rows = [[f"text {n}", "ab"[n % 2] if n < count else ""] for n in range(900)]
        sheet = Sheet("in", ["text", "label"], rows, places=[""] * 900)
        return take_in(job, True, None, sheet, events)

    def with_role(found, role):
        return {number for number, row in enumerate(found.rows) if row["role"] == role}

    first = intake(400, [])
    failure = {
        "event": "test",
        "passed": False,
        "risk": 0.04,
        "fitted": [*with_role(first, "fits")],
    }
    failure |= {key: first.brief[key] for key in ("file", "order")}
    fitted = with_role(first, "fits")
    assert fitted & with_role(intake(800, []), "certifies")
    assert not fitted & with_role(intake(800, [failure]), "certifies")


def test_labels_for_another_question_are_refused():
    _, ledger = begun()
    ledger.add(ledger.label_event("t1", 1, "text", "b"))
    for job in (replace(JOB, question="Why?"), replace(JOB, labels={"a": "", "c": ""})):
        with pytest.raises(BureauError, match="holds your labels for"):
            take_in(job, True, None, Sheet("in", ["text"], [["text"]]), ledger.events)


def test_counts_are_corrected_by_the_sample():
    held_out = {each: "a" if int(each[1:]) % 5 else "b" for each in IDS[:200]}
    results = results_with(ledger := Ledger([], "file"), held_out=held_out)
    a, b = count_labels(results, ledger, settle(results, ledger, {})[1], [])
    assert (a["answered"], a["estimate"], a["precision"], a["recall"]) == (960, 800, 0.8, 1)
    assert b["answered"] == 40 and 150 < b["ci_low"] < b["estimate"] == 200 < b["ci_high"] < 260


def test_slips_are_queried():
    labels = ["cobrança"] * 40 + ["cobranca", "entrega", "tier1", "tier2"] + ["entregas"] * 20
    [warning] = slip_warnings(labels, ())
    assert (
        "'cobranca' (1) beside 'cobrança' (40); 'entrega' (1)" in warning and "tier" not in warning
    )
    options = ["cobrança", "top_up_failed"]
    typed = [
        read_typed(JOB, [each], options, []) for each in ("COBRANCA", "top up failed", "other")
    ]
    assert typed == options == ["cobrança", "top_up_failed", "other"]
    with pytest.raises(BureauError, match="a slip for 'other'"):
        read_typed(JOB, ["othre r"], options, [])
    assert read_typed(JOB, ["+others"], options, []) == "others"


def test_a_batch_is_read_back_however_it_was_sorted_or_cut():
    results, ledger = begun()
    sheet = Sheet("in", ["text", "label"], [[each, "old"] for each in IDS], places=IDS)
    hand_out(batch := next_batch(results, ledger, 6), ledger)
    filled = batch_sheet(results, sheet, ids := batch.ids, ["a", "b"])
    assert filled.columns == ["text", "label", "bureau_label", "bureau_id"]
    for row, label in zip(filled.rows, ["A", "", "", "?", "b", ""], strict=True):
        row[2] = label
    filled.rows[0][3] = "1E+19"
    filled.rows = [filled.rows[n] for n in (4, 1, 3, 0, 5)]
    found = read_batch(results, ledger, sheet, filled, ["a", "b"])
    assert found == dict(zip(ids, ["a", None, None, None, "b"], strict=False))


def test_skipping_rows_never_helps_an_audit():
    results, ledger = begun()
    hand_out(batch := next_batch(results, ledger, 20), ledger)
    ledger.add(*(ledger.label_event(each, 0, each, "a") for each in batch.ids))
    [before] = Audit(results, ledger).findings()
    ledger.add(*(ledger.label_event(i, 0, i, None) for i in IDS[:300] if i not in batch.ids))
    [after] = Audit(results, ledger).findings()
    assert after["shown"] <= before["shown"] and not after["passed"]


def test_a_question_may_change_until_it_has_a_label():
    _, ledger = begun(replace(JOB, question="Why?"))
    begin(results_with(ledger), later := Ledger(ledger.events, "other"))
    later.add(later.label_event("t1", 1, "text", "b"))
    assert take_in(JOB, True, None, Sheet("in", ["text"], [["text"]]), later.events).tasks


def test_held_out_rows_certify_until_rounds_are_needed():
    held_out, ledger = dict.fromkeys(IDS[:100], "a"), Ledger([], "file")
    begin(results := results_with(ledger, held_out=held_out), ledger)
    assert not ledger.is_in_rounds()
    record_test(results, settle(results, ledger, {})[0], ledger)
    assert not next_batch(results, ledger, 9).ids and not ledger.is_in_rounds()
    results.tuning["added"] = 5
    assert next_batch(results, ledger, 9).needs_refit and ledger.is_in_rounds()


def test_the_ledgers_label_stands_with_a_warning_and_an_added_one_is_known():
    job, (_, ledger) = replace(JOB, gold=["label"]), begun()
    ledger.add(ledger.label_event(job.answer_type.task("one")["id"], 1, "one", "c"))
    sheet = Sheet("in", ["text", "label"], [["one", "a"], ["two", "C"]], places=["", ""])
    found = take_in(job, True, None, sheet, ledger.events)
    assert [each["gold"] for each in found.given] == ["c", "c"]
    assert "The first is row 1" in found.brief["warnings"][0]


def test_a_batch_never_comes_filled():
    results = results_with(Ledger([], "file"), replace(JOB, gold=["label"]))
    sheet = Sheet("in", ["text", "label"], [[each, "a"] for each in IDS], places=IDS)
    assert batch_sheet(results, sheet, ["t3"], []).rows == [["t3", None, "t3"]]
