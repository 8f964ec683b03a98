"""Which rows a person is asked about, and what they are told to expect."""

import random
import re
from dataclasses import replace

from bureau.jobs.learning.recheck import disputed
from bureau.jobs.learning.results import Prediction
from bureau.jobs.output.counts import count_labels, undercount_lines
from workspace import Workspace, graded_rows, made_rows


def after(space, labels):
    while space.statuses["given"] < labels:
        space.take(space.filled(space.export()))
    return space


def number(pattern, text):
    return int(re.search(pattern, text)[1].replace(",", ""))


def test_the_first_forecast_comes_after_a_hundred_labels_and_is_near_the_outcome(tmp_path):
    expected = accepted = 0
    for seed in range(3):  # One audit's luck can be worth more than a third.
        (tmp_path / str(seed)).mkdir()
        space = Workspace(tmp_path / str(seed), graded_rows(1200, seed), target=0.8).run()
        assert "says what to expect" in space.said and "expect to label" not in space.said
        forecast = r"At 80%, expect to label about [\d,]+ more .* cover about ([\d,]+) of the 1,200"
        expected += number(forecast, after(space, 100).said)
        accepted += space.label_until_done().statuses["accepted"]
    assert abs(expected - accepted) < expected / 3


def test_a_target_that_is_out_of_reach_is_called_so_beside_one_that_is_not(tmp_path):
    space = after(Workspace(tmp_path, graded_rows(600), target=0.99).run(), 100)
    assert "At 99%, labelling will save little" in space.said and "out of reach" in space.said
    assert re.search(r"expect to label .* \(--target 0\.\d+\)", space.said)
    space.label_until_done()
    assert space.statuses == {"given": 600} and not space.promise["promised"]
    assert "every row is labelled, so no promise is needed" in space.said


def test_a_frequent_text_is_asked_about_however_confident_the_classifier_is(tmp_path):
    rows = graded_rows(1000)
    space = after(Workspace(tmp_path, rows).run(), 200)
    rows += [made_rows(1, seed=5)[0] | {"confidence": 1.0}] * 170
    space.run()
    # It is not left to the luck of the random rows.
    vars(space.results)["random_order"] = space.ids[:1000]
    assert space.export()[0]["text"] == rows[-1]["text"]


def test_screening_shows_what_was_found_and_an_estimate_of_the_recall(tmp_path):
    rows = [
        row | {"truth": "b" if n < 150 else "a", "said": "b" if n < 150 else "a"}
        for n, row in enumerate(made_rows(1000))
    ]
    space = Workspace(tmp_path, rows, target=0, recall={"b": 0.95}).run()
    assert "Screening" not in space.said
    found = sum(rows[n]["truth"] == "b" for n in after(space, 150).with_status("given"))
    last = [each.label for each in space.store.history[-100:]].count("b")
    assert f"found {found} rows with 'b', {last} of them in the last 100" in space.said
    assert abs(number(r"which is not a promise: (\d+)%", space.said) - found / 1.5) < 6


def test_counts_are_corrected_in_rounds_by_their_random_rows(tmp_path):
    chance = random.Random(0)
    rows = [
        row | {"said": "a", "truth": "b" if chance.random() < 0.2 else "a"}
        for row in graded_rows(3000)
    ]
    space = after(Workspace(tmp_path, rows, target=0).run(), 40)
    counts, unreached = count_labels(space.results, space.store, space.outcome)
    assert counts[0]["estimate"] is None
    assert "undercounted" in undercount_lines(space.results, space.store, unreached)[0]
    after(space, 200)
    results = replace(space.results, left_out=dict.fromkeys(space.ids, Prediction("a", 0.8)))
    (_, rare), unreached = count_labels(results, space.store, space.outcome)
    true = sum(row["truth"] == "b" for row in rows)
    assert rare["answered"] < 100 < rare["ci_low"] < true < rare["ci_high"] < 2 * true
    assert not undercount_lines(results, space.store, unreached)


def test_an_audit_of_the_whole_file_corrects_the_counts_of_the_unlabelled_rows_alone(tmp_path):
    rows = [row | {"confidence": 0.6} for row in made_rows(600)]
    space = after(Workspace(tmp_path, rows, target=0).run(), 200)
    for row in rows:
        row["confidence"] = 0.999
    space.run(target=0.8).label_until_done()
    # The classifier is right on every unlabelled row, but errs on one of its own training rows.
    guesses = {i: Prediction(label, 0.8) for i, label in space.store.settled.labels.items()}
    wrong = next(i for i in space.results.random_sample(space.store) if guesses[i].answer == "b")
    results = replace(space.results, left_out=guesses | {wrong: Prediction("a", 0.8)})
    for count in count_labels(results, space.store, space.outcome)[0]:
        assert count["estimate"] == sum(row["truth"] == count["label"] for row in rows)


def test_the_most_disputed_labels_come_first_and_an_audits_draws_never(tmp_path):
    space = Workspace(tmp_path, made_rows(640)).run().label_until_done()
    drawn = next(iter(space.store.history)).id
    chosen = space.with_status("accepted")[:4]
    space.run(corrections=space.corrections(dict.fromkeys(chosen, "a")))
    said = [Prediction("b", 0.95), Prediction("b", 0.99), Prediction("b", 0.6), Prediction("a", 1)]
    left_out = {space.ids[n]: each for n, each in zip(chosen, said, strict=True)}
    results = replace(space.results, left_out=left_out | {drawn: Prediction("c", 1)})
    assert disputed(results, space.store) == [space.ids[chosen[1]], space.ids[chosen[0]]]


def test_a_new_copy_of_an_accepted_text_is_asked_about(tmp_path):
    space = Workspace(tmp_path, made_rows(640)).run().label_until_done()
    space.rows += [space.rows[n] for n in space.with_status("accepted")[:5]]
    assert space.run().statuses["review"] + space.statuses["likely"] == 5
    assert space.label_until_done().statuses.keys() == {"accepted", "given"}
