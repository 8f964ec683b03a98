import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.benchmarks.simulation import WORLDS, simulate
from bureau.jobs.certification import guarantee
from bureau.jobs.certification.split import certifying_count, labels_needed, least_sample
from bureau.jobs.certification.sample_bias import differences, warnings


def test_the_p_value_is_the_chance_of_missing_every_error():
    # One error too many among 20 unlabelled rows is 2, and all 2 must be among those 20 of 100.
    assert guarantee.p_value(100, 80, 0, 0.95) == pytest.approx(
        math.comb(20, 2) / math.comb(100, 2)
    )
    assert guarantee.p_value(10**7, 59, 0, 0.95) <= 0.05 < guarantee.p_value(10**7, 58, 0, 0.95)


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize(("rows", "sampled", "copies"), [(200, 150, 1), (2000, 400, 4)])
def test_the_promise_fails_at_most_one_time_in_twenty(world, rows, sampled, copies):
    assert simulate(world, rows, sampled, copies, 200)["failed"] <= 0.05


def test_the_simulation_sees_a_test_that_is_too_lax(monkeypatch):
    assert simulate("honest confidence", 2000, 400, 1, 50)["accepted"] > 0.6
    monkeypatch.setattr("bureau.benchmarks.simulation.RISK", 0.5)
    assert simulate("every row just under the target", 2000, 400, 1, 200)["failed"] > 0.1


def test_a_small_file_with_no_errors_is_tested_where_it_can_pass():
    confidences, is_sampled = np.linspace(1, 0.99, 130), np.arange(130) % 13 < 7
    order = guarantee.thresholds(confidences, 70 / 130, 0.95)
    tests = guarantee.certify(confidences, is_sampled, np.zeros(130, bool), order, 0.95)
    assert guarantee.last_passed(tests).rows == 130


def test_the_first_failure_ends_the_tests():
    confidences = np.repeat([0.9, 0.8, 0.7], [1000, 100, 20_000])
    is_sampled, is_wrong = np.arange(len(confidences)) % 5 == 0, confidences == 0.8
    tests = guarantee.certify(confidences, is_sampled, is_wrong, [0.9, 0.8, 0.7], 0.95)
    assert len(tests) == 2 and guarantee.last_passed(tests).threshold == 0.9


@given(st.sampled_from([0.8, 0.95, 0.99]), st.integers(0, 900))
def test_the_labels_that_are_said_to_be_needed_are_just_enough(target, others):
    needed = labels_needed(target, others)
    assert not certifying_count(target, needed - 1, others)
    counts = [certifying_count(target, needed + more, others) for more in range(9)]
    assert min(counts) >= least_sample(target)


def test_labelled_rows_that_are_no_random_sample_are_noticed():
    chance = random.Random(0)
    rows = [
        {
            "number": n,
            "length": chance.randint(5, 99),
            "confidence": chance.random(),
            "label": chance.choice("ab"),
        }
        for n in range(2000)
    ]

    def unlike(key):
        ordered = sorted(rows, key=key)
        return differences(ordered[:200], ordered[200:])

    assert unlike(lambda _: chance.random()) == []
    assert unlike(lambda row: row["number"]) == ["their place in the file"]
    assert unlike(lambda row: row["length"]) == ["their length"]
    assert unlike(lambda row: (row["label"], chance.random())) == ["the answers that they get"]


def test_correcting_the_first_rows_raises_no_doubt_about_a_random_sample():
    roles = ["certifies" if n % 4 == 0 else "corrected" if n < 500 else "" for n in range(1000)]
    rows = [{"id": str(number), "role": role} for number, role in enumerate(roles)]
    assert not warnings(rows, {}, ["text"] * 1000)
    assert "their place" in warnings(sorted(rows, key=lambda row: row["role"]), {}, ["t"] * 1000)[0]
