"""Renaming, merging, dropping and adding labels loses no labelled row and no valid promise."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from bureau.files.errors import BureauError
from bureau.jobs.labels import editing
from bureau.jobs.labels.renaming import Renaming
from bureau.jobs.learning.recheck import affected
from bureau.models.vectors import as_text
from workspace import Workspace, made_rows

LABELS = ["a", "b", "c"]


def three_labels(count=640, confused=0.0, labelled=0):
    """Rows of a, b and c, of which the classifier takes a share of the c's for b."""
    rows, chance = made_rows(count), random.Random(0)
    for number, row in enumerate(rows):
        row["truth"] = chance.choice(LABELS)
        row["said"] = "b" if row["truth"] == "c" and chance.random() < confused else row["truth"]
        row["label"] = row["truth"] if number < labelled else ""
    return rows


def edited(space, rename="", drop=""):
    """Edit the labels and run the job again, with the settings and files that it had before."""
    if drop:
        editing.drop(space.results, space.store, drop)
    else:
        editing.rename(space.results, space.store, rename)
    for row in space.rows:
        row["said"] = space.store.renaming.name(row["said"])
    return space.run()


def answers(space, status):
    return Counter(each["answer"] for each in space.verdicts if each["status"] == status)


@pytest.mark.parametrize("keys", [{}, {"gold": "label"}, {"gold": "label", "labels": []}])
@pytest.mark.parametrize("new", ["B", "fee = 2", "b"], ids=["merge by case", "rename", "merge"])
def test_a_renaming_or_a_merge_keeps_every_label_and_the_promise(tmp_path, keys, new):
    space = Workspace(tmp_path, three_labels(1000, 0.06, 400), **{"labels": LABELS} | keys).run()
    space = space if keys else space.label_until_done()
    before, given, findings = (
        space.statuses,
        answers(space, "given"),
        space.outcome.assessment.findings,
    )
    assert before["accepted"] > 300
    edited(space, f"c={new}")
    given[new.lower()] += given.pop("c")
    assert space.statuses == before and answers(space, "given") == given
    # The errors that a merge hides still count, as the person chose it having seen them.
    assert space.outcome.assessment.findings == findings
    assert "c" not in answers(space, "accepted") and f"'c' is now {new.lower()!r}" in space.said
    assert len(space.store.audits) == 1 and "taken back" not in space.said


def test_a_recall_follows_a_renaming_and_does_not_survive_a_merge(tmp_path):
    keys = {"labels": LABELS, "gold": "label", "target": 0, "recall": {"c": 0.9}}
    space = Workspace(tmp_path, three_labels(1000, 0, 600), **keys).run()
    assert edited(space, "c=d").promise["recall"] == {"d": 0.9} and len(space.store.audits) == 1
    assert space.promise["promised"]
    first = space.outcome.assessment.audit.id
    assert edited(space, "a=d").outcome.assessment.audit.id != first


def test_a_batch_and_a_conflict_from_before_a_merge_are_read_with_the_new_names(tmp_path):
    space = Workspace(tmp_path, three_labels(), labels=LABELS).run()
    lines = space.export(20)
    space.take(space.filled(lines[:2], lambda _: "a"))
    space.take(
        [x | {"bureau_batch": ""} for x in space.filled(lines[:2], lambda _: "c")], "other.csv"
    )
    space.take(space.filled(space.export(1), lambda _: "c"), "decided.csv")
    later = space.filled(space.export(), lambda _: "C")
    assert len(space.store.settled.conflicts) == len(later) == 1
    edited(space, "c=d")
    assert len(space.store.settled.conflicts) == 1
    assert "New labels" not in space.take(later, "later.csv")
    assert answers(space, "given") == {"d": 2} and not space.store.settled.conflicts


@pytest.mark.parametrize("keys", [{}, {"gold": "label"}])
def test_the_rows_of_a_dropped_label_are_asked_first_and_return_with_it(tmp_path, keys):
    space = Workspace(tmp_path, three_labels(1000, 0, 400), labels=LABELS, **keys).run()
    space = space if keys else space.label_until_done()
    before, given = space.statuses, answers(space, "given")
    had_it = {x["id"] for x in space.verdicts if x["status"] == "given" and x["answer"] == "c"}
    edited(space, drop="c")
    assert space.results.job.labels.keys() == {"a", "b"} and not space.statuses["accepted"]
    assert f"{given['c']}: its label 'c' was dropped" in space.said
    assert {line["bureau_id"] for line in space.export(500)} == had_it
    space.run(labels=["a", "b"])  # As the job file now has them.
    assert edited(space, "c=c").statuses == before and answers(space, "given") == given


