"""What people do to a job and its file never leaves a false promise, or destroys a true one."""

import random

import pytest

from bureau.files.sheets.formats import read_sheet, write_sheet
from bureau.jobs.labels.importers.files import forget
from bureau.jobs.labels.importers.sample import draw
from bureau.jobs.output.counts import count_labels, missed_labels
from tickets import load, save
from workspace import Workspace, made_rows


def with_gold(path, count=1000, wrong=0.0, labelled=300, seed=0, **keys):
    return Workspace(path, made_rows(count, wrong, labelled, seed=seed), gold="label", **keys).run()


def audited(path, count=640, wrong=0.0, seed=0, **keys):
    return Workspace(path, made_rows(count, wrong, seed=seed), **keys).run().label_until_done()


def is_promised(space):
    """Every place that speaks of the promise must agree."""
    said = {space.promise["promised"], "Promised:" in space.said, bool(space.statuses["accepted"])}
    assert len(said) == 1 and space.promise["accepted"] == space.statuses["accepted"]
    return said.pop()


def held_out(space):
    return space.results.with_role("certifies")


def test_an_audit_promises_and_survives_sorting_and_another_fit(tmp_path):
    space = audited(tmp_path)
    assert is_promised(space) and 22 < space.statuses["given"] < 80 and not space.statuses["review"]
    before = space.statuses
    space.rows.reverse()
    for row in space.rows:
        row["said"], row["confidence"] = "a", 0.5
    assert space.run().statuses == before
    assert [each["answer"] for each in space.verdicts] == [row["truth"] for row in space.rows]


@pytest.mark.parametrize("changes", [{}, {"text": ["text", "title"]}], ids=["rerun", "second text"])
def test_a_gold_column_promises_nothing_once_rows_of_a_new_kind_are_added(tmp_path, changes):
    space = with_gold(tmp_path)
    assert is_promised(space)
    space.rows += made_rows(150, wrong=1, kind="new")
    assert not is_promised(space.run(**changes))


@pytest.mark.parametrize("start", [with_gold, audited])
def test_added_rows_are_not_covered_and_the_promise_stays_for_the_others(tmp_path, start):
    before = (space := start(tmp_path)).with_status("accepted")
    space.rows += [*made_rows(30, seed=1), space.rows[before[0]]]
    assert space.run().with_status("accepted") == before and "does not cover 30" in space.said


def test_many_added_rows_get_a_new_audit(tmp_path):
    space = audited(tmp_path)
    space.rows += made_rows(600, seed=1)
    assert space.run().label_until_done().statuses["accepted"] > 1100


def test_a_column_that_was_labelled_before_a_new_kind_begins_is_no_sample(tmp_path):
    rows = made_rows(1350, labelled=400) + made_rows(150, wrong=1, kind="new")
    for row in rows:  # Only the words tell the two kinds apart.
        row["text"] = row["text"].ljust(40, ".")
    space = Workspace(tmp_path, rows, gold="label").run()
    assert not is_promised(space) and "not a random sample" in space.said and not space.store.audits


def test_a_column_of_the_most_confident_rows_is_no_sample(tmp_path):
    rows = sorted(made_rows(1000), key=lambda row: -row["confidence"])
    rows = [row | {"label": row["truth"] if n < 300 else ""} for n, row in enumerate(rows)]
    assert not is_promised(Workspace(tmp_path, rows, gold="label").run())


def test_correcting_test_rows_recomputes_the_test(tmp_path):
    space = with_gold(tmp_path, labels=[])
    space.run(corrections=space.corrections(dict.fromkeys(held_out(space)[:49], "c")))
    assert not is_promised(space) and "the test failed" in space.said and "49 wrong" in space.said
    forget(space.store, space.keys["corrections"])
    assert is_promised(space.run(corrections="")) and not space.promise["failed_tries"]


