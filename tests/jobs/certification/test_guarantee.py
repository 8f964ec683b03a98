import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulation import WORLDS, simulate
from bureau.jobs.certification import guarantee
from bureau.jobs.certification.sample_bias import predictions_differ, texts_differ
from bureau.jobs.certification.sequential import Claim
from bureau.jobs.certification.split import held_out_count, labels_needed, least_sample
from workspace import made_rows


def test_the_p_value_is_the_chance_of_missing_every_error():
    # One error too many among 20 unlabelled rows is 2, and all 2 must be among those 20 of 100.
    assert guarantee.p_value(100, 80, 0, Claim(0.95)) == pytest.approx(
        math.comb(20, 2) / math.comb(100, 2)
    )
    assert (
        guarantee.p_value(10**7, 59, 0, Claim(0.95))
        <= 0.05
        < guarantee.p_value(10**7, 58, 0, Claim(0.95))
    )


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize(("rows", "sampled", "copies"), [(200, 150, 1), (2000, 400, 4)])
def test_the_promise_fails_at_most_one_time_in_twenty(world, rows, sampled, copies):
    assert simulate(world, rows, sampled, copies, 200)["failed"] <= 0.05


def test_the_simulation_sees_a_test_that_is_too_lax(monkeypatch):
    assert simulate("honest confidence", 2000, 400, 1, 50)["accepted"] > 0.6
    monkeypatch.setattr("benchmarks.simulation.RISK", 0.5)
    assert simulate("every row just under the target", 2000, 400, 1, 200)["failed"] > 0.1


def test_a_small_file_with_no_errors_is_tested_where_it_can_pass():
    confidences, is_sampled = np.linspace(1, 0.99, 130), np.arange(130) % 13 < 7
    order = guarantee.thresholds(confidences, 70 / 130, Claim(0.95))
    tests = guarantee.certify(confidences, is_sampled, np.zeros(130, bool), order, Claim(0.95))
    assert tests[-1].rows == 130 and tests[-1].bound <= 3


def test_the_first_failure_ends_the_tests():
    confidences = np.repeat([0.9, 0.8, 0.7], [1000, 100, 20_000])
    is_sampled, is_wrong = np.arange(len(confidences)) % 5 == 0, confidences == 0.8
    tests = guarantee.certify(confidences, is_sampled, is_wrong, [0.9, 0.8, 0.7], Claim(0.95))
    assert [each.bound is not None for each in tests] == [True, False]


@given(st.sampled_from([0.8, 0.95, 0.99]), st.integers(0, 900))
def test_the_labels_that_are_said_to_be_needed_are_just_enough(target, others):
    needed = labels_needed(target, others)
    assert not held_out_count(target, needed - 1, others)
    counts = [held_out_count(target, needed + more, others) for more in range(9)]
    assert min(counts) >= least_sample(target)


def test_a_threshold_that_passes_with_no_reserve_is_the_last():
    confidences = np.repeat([0.9, 0.8], [1000, 20_000])
    is_sampled, is_wrong = np.arange(len(confidences)) % 5 == 0, np.zeros(len(confidences), bool)
    for errors in range(10):
        is_wrong[5 * errors] = True
        first, *later = guarantee.certify(
            confidences, is_sampled, is_wrong, [0.9, 0.8], Claim(0.95)
        )
        assert bool(later) == (first.bound is not None and first.bound - first.errors <= 39)


def test_predictions_that_are_no_random_sample_are_noticed():
    chance = random.Random(0)
    rows = [(chance.choice("ab"), chance.random()) for _ in range(2000)]

    def differ(key):
        ordered = sorted(rows, key=key)
        return predictions_differ(ordered[:200], ordered[200:])

    assert not differ(lambda _: chance.random())
    assert differ(lambda row: row[1]) and differ(lambda row: (row[0], chance.random()))


def test_texts_differ_by_their_length_or_their_words_and_not_by_a_serial_number():
    texts = [f"{row['text']}, ticket {n}" for n, row in enumerate(made_rows(600))]
    assert not texts_differ(texts[:200], texts[200:])

    def by_number(its):
        angles = np.array([int(text.split()[-1]) / 200 for text in its])
        return np.c_[np.cos(angles), np.sin(angles)]

    numbered = [f"{'ab'[n % 2]}, ticket {n}" for n in range(600)]
    assert not texts_differ(numbered[:200], numbered[200:], by_number)
    assert texts_differ(texts[:200], texts[200:], by_number)
    assert texts_differ((by_length := sorted(texts, key=len))[:200], by_length[200:])
    # The same letters in another order keep each text's length.
    assert texts_differ(texts[:200], texts[200:540] + [text[::-1] for text in texts[540:]])