def test_a_row_whose_label_was_dropped_takes_another_with_no_conflict(tmp_path):
    space = Workspace(tmp_path, three_labels(), labels=LABELS).run()
    space.take(space.filled(space.export(30)))
    lines = edited(space, drop="c").export()
    space.take(space.filled(lines, lambda _: "a"), "again.csv")
    assert lines and space.statuses["given"] == 30 and not space.store.orphans()


def test_dropping_one_of_several_labels_keeps_the_others(tmp_path):
    rows = [row | {"label": ["a; c", "c", "b"][n % 3]} for n, row in enumerate(made_rows(30))]
    space = Workspace(tmp_path, rows, labels=LABELS, multi=True, gold="label", target=0).run()
    assert answers(edited(space, drop="c"), "given") == {"a": 10, "-": 10, "b": 10}
    assert answers(edited(space, "c=d"), "given") == {"a; d": 10, "d": 10, "b": 10}


def test_restoring_one_of_several_labels_brings_back_the_errors_that_it_showed(tmp_path):
    rows = [x | {"truth": x["truth"] + "; c" * (n % 5 < 2)} for n, x in enumerate(made_rows(600))]
    space = Workspace(tmp_path, rows, labels=LABELS, multi=True).run()
    space.take(space.filled(space.export()))
    given = answers(space, "given")
    assert answers(edited(edited(space, drop="c"), "c=c"), "given") == given
    assert not space.statuses["accepted"]


def test_a_promise_does_not_return_once_rows_were_labelled_without_the_label(tmp_path):
    space = Workspace(tmp_path, three_labels(), labels=LABELS).run().label_until_done()
    edited(space, drop="c")
    space.run(corrections=space.corrections({space.with_status("review")[-1]: "a"}))
    assert not edited(space, "c=c").statuses["accepted"]


def test_a_mistake_that_was_corrected_is_no_error_after_a_merge(tmp_path):
    space = Workspace(tmp_path, three_labels(), labels=LABELS).run()
    lines = space.filled(space.export())
    mistakes = space.filled([x for x in lines if x["truth"] == "b"][:4], lambda _: "c")
    space.take(lines)
    space.take([line | {"bureau_batch": ""} for line in mistakes], "other.csv")
    before = space.label_until_done().statuses
    assert before["accepted"] and edited(space, "c=b").statuses == before


def test_a_dropped_label_is_not_restored_as_another_that_is_dropped(tmp_path):
    space = Workspace(tmp_path, three_labels(20), labels=[*LABELS, "d"]).run()
    edited(edited(space, drop="c"), drop="d")
    with pytest.raises(BureauError, match="'d' was dropped"):
        editing.rename(space.results, space.store, "c=d")


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        (["c"], "OLD=NEW"),
        (["c="], "OLD=NEW"),
        (["x=y"], "not a label of this job"),
        (["c=d", "b=c"], "was renamed to 'd'"),
        (["c=b", "b=a"], "would leave one label"),
    ],
)
def test_a_faulty_renaming_is_refused(tmp_path, edits, cause):
    space = Workspace(tmp_path, three_labels(20), labels=LABELS).run()
    for each in edits[:-1]:
        edited(space, each)
    with pytest.raises(BureauError, match=cause):
        editing.rename(space.results, space.store, edits[-1])


@pytest.mark.parametrize("seed", range(20))
def test_every_name_that_a_label_ever_had_leads_to_its_present_one(seed):
    chance, renaming, now = random.Random(seed), Renaming(), {name: name for name in "abcdef"}
    for number in range(8):
        old = chance.choice(sorted({*now.values()}))
        new = chance.choice([f"n{number}", *now.values(), *(k for k in now if now[k] == old)])
        now = {name: new if its == old else its for name, its in now.items()} | {new: new}
        renaming = renaming.then(old, new)
        assert {name: renaming.name(name) for name in now} == now


def test_a_new_label_brings_back_the_earlier_rows_that_are_most_like_it_once(tmp_path):
    space = Workspace(tmp_path, made_rows(300), target=0.999).run()
    space.take(space.filled(first := space.export(60)))
    second = space.filled(space.export(5))
    space.take([*space.filled(second[:1], lambda _: "+c"), *second[1:]], "second.csv")
    alike = [line["bureau_id"] for line in (second[0], second[1], first[7], first[33])]
    vectors = {i: as_text(np.eye(2, dtype=np.float32)[int(i in alike)]) for i in space.ids}
    space.results = replace(space.results, vectors=lambda _: vectors)
    lines = space.export()
    assert {line["bureau_id"] for line in lines[:2]} == {*alike[2:]} and len(lines) == 15
    assert "conflict" not in space.take(
        [*space.filled(lines[:2], lambda _: "c"), *space.filled(lines[2:], lambda _: "?")],
        "third.csv",
    )
    assert answers(space, "given")["c"] == 3 and not space.store.settled.conflicts
    results = replace(space.results, vectors=lambda _: vectors)
    assert {x["bureau_id"] for x in lines}.isdisjoint(affected(results, space.store))
