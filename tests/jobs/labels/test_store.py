"""No import replaces or erases a label in silence, and the store's file survives a crash."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bureau.files.errors import BureauError
from bureau.files.sheets.formats import read_sheet, write_sheet
from bureau.jobs.labels.importers.batches import batch_sheet, import_batch, read_typed
from bureau.jobs.labels.importers.files import forget
from bureau.jobs.labels.ledger import append_events, read_events
from bureau.jobs.labels.store import Store
from bureau.jobs.labels.warnings import typo_warnings
from bureau.jobs.spec import Job
from tickets import save
from workspace import Workspace, made_rows


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path, made_rows(300)).run()


def flipped(line):
    return "ab".replace(line["truth"], "")


def answers(space, status="given"):
    return {each["row"] - 1: each["answer"] for each in space.verdicts if each["status"] == status}


@given(st.lists(st.text(), min_size=1, max_size=3), st.integers(1, 400))
@example(["a"], 1)
def test_a_line_that_was_cut_loses_no_other(tmp_path_factory, labels, cut):
    path = tmp_path_factory.getbasetemp() / "ledger"
    path.unlink(missing_ok=True)
    append_events(path, events := [{"event": "label", "label": each} for each in labels])
    path.write_bytes(kept := path.read_bytes()[:-cut])
    append_events(path, [{"event": "file"}])
    assert read_events(path) == [
        *events[: kept.count(b"\n") + kept.endswith(b"2}")],
        {"event": "file"},
    ]


@pytest.mark.parametrize(("line", "cause"), [("{", "damaged"), ('{"format": 3}', "format 3")])
def test_a_line_that_cannot_be_read_is_named(tmp_path, line, cause):
    (tmp_path / "ledger").write_text(line + "\n")
    with pytest.raises(BureauError, match=f"line 1: {cause}"):
        read_events(tmp_path / "ledger")


def test_corrections_stay_until_they_are_taken_back(space):
    name = space.corrections({3: "a", 4: "b", 5: "a"})
    space.run(corrections=name)
    assert answers(space.run(corrections="")) == {3: "a", 4: "b", 5: "a"}
    assert "3 labels are kept from earlier runs" in space.said
    assert answers(space.run(corrections=space.corrections({3: "b", 4: "b"}))) == {3: "b", 4: "b"}
    assert "corrections.csv has changed or taken back 2" in space.said
    assert forget(space.store, name) == 2 and not answers(space.run(corrections=""))
    assert answers(space.run(corrections=name)) == {3: "b", 4: "b"}


def test_a_rerun_adds_nothing_to_the_store(tmp_path):
    examples = str(save(tmp_path / "old.csv", made_rows(50, labelled=50, seed=1)))
    space = Workspace(tmp_path, made_rows(600, labelled=200), gold="label", examples=examples).run()
    before = len(space.run(corrections=space.corrections({300: "a"})).store.events)
    assert len(space.run().store.events) == before


def test_two_batches_that_disagree_are_both_kept_until_someone_decides(space):
    lines = space.export(10)
    space.take(space.filled(lines), "ana.csv")
    space.take(space.filled(lines[:3], flipped), "rui.csv")
    assert space.statuses["given"] == 7 and "the labels of 3 rows conflict" in space.said
    assert "(ana.csv) and" in space.said and "(rui.csv)" in space.said
    assert "imported before" in space.take(space.filled(lines), "ana.csv")
    disputed = space.export()
    assert {x["text"] for x in disputed} == {x["text"] for x in lines[:3]}
    space.take(space.filled(disputed[:2], flipped))
    assert space.statuses["given"] == 9
    row = space.ids.index(disputed[2]["bureau_id"])
    assert answers(space.run(corrections=space.corrections({row: "b"})))[row] == "b"
    assert "conflict" not in space.said


def test_two_people_who_decide_a_conflict_differently_leave_it_open(space):
    lines = space.export(1)
    space.take(space.filled(lines), "ana.csv")
    space.take(space.filled(lines, flipped), "rui.csv")
    lines = space.export()
    space.take(space.filled(lines), "ana.csv")
    space.take(space.filled(lines, flipped), "rui.csv")
    assert not space.statuses["given"] and "the labels of 1 row conflict" in space.said


@pytest.mark.parametrize("name", ["batch.csv", "other.csv"])
def test_a_skip_erases_no_label(space, name):
    space.take(space.filled(lines := space.export(10)))
    before = answers(space)
    assert "10 rows conflict" in space.take(space.filled(lines, lambda _: "?"), name)
    assert answers(space) == before


@pytest.mark.parametrize("name", ["batch.csv", "copy.csv"])
def test_an_old_batch_that_is_saved_again_undoes_nothing(space, name):
    space.take(old := space.filled(lines := space.export(10)))
    assert "changed 2 of its own labels" in space.take(space.filled(lines[:2], flipped) + old[2:])
    row = space.ids.index(old[5]["bureau_id"])
    space.run(corrections=space.corrections({row: flipped(old[5])}, replaces=old[5]["truth"]))
    before = answers(space)
    assert "no label is changed" in space.take(old[::-1], name)
    assert answers(space) == before and before[row] == flipped(old[5]) and len(before) == 10


def test_a_correction_that_did_not_know_of_a_label_conflicts_with_it(tmp_path):
    space = Workspace(tmp_path, made_rows(100, labelled=40), gold="label", target=0).run()
    space.run(corrections=space.corrections({0: flipped(space.rows[0])}))
    assert space.verdicts[0]["status"] == "review" and "row 1 has" in space.said
    space.rows[0]["label"] = flipped(space.rows[0])
    assert answers(space.run())[0] == flipped(space.rows[0])


def test_another_jobs_batch_is_refused(space, tmp_path):
    (tmp_path / "other").mkdir()
    other = Workspace(tmp_path / "other", space.rows).run()
    lines = other.export()
    assert space.export()[0]["bureau_id"] == lines[0]["bureau_id"]
    with pytest.raises(BureauError, match="line 2: this batch is from another job"):
        space.take(space.filled(lines))
    assert not space.store.labels()


@pytest.mark.parametrize(
    "change", [lambda a, b: b, lambda a, b: f"not {a}"], ids=["sorted", "edited"]
)
def test_a_batch_whose_ids_no_longer_match_their_texts_is_refused(space, change):
    lines = space.filled(space.export(5))
    lines[1]["text"] = change(lines[1]["text"], lines[2]["text"])
    with pytest.raises(BureauError, match="line 3: this is not the text"):
        space.take(lines)


def test_a_batch_is_read_back_however_it_was_sorted_or_cut(space):
    lines = space.export(6)
    assert list(lines[0])[-3:] == ["bureau_label", "bureau_id", "bureau_batch"]
    ids = [line["bureau_id"] for line in lines]
    for line, label in zip(lines, ["A", "", "", "?", "b", ""], strict=True):
        line["bureau_label"] = label
    lines[0]["bureau_id"] = "1E+19"
    space.take([lines[n] for n in (4, 1, 3, 0, 5)])
    assert space.store.settled.labels == {ids[0]: "a", ids[4]: "b"}
    assert space.store.settled.skipped == {*ids[1:4]}


def test_a_batch_needs_no_more_than_its_ids_and_labels(space):
    lines = space.filled(space.export(5))
    space.take([{key: line[key] for key in ("bureau_id", "bureau_label")} for line in lines])
    assert space.statuses["given"] == 5


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_awkward_texts_come_back_from_a_batch(tmp_path, suffix):
    texts = [
        "=1+1",
        "007",
        "a\r\nb",
        "bell\x07 \x1b[1m",
        "_x0041_ 字",
        " -1e5 ",
        "x" * 40_000,
        "😀",
    ]
    rows = [row | {"text": text} for row, text in zip(made_rows(8), texts, strict=True)]
    space, path = Workspace(tmp_path, rows, target=0.99).run(), tmp_path / f"batch{suffix}"
    batch = batch_sheet(space.results, space.inputs.sheet, space.ids, ["a", "b"])
    for row in batch.rows:
        row[-3] = "a"
    batch.shorten_cells()
    write_sheet(batch, path)
    import_batch(space.results, space.store, space.inputs.sheet, read_sheet(path, "bureau_id"))
    assert space.run().statuses == {"given": 8}


def test_a_label_for_a_row_that_has_left_the_file_is_kept(space):
    lines = space.filled(space.export(5))
    gone = space.rows.pop(space.ids.index(lines[0]["bureau_id"]))
    space.run().take(lines)
    space.rows.append(gone)
    assert space.run().statuses["given"] == 5


def test_labels_follow_their_rows_to_other_text_columns(space):
    space.take(space.filled(space.export(10)))
    before = answers(space.run(corrections=space.corrections({0: "a"})))
    assert answers(space.run(text=["title", "text"])) == before == answers(space.run(text="text"))


def test_labels_that_a_spreadsheet_took_for_numbers_are_the_same_labels(tmp_path):
    space = Workspace(tmp_path, made_rows(50), labels=["01", "2.10"]).run()
    space.take(space.filled(space.export(10), lambda x: {"a": "1", "b": "2.1"}[x["truth"]]))
    assert {*answers(space).values()} == {"01", "2.10"}


@pytest.mark.parametrize("days", [range(5, 25), range(5, 9)], ids=["some clear", "all ambiguous"])
def test_dates_that_a_spreadsheet_saved_month_first_are_read_right(tmp_path, days):
    said = {"said": {"day": None}, "confidence": 0.5}
    rows = [{"text": f"Paid on {day}/03/2026, due 28/04/2026", "n": day} | said for day in days]
    space = Workspace(tmp_path, rows, command="extract", labels=[], fields={"day": "date"}).run()
    space.take([line | {"day": f"3/{line['n']}/2026"} for line in space.export()])
    assert list(answers(space).values()) == [{"day": f"2026-03-{day:02}"} for day in days]


def test_labels_from_bureau_label_refuse_another_question_and_corrections_wait(space):
    space.run(corrections=space.corrections({0: "a"}))
    assert not answers(space.run(corrections="", question="Why?")) and "not used" in space.said
    space.run(question="").take(space.filled(space.export(10), lambda _: "b"))
    for change in ({"question": "Why?"}, {"question": "", "labels": ["a", "c"]}):
        with pytest.raises(BureauError, match="holds your labels for"):
            space.run(**change)
    assert answers(space.run(labels=["a", "b"]))[0] == "a"


def test_a_label_that_a_labeller_added_is_known_to_the_gold_column(tmp_path):
    space = Workspace(tmp_path, made_rows(50, labelled=5), gold="label").run()
    assert "New labels: 'c'" in space.take(space.filled(space.export(1), lambda _: "c"))
    space.rows[0]["label"] = "C"
    assert answers(space.run())[0] == "c"


def test_a_batch_never_comes_filled(tmp_path):
    rows = made_rows(2, labelled=2) * 2
    rows[2:] = [row | {"label": ""} for row in rows[2:]]
    lines = Workspace(tmp_path, rows, gold="label").run().export()
    assert [line["label"] for line in lines] == ["", ""]


def test_forgetting_one_persons_batch_keeps_the_others(space):
    lines = space.filled(space.export(10))
    space.take(lines, "ana.csv")
    space.take(lines, "rui.csv")
    forget(space.store, str(space.path / "ana.csv"))
    assert space.run().statuses["given"] == 10


def test_two_lines_of_one_file_that_disagree_conflict(space):
    lines = [{"bureau_id": space.ids[0], "label": label} for label in "ab"]
    assert "row 1 has" in space.run(corrections=str(save(space.path / "both.csv", lines))).said


def test_rows_that_come_to_share_a_text_keep_both_labels(space):
    space.rows[1]["text"] = space.rows[0]["text"]
    space.run(text=["title", "text"])
    space.run(corrections=space.corrections({0: "a", 1: "b"}))
    assert "row 1 has" in space.run(text="text").said


def test_typos_are_queried():
    labels = ["cobrança"] * 40 + ["cobranca", "entrega", "tier1", "tier2"] + ["entregas"] * 20
    [warning] = typo_warnings(labels, ())
    assert "'cobranca' (1) beside 'cobrança' (40); 'entrega' (1)" in warning
    assert "tier" not in warning
    job, options = Job("classify", "", ""), ["cobrança", "top_up_failed"]
    typed = [
        read_typed(Store(job), [x], options, []) for x in ("COBRANCA", "top up failed", "other")
    ]
    assert typed == options == ["cobrança", "top_up_failed", "other"]
    with pytest.raises(BureauError, match="a typo for 'other'"):
        read_typed(Store(job), ["othre r"], options, [])
    assert read_typed(Store(job), ["+others"], options, []) == "others"