@pytest.mark.parametrize("start", [with_gold, audited])
def test_more_known_errors_than_the_bound_withdraw_the_promise(tmp_path, start):
    space = start(tmp_path)
    wrong = {n: "ab".replace(space.rows[n]["said"], "") for n in space.with_status("accepted")[:70]}
    assert not is_promised(space.run(corrections=space.corrections(wrong)))
    assert "withdrawn" in space.said and space.promise["failed_tries"] == 1


@pytest.mark.parametrize("is_before", [False, True])
def test_confirming_the_confident_rows_gives_no_false_promise_for_the_others(tmp_path, is_before):
    """The file is 96% right, and every error is in its least confident quarter."""
    rows = made_rows(1500, labelled=900)
    for row in rows:
        if row["confidence"] < 0.9904:
            row["said"] = "ab".replace(row["truth"], "")
    space = Workspace(tmp_path, rows, gold="label", target=0 if is_before else 0.9).run()
    assert is_before or space.statuses["accepted"] == 600
    confident = [n for n in range(900, 1500) if rows[n]["confidence"] > 0.9925]
    space.run(corrections=space.corrections(space.truths(confident)), target=0.9)
    marks = [rows[n]["said"] == rows[n]["truth"] for n in space.with_status("accepted")]
    assert sum(marks) >= 0.9 * len(marks)


@pytest.mark.parametrize("start", [with_gold, audited])
@pytest.mark.parametrize("seed", range(4))
def test_fifteen_right_corrections_leave_the_promise(tmp_path, start, seed):
    space = start(tmp_path, wrong=0.01, seed=seed)
    assert is_promised(space)
    rows = random.Random(seed).sample(space.with_status("accepted"), 15)
    assert is_promised(space.run(corrections=space.corrections(space.truths(rows))))
    assert {*rows} <= {*space.with_status("given")}


def test_deleting_a_row_after_a_failed_test_accepts_nothing(tmp_path):
    space = with_gold(tmp_path, wrong=0.2)
    del space.rows[-1]
    assert space.run().statuses == {"given": 300, "review": 699}
    assert space.promise["failed_tries"] == 1


def test_a_sample_keeps_its_labels_and_its_failure_when_a_row_is_deleted(tmp_path):
    rows, path = made_rows(1000, wrong=0.2), tmp_path / "sample.csv"
    write_sheet(draw(read_sheet(save(tmp_path / "in.csv", rows)), 300, 0, []), path)
    save(path, [line | {"bureau_label": line["truth"]} for line in load(path)])
    space = Workspace(tmp_path, rows, sample=str(path)).run()
    del rows[space.with_status("review")[0]]
    assert space.run().statuses == {"given": 300, "review": 699}


@pytest.mark.parametrize("how", ["deleted", "emptied"])
def test_the_errors_of_a_failed_test_cannot_be_taken_out_of_the_next(tmp_path, how):
    space = with_gold(tmp_path, wrong=0.2)
    for row in (space.rows[n] for n in held_out(space)):
        row["label"] = row["label"] if row["said"] == row["truth"] else how
    space.rows = [row for row in space.rows if row["label"] != "deleted"]
    space.rows = [row | {"label": row["label"].replace("emptied", "")} for row in space.rows]
    assert not is_promised(space.run())


@pytest.mark.parametrize("change", [{"question": "Which?"}, {"text": "title"}, {"target": 0.89}])
def test_risk_stays_spent_when_a_setting_changes(tmp_path, change):
    space = with_gold(tmp_path, wrong=0.2)
    risks = [
        space.promise["risk"],
        space.run().promise["risk"],
        space.run(**change).promise["risk"],
    ]
    assert risks == pytest.approx([0.04, 0.04, 0.008]) and space.promise["failed_tries"] == 2


def test_another_file_has_the_whole_risk(tmp_path):
    space = with_gold(tmp_path, wrong=0.2)
    space.rows = made_rows(1000, labelled=300, seed=1)
    assert is_promised(space.run()) and space.promise["risk"] == pytest.approx(0.04)


def test_a_test_that_fails_in_a_stopped_run_is_recorded(tmp_path):
    space = Workspace(tmp_path, made_rows(1000, 0.2, 300), gold="label").run(range(900, 1000))
    assert space.statuses["pending"] == 100 and space.promise["failed_tries"] == 1
    assert space.run().promise["risk"] == pytest.approx(0.008)


