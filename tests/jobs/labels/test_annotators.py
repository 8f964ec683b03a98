"""Several people label one job."""

import random

import pytest
from sklearn.metrics import cohen_kappa_score

from bureau.jobs.labels.agreement import agreements
from bureau.jobs.labels.importers.files import release
from bureau.jobs.learning.batches import Batch, hand_out
from workspace import Workspace, graded_rows, made_rows


def ids(lines):
    return {line["bureau_id"] for line in lines}


def test_batches_that_are_out_overlap_only_in_their_shared_rows(tmp_path):
    space = Workspace(tmp_path, graded_rows(1000)).run()
    ana, rui, eva = (space.export(50, name, 5) for name in ("Ana", "Rui", "Eva"))
    assert len(ids(ana) & ids(rui)) == len(ids(eva) & ids(ana + rui)) == 5
    assert not ids(ana) & ids(rui) & ids(eva)
    space.take(space.filled(rui), "rui.csv")
    assert {each.annotator for each in space.store.labels()} == {"Rui"}
    assert not ids(space.export(50, "Rui")) & ids(ana + eva)
    assert release(space.store, "Ana.csv") == 50
    assert ids(space.export(50, "Rui")) & ids(ana)


def test_an_audit_waits_for_the_draws_that_are_out_with_someone_else(tmp_path):
    space = Workspace(tmp_path, made_rows(2000), target=0.95).run()
    ana, rui = space.export(30, "Ana"), space.export(60, "Rui")
    assert space.batch.drawn == "audit" and not ids(ana) & ids(rui)
    space.take(space.filled(rui), "rui.csv")
    assert not space.outcome.assessment.findings[0].errors and not space.statuses["accepted"]
    space.take(space.filled(ana), "ana.csv")
    assert space.label_until_done().statuses["accepted"] > 1850 and len(space.store.audits) == 1


@pytest.mark.parametrize(("differ", "warns"), [(0.0, False), (0.3, True)])
def test_agreement_is_reported_and_disagreements_are_asked_next(tmp_path, differ, warns):
    space, chance = Workspace(tmp_path, graded_rows(1000)).run(), random.Random(0)
    ana, rui = space.export(50, "Ana"), space.export(10, "Rui", 40)
    said = {
        x["bureau_id"]: chance.choice("ab") if chance.random() < 2 * differ else x["truth"]
        for x in rui
    }
    space.take(space.filled(ana), "ana.csv")
    space.take(space.filled(rui, lambda line: said[line["bureau_id"]]), "rui.csv")
    shared = [line for line in ana if line["bureau_id"] in said]
    kappa = cohen_kappa_score([x["truth"] for x in shared], [said[x["bureau_id"]] for x in shared])
    others = [line for line in shared if line["truth"] != said[line["bureau_id"]]]
    assert f"to {40 - len(others)} of 40 shared rows" in space.said
    assert f"kappa {kappa:.2f}" in space.said
    assert ("higher than the annotators' own agreement" in space.said) == warns == bool(others)
    if others:
        assert f"{len(others)} rows first, because of conflicting labels.\nAfter" in space.said
        lines = space.export(50, "Ana")
        assert "(Ana) and" in space.said and ids(lines) == ids(others)
        space.take(space.filled(lines), "decided.csv")
        assert not space.store.settled.conflicts
        assert agreements(space.store)[0].kappa == pytest.approx(kappa)


def test_no_audit_is_opened_on_rows_that_are_all_out_with_someone_else(tmp_path):
    space = Workspace(tmp_path, made_rows(300)).run()
    hand_out(Batch(space.ids, "doubt"), space.store, ["a", "b"], "Ana", "ana.csv")
    assert not space.export(50, "Rui") and not space.store.audits


def test_two_people_who_always_have_a_batch_out_reach_a_promise(tmp_path):
    space = Workspace(tmp_path, graded_rows(700), target=0.8).run()
    out = {"Ana": [], "Rui": []}
    for turn in range(40):
        name = list(out)[turn % 2]
        if out[name]:
            space.take(space.filled(out[name]), f"{name}{turn}.csv")
        out[name] = space.export(40, name, 4)
        out[name] = [] if space.batch.ids == space.batch.shared else out[name]
        if not any(out.values()):
            break
    assert space.statuses["accepted"] > 150 and not space.promise["failed_tries"]
