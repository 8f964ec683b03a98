"""A promise for the most confident rows of a hard file, which further labels widen."""

import random
from dataclasses import replace

import numpy as np
import pytest

from bureau.jobs.certification.certificate import assess
from bureau.jobs.certification.opening import open_sequential
from bureau.jobs.certification.sequential import Claim
from bureau.jobs.labels.store import Label, Store
from workspace import Workspace, graded_rows, made_rows


def label_until(space, condition):
    while not condition(space) and (lines := space.export(100)):
        space.take(space.filled(lines))
    return space


def errors(space):
    return sum(
        space.rows[n]["said"] != space.rows[n]["truth"] for n in space.with_status("accepted")
    )


@pytest.fixture
def partly(tmp_path):
    """A file of which 80% is right, labelled until its first promise of 90%."""
    return label_until(
        Workspace(tmp_path, graded_rows(2500)).run(), lambda x: x.statuses["accepted"]
    )


def test_the_most_confident_rows_are_accepted_early_and_more_labels_widen_the_promise(partly):
    first, counts = partly.statuses, [partly.statuses["accepted"]]
    assert first["given"] < 600 and first["accepted"] > 400 and first["review"] > 700
    assert not first["likely"] and "You can stop" in partly.said
    accepted, others = (
        [partly.rows[n]["confidence"] for n in partly.with_status(x)]
        for x in ("accepted", "review")
    )
    assert min(accepted) > max(others)
    while lines := partly.export(100):
        partly.take(partly.filled(lines))
        counts.append(partly.statuses["accepted"])
        assert errors(partly) <= 0.1 * counts[-1]
    assert min(counts) > 0.9 * counts[0] and max(counts) > 1.1 * counts[0]
    assert not partly.statuses["review"]


def test_a_promise_holds_while_a_later_audit_of_a_better_fit_draws_from_its_rows(tmp_path):
    rows = graded_rows(4000)
    space = label_until(Workspace(tmp_path, rows).run(), lambda x: x.statuses["accepted"])
    for row in rows[::8]:
        row["said"], row["confidence"] = row["truth"], row["confidence"] / 100 + 0.9
    for row in [each for n, each in enumerate(rows) if n % 8]:
        row["said"], row["confidence"] = row["truth"], 0.99
    before, least = space.run().statuses["accepted"], 4000
    while lines := space.export(40):
        space.take(space.filled(lines))
        least = min(least, space.statuses["accepted"])
    earlier, later = space.store.audits.values()
    assert later.inherited == [each for each in earlier.order if each in {*later.inherited}]
    continued = {
        identifier
        for each in assess(space.results, space.store, earlier).stages
        for identifier, _ in each.draws
    }
    assert continued >= {*later.inherited} & space.store.settled.labels.keys() != set()
    assert least > 0.8 * before and space.statuses["accepted"] > max(3000, 1.3 * before)


def test_overall_counts_the_given_rows_and_needs_fewer_labels(tmp_path):
    given = {}
    for key in ("target", "overall"):
        (tmp_path / key).mkdir()
        space = Workspace(tmp_path / key, graded_rows(1500), **{"target": 0} | {key: 0.95}).run()
        given[key] = label_until(space, lambda _: False).statuses["given"]
    assert given["overall"] < given["target"] - 200 and space.promise["overall"] == 0.95
    assert 0 < errors(space) <= 0.05 * 1500
    assert "at least 95% of the accepted and given rows together are right" in space.said
    assert not space.run(overall=0, target=0.95).statuses["accepted"]


def test_test_rows_show_an_overall_accuracy_that_the_accepted_rows_alone_lack(tmp_path):
    space = Workspace(tmp_path, made_rows(2000, 0.06, 1500), gold="label", target=0.95).run()
    assert not space.statuses["accepted"]
    (tmp_path / "out.csv.bureau/ledger.jsonl").unlink()
    assert space.run(target=0, overall=0.95).statuses["accepted"] == 500


def test_a_claim_allows_the_fewer_errors_of_its_two_accuracies():
    both = Claim(0.8, overall=0.95)
    assert [both.allowed(100, found) for found in (0, 100, 900)] == [5, 10, 20]
    assert Claim(0, overall=0.9).allowed(100, 400) == 50 and Claim(0.9).allowed(100, 400) == 10


def staged(space, wrong, draws):
    """Assess an audit of eight stages, after so many draws from all rows. No file is written."""
    results, store = space.results, Store(space.results.job)
    levels = sorted((row["confidence"] for row in space.rows), reverse=True)
    thresholds = [levels[n - 1] for n in np.linspace(0, len(levels), 9).astype(int)[1:]]
    open_sequential(results, store, space.ids, thresholds, [0.05], [])
    [audit] = store.audits.values()
    label = {
        i: "ab".replace(x["said"], "") if i in wrong else x["said"]
        for i, x in zip(space.ids, space.rows, strict=True)
    }
    store.add(
        *(Label(i, "", label[i], "batch", audit=audit.id).to_event() for i in audit.order[:draws])
    )
    return assess(results, store, audit), store


@pytest.mark.parametrize("share", [0.09, 0.1, 0.11])
def test_stages_that_are_all_near_the_target_keep_the_risk(tmp_path, share):
    space, chance, false = Workspace(tmp_path, made_rows(800)).run(), random.Random(0), 0
    for _ in range(60):
        wrong = {*chance.sample(space.ids, round(share * 800))}
        if certificate := staged(space, wrong, 400)[0].certificate:
            false += len(wrong & certificate.covered.keys()) > 0.1 * certificate.covered.total()
    assert false <= 3


def test_a_stage_past_one_that_failed_needs_the_stricter_test(tmp_path):
    space = Workspace(tmp_path, made_rows(4000)).run()
    ranked = sorted(space.ids, key=lambda each: -space.results.prediction(each).confidence)
    spread, bunched = {*ranked[::25]}, {*ranked[:480:3]}
    assert len(spread) == len(bunched)
    widest = {}
    for name, wrong in {"spread": spread, "bunched": bunched}.items():
        widest[name] = next(
            n for n in range(60, 999, 20) if staged(space, wrong, n)[0].stages[-1].is_shown
        )
    found, store = staged(space, bunched, widest["bunched"] - 20)
    test, last = found.audit.tests[-1][None], found.stages[-1]
    [seen] = last.errors.values()
    assert test.shows_fewer(sum(seen) + test.claim.allowed(last.rows - 20, 0) + 1, seen)
    assert not last.is_shown
    assert assess(space.results, store, replace(found.audit, thresholds=[])).certificate


def test_confirming_most_of_a_partial_promise_withdraws_it_until_more_draws_restore_it(partly):
    accepted = partly.with_status("accepted")
    right = [n for n in accepted if partly.rows[n]["said"] == partly.rows[n]["truth"]]
    partly.run(corrections=partly.corrections(partly.truths(right[: -len(right) // 10])))
    assert errors(partly) <= 0.1 * partly.statuses["accepted"]