def test_a_promise_from_a_stopped_run_grows_when_the_run_ends(tmp_path):
    space = Workspace(tmp_path, made_rows(1000, 0, 300), gold="label").run(range(900, 1000))
    assert (space.statuses["accepted"], space.run().statuses["accepted"]) == (600, 700)


@pytest.mark.parametrize("start", [with_gold, audited])
def test_an_earlier_promise_returns_with_its_target(tmp_path, start):
    before = (space := start(tmp_path)).statuses
    assert not is_promised(space.run(target=0.995)) and space.export()
    assert space.run(target=0.9).statuses == before and not space.export()


@pytest.mark.parametrize(
    "hard", [lambda line: line["truth"], lambda _: "?"], ids=["wrong", "skipped"]
)
def test_a_failed_audit_is_named_trains_and_leaves_less_risk(tmp_path, hard):
    space = Workspace(tmp_path, made_rows(1000, wrong=0.4)).run()
    while not space.promise["failed_tries"]:
        lines = space.export()
        space.take(
            space.filled(lines, lambda x: x["truth"] if x["said"] == x["truth"] else hard(x))
        )
    assert not is_promised(space) and "the audit failed" in space.said
    assert sum(each["is_row"] for each in space.inputs.training_gold) == space.statuses["given"]
    space.export()
    assert [each.risk for each in space.store.audits.values()] == pytest.approx([0.03, 0.012])


def test_a_drawn_row_with_no_label_counts_against_the_promise(tmp_path):
    space = Workspace(tmp_path, made_rows(1000)).run()
    lines = space.filled(space.export())
    space.take(lines[1::2])
    assert not is_promised(space)
    assert space.outcome.assessment.findings[0].errors == len(lines[1::2])


@pytest.mark.parametrize(("missed", "expected"), [(0, True), (100, False)])
def test_a_recall_is_not_promised_while_rows_with_the_label_are_missed(tmp_path, missed, expected):
    rows = [
        row | {"said": "a", "truth": "b" if n < 200 else "a"}
        for n, row in enumerate(made_rows(1000))
    ]
    space = Workspace(tmp_path, rows, target=0, recall={"b": 0.9}).run()
    space.run(corrections=space.corrections(space.truths(range(200 - missed))))
    while (lines := space.export()) and not space.promise["failed_tries"]:
        space.take(space.filled(lines))
    assert is_promised(space) == expected == ("at least 90% of the rows that" in space.said)


def test_a_recall_from_test_rows_lapses_when_rows_are_deleted(tmp_path):
    space = with_gold(tmp_path, target=0, recall={"b": 0.9})
    assert is_promised(space)
    del space.rows[500:]
    assert not is_promised(space.run())


def test_another_label_set_has_no_certificate_but_another_description_has(tmp_path):
    space = audited(tmp_path)
    assert is_promised(space.run(labels={"a": "the first", "b": ""}))
    assert not is_promised(space.run(labels=["a", "b", "c"]))


def test_a_wrong_text_counts_as_often_as_it_stands(tmp_path):
    rows = made_rows(1000) + made_rows(1, wrong=1, seed=1) * 200
    random.Random(0).shuffle(rows)
    rows = [row | {"label": row["truth"] if n < 400 else ""} for n, row in enumerate(rows)]
    for row in rows:
        row["confidence"] = 0.99
    assert "the test failed" in Workspace(tmp_path, rows, gold="label").run().said


def test_with_no_promise_a_row_is_at_most_likely(tmp_path):
    rows = made_rows(100, labelled=40)
    rows[-1]["confidence"] = 0.8
    space = Workspace(tmp_path, rows, gold="label", target=0).run()
    assert space.statuses == {"given": 40, "likely": 59, "review": 1}
    assert space.run(target=0.95).statuses == {"given": 40, "review": 60}
    assert "at least 118 labelled rows" in space.said


