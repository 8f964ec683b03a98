"""An output that the user has edited is kept, and its edits become corrections."""

import shutil

import pytest

from bureau.files.errors import BureauError
from bureau.jobs.inputs import load_inputs
from bureau.jobs.labels.store import Store
from bureau.jobs.output.written import Written, keep_if_edited
from bureau.jobs.spec import make_job
from tickets import Desk, labelled, load, save, tickets

TEXTS = ["first", "=second", "third", "fourth"]


@pytest.fixture
def corrected(tmp_path):
    def corrected(runs, rows, **keys):
        """The labels, by row, after `runs` wrote their answers and the user left these `rows`."""
        source = save(tmp_path / "in.csv", [{"text": text} for text in TEXTS])
        keys |= {"input": str(source), "output": str(tmp_path / "new.csv")}
        ids, written = (
            [row["id"] for row in load_inputs(Store(make_job(keys)), True).rows],
            Written(),
        )
        for answer, confidence, *status in runs:
            run = {"answer": answer, "status": (*status, "review")[0], "confidence": confidence}
            written.add([run | {"id": each} for each in ids])
        written.save(tmp_path / "out.csv.bureau")
        guarded = [text.replace("=", "'=") for text in TEXTS]
        rows = [{"text": t, "status": "review"} | r for t, r in zip(guarded, rows, strict=False)]
        keys["corrections"] = str(save(tmp_path / "out.csv", rows[::-1]))
        found = load_inputs(store := Store(make_job(keys)), True)
        labels = {ids.index(each): label for each, label in store.settled.labels.items()}
        return labels, found.plan["warnings"]

    return corrected


CLASSIFY = {"command": "classify", "labels": ["a", "b"]}


def test_only_a_changed_or_confirmed_answer_is_a_correction(corrected):
    rows = [
        {"answer": "a", "confidence": "0,6"},
        {"answer": "B", "confidence": 0.6},
        {"answer": "a", "confidence": 0.6, "status": "Accepted"},
        {"answer": "", "confidence": 0.6},
    ]
    # A later run, which said b, does not make the earlier answers look like the user's.
    assert corrected([("a", 0.6), ("b", 0.7)], rows, **CLASSIFY) == ({1: "b", 2: "a"}, [])


def test_an_output_from_before_a_promise_was_withdrawn_confirms_nothing(corrected):
    rows = [{"answer": "a", "confidence": 0.6, "status": "accepted"}]
    assert not corrected([("a", 0.6, "accepted"), ("a", 0.6)], rows, **CLASSIFY)[0]


def test_answers_that_no_known_run_wrote_are_not_taken_for_the_users(corrected):
    rows = [{"answer": "b", "confidence": 0.9}] * 2
    with pytest.raises(BureauError, match="your edits cannot be told"):
        corrected([("a", 0.6)], rows, **CLASSIFY)
    labels, [warning] = corrected([], [rows[0] | {"status": "given"}, rows[1]], **CLASSIFY)
    assert labels == {0: "b"} and "ignored 1 row of out.csv" in warning


def test_a_spreadsheets_own_spelling_of_a_value_is_no_edit(corrected):
    saved = {"total": "1,2", "day": "3/5/2026", "confidence": 0.4}
    rows = [saved, saved | {"total": "7,50"}, saved | {"day": ""}]
    fields, answer = {"total": "money", "day": "date"}, {"total": "1.200", "day": "2026-03-05"}
    assert corrected([(answer, 0.4)], rows, command="extract", fields=fields)[0] == {
        1: answer | {"total": "7.50"},
        2: answer | {"day": None},
    }


def test_a_date_with_day_and_month_swapped_is_an_edit_or_gets_a_warning(corrected):
    job, run = {"command": "extract", "fields": {"day": "date"}}, ({"day": "2026-03-05"}, 0.4)
    swapped, clear = ({"day": day, "confidence": 0.4} for day in ("03/05/2026", "25/12/2026"))
    assert corrected([run], [swapped, clear], **job)[0][0] == {"day": "2026-05-03"}
    labels, warnings = corrected([run], [swapped], **job)
    assert not labels and "in 1 row of out.csv, a value has two readings" in warnings[-1]


def test_a_copy_of_a_lone_column_is_read_in_the_inputs_encoding(tmp_path):
    (tmp_path / "in.csv").write_bytes("comment\nPrice £20\n".encode("cp1252"))
    edited = "comment,answer,status,confidence\nPrice £20,b,given,\n"
    (tmp_path / "out.csv").write_bytes(edited.encode("cp1252"))
    files = {"input": "in.csv", "output": "new.csv", "corrections": "out.csv"}
    keys = {key: str(tmp_path / name) for key, name in files.items()}
    job = make_job(CLASSIFY | keys | {"encoding": "cp1252", "like_input": True})
    load_inputs(store := Store(job), True)
    assert list(store.settled.labels.values()) == ["b"]


def test_an_earlier_edited_copy_is_never_written_over(tmp_path):
    names = []
    for text in ("one", "two", "one"):
        (tmp_path / "out.csv").write_text(text)
        names.append(keep_if_edited(tmp_path / "out.csv", []).name)
    assert names == ["out.edited.csv", "out.edited-2.csv", "out.edited.csv"]


@pytest.mark.slow
def test_an_edited_output_is_kept_and_corrects_the_next_run(tmp_path):
    desk, output = Desk(tmp_path), tmp_path / "out.csv"
    save(tmp_path / "in.csv", labelled(tickets(60), 40))
    job = ("classify", "in.csv", "--gold", "label", "--model", "none", "-o", "out.csv")
    desk.run(*job)
    rows = load(output)
    row = next(n for n, r in enumerate(rows) if r["status"] != "given" and r["answer"] != "outage")
    rows[row]["answer"] = "outage"
    edited = save(output, rows).read_bytes()
    summary = desk.run(*job, "--corrections", "out.csv")
    assert "kept as out.edited.csv" in summary and "1 by your corrections" in summary
    assert (tmp_path / "out.edited.csv").read_bytes() == edited
    assert [load(output)[row][key] for key in ("answer", "status")] == ["outage", "given"]
    desk.run("verify", "out.csv")
    summary = desk.run(*job, "--corrections", "out.csv")
    assert "kept as" not in summary and "1 by your corrections" in summary
    # Edits are told from Bureau's answers without the results, and change a label that they show.
    shutil.rmtree(tmp_path / "out.csv.bureau/results")
    rows = load(output)
    rows[row]["answer"] = "billing"
    save(output, rows)
    desk.run(*job, "--corrections", "out.csv")
    assert [load(output)[row][key] for key in ("answer", "status")] == ["billing", "given"]
    assert "Took back 2 labels" in desk.run("label", "out.csv", "--forget", "out.csv")
    assert load(output)[row]["status"] != "given"
