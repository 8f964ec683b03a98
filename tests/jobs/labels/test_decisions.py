"""The app's decisions on a real store: conflicts, undoing, keys, and bulk labels in an audit."""

import random

import pytest

from bureau.cli.labelling.app.keys import label_keys
from bureau.files.errors import BureauError
from bureau.jobs.labels import editing
from bureau.jobs.labels.importers import decisions
from bureau.jobs.labels.importers.decisions import Choice, ConflictError, version_of
from bureau.jobs.labels.store import BULK
from workspace import Workspace, made_rows


def decide(space, name, identifier, label, version=None, **facts):
    choice = Choice(identifier, label, version or version_of(space.store, identifier), {})
    decisions.record(space.results, space.store, name, [choice], **facts)


@pytest.mark.parametrize("seed", range(10))
def test_each_undo_restores_exactly_what_was_there(tmp_path, seed):
    space, chance, states = (
        Workspace(tmp_path, made_rows(4, labelled=2), gold="label", target=0).run(),
        random.Random(seed),
        [],
    )
    store = space.store
    for number in range(40):
        if states and chance.random() < 0.4:
            decisions.undo(store, next(iter(decisions.latest_decisions(store, 1))))
            assert [store.standing(each) for each in space.ids] == states.pop()
            continue
        identifier, label = chance.choice(space.ids), chance.choice(["a", "b", None])
        if label or decisions.may_skip(store, identifier):
            states.append([store.standing(each) for each in space.ids])
            decide(space, f"d{number}", identifier, label)
            assert store.settled.labels.get(identifier) == label


def test_a_label_that_was_not_seen_is_never_replaced(tmp_path):
    space = Workspace(tmp_path, made_rows(4)).run()
    seen = version_of(space.store, row := space.ids[0])
    decide(space, "first", row, "a")
    decide(space, "same", row, "a", seen)
    for label in "b", None:
        with pytest.raises(ConflictError):
            decide(space, "other", row, label, seen)
    assert [each.label for each in space.store.history] == ["a"]
    decide(space, "later", row, "b")
    with pytest.raises(BureauError, match="labelled again"):
        decisions.undo(space.store, "first")


def test_suggestions_that_were_confirmed_in_bulk_cannot_pass_an_audit(tmp_path):
    space = Workspace(tmp_path, made_rows(400, wrong=0.4)).run()
    said = dict(zip(space.ids, (row["said"] for row in space.rows), strict=True))
    first = [line["bureau_id"] for line in space.export()]
    audit = space.store.audits[space.batch.audit]
    for number, identifier in enumerate(audit.order[:150]):
        decide(space, f"d{number}", identifier, said[identifier], drawn=BULK)
    assert not space.run().promise["promised"]
    assert [line["bureau_id"] for line in space.export()][:10] == first[:10]


def test_a_label_keeps_its_key_through_every_edit(tmp_path):
    space = Workspace(tmp_path, made_rows(40), labels=list("abcdefghi")).run()
    space.export()
    decide(space, "new", space.ids[0], "j")
    editing.rename(space.results, space.store, "a=z")
    editing.rename(space.results, space.store, "b=c")
    editing.drop(space.results, space.store, "d")
    editing.drop(space.results, space.store, "e")
    editing.rename(space.results, space.store, "e=e")
    keys = label_keys(space.run().store, [*"kjihgfecz"])
    assert keys == dict(zip("zcefghijk", [*"1356789", "01", "02"], strict=True))


def test_a_description_holds_until_the_job_gives_another(tmp_path):
    space = Workspace(tmp_path, made_rows(40)).run()
    editing.describe(space.results, space.store, "a", "the first")
    editing.rename(space.results, space.store, "a=z")
    assert space.run().store.job.labels == {"z": "the first", "b": ""}
    assert space.run(labels={"a": "mine", "b": ""}).store.job.labels["z"] == "mine"