@pytest.mark.parametrize(("failed", "status"), [(False, "likely"), (True, "review")])
def test_a_job_that_is_applied_to_another_file_promises_nothing(tmp_path, failed, status):
    examples = str(save(tmp_path / "old.csv", made_rows(50, labelled=50, seed=1)))
    space = Workspace(tmp_path, made_rows(100), examples=examples, failed_test=failed).run()
    assert space.statuses == {status: 100}


def test_counts_are_corrected_by_the_sample_and_a_missed_label_is_named(tmp_path):
    rows = [row | {"said": "a"} for row in made_rows(1000, labelled=600)]
    space = Workspace(tmp_path, rows, gold="label").run()
    a, b = count_labels(space.results, space.store, space.outcome)[0]
    true = sum(row["truth"] == "b" for row in rows)
    assert (
        b["answered"] < b["ci_low"] < true < b["ci_high"] < b["ci_low"] + 100 and a["recall"] == 1
    )
    assert "'b' on 0 rows, of about" in missed_labels(space.results, space.outcome)[0]
    fine = with_gold(tmp_path, seed=1)
    assert not missed_labels(fine.results, fine.outcome)


@pytest.mark.parametrize("seed", [0, 10])
def test_deleting_the_few_errors_of_a_failed_test_gives_no_promise(tmp_path, seed):
    space = with_gold(tmp_path, count=400, wrong=0.13, labelled=150, seed=seed)
    wrong = [
        space.rows[n] for n in held_out(space) if space.rows[n]["said"] != space.rows[n]["truth"]
    ]
    space.rows = [row for row in space.rows if row not in wrong]
    assert not is_promised(space.run())


def test_risk_stays_spent_when_the_texts_are_cleaned(tmp_path):
    space = with_gold(tmp_path, wrong=0.2)
    space.rows = [row | {"text": f"{row['text'].upper()}."} for row in space.rows]
    assert space.run().promise["risk"] == pytest.approx(0.008)


def test_renaming_a_label_in_the_column_fails_no_test(tmp_path):
    space = with_gold(tmp_path, labels=[])
    names = ("label", "said")
    space.rows = [row | {k: row[k].replace("a", "apple") for k in names} for row in space.rows]
    assert is_promised(space.run()) and not space.promise["failed_tries"]


def test_a_promise_for_part_of_the_rows_spends_its_risk_and_a_small_edit_tries_nothing(tmp_path):
    rows = made_rows(3000, labelled=600)
    for row in rows[::5]:
        row["said"], row["confidence"] = "ab".replace(row["truth"], ""), row["confidence"] - 0.4
    space = Workspace(tmp_path, rows, gold="label").run()
    before = space.statuses["accepted"]
    for count in (601, 900):
        space.rows = [row | {"label": row["truth"]} for row in rows[:count]] + rows[count:]
        assert 0.8 * before < space.run().statuses["accepted"] < 2400
    assert [each.risk for each in space.store.audits.values()] == pytest.approx([0.04, 0.008])


def test_a_promise_that_covers_no_row_any_more_has_lapsed(tmp_path):
    space = with_gold(tmp_path)
    name = space.corrections(space.truths(space.with_status("accepted")))
    space.rows += made_rows(10, seed=1)
    assert not is_promised(space.run(corrections=name)) and "withdrawn" in space.said


def test_a_column_that_is_no_sample_gives_no_corrected_counts(tmp_path):
    rows = made_rows(500, labelled=300) + made_rows(500, wrong=1, kind="new")
    space = Workspace(tmp_path, rows, gold="label").run()
    counts = count_labels(space.results, space.store, space.outcome)[0]
    assert [each["estimate"] for each in counts] == [None, None]


def test_a_column_can_be_filled_afresh_after_a_selective_deletion(tmp_path):
    space = with_gold(tmp_path, target=0)
    del space.rows[-100:]
    assert "were deleted" in space.run(target=0.9).said
    space.rows = [
        row | {"label": row["truth"] if n % 3 == 0 else ""} for n, row in enumerate(space.rows)
    ]
    assert is_promised(space.run())
