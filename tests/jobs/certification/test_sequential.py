"""The audit's test, by exact sums over every order of the draws."""

import numpy as np
import pytest

from bureau.jobs.certification.guarantee import recall_threshold
from bureau.jobs.certification.sequential import Claim, Sequential


def chance_of_a_false_promise(test, errors):
    """With a look after every draw, on rows that hold this many errors."""
    alive, total = np.ones(1), 0.0
    for drawn in range(1, test.rows):
        wrong, left = np.arange(drawn), test.rows - drawn + 1
        share = np.clip((errors - wrong) / left, 0, 1)
        alive = np.r_[alive * (1 - share), 0] + np.r_[0, alive * share]
        wrong = np.arange(drawn + 1)
        allowed = test.claim.allowed(test.rows - drawn, test.found + wrong)
        is_promised = test.rules_out(wrong + allowed + 1, wrong, drawn)
        total += alive[is_promised & (errors - wrong > allowed)].sum()
        alive[is_promised] = 0
    return total


@pytest.mark.parametrize(
    ("claim", "rows", "counts"),
    [
        (Claim(0.9), 150, range(8, 18)),
        (Claim(0.95), 400, (12, 15, 17, 19, 21, 25)),
        (Claim(0.95, "yes"), 300, (4, 6, 7, 9)),
    ],
)
def test_looking_after_every_draw_keeps_the_risk(claim, rows, counts):
    chances = [
        chance_of_a_false_promise(Sequential(claim, rows, 100, 0.05, 0.02), n) for n in counts
    ]
    assert 0.005 < max(chances) <= 0.05


def test_the_forecast_is_where_the_test_passes():
    test = Sequential(Claim(0.95), 10_000, 0, 0.03, 0.01)
    draws = test.draws_left(0.01)
    for drawn, passes in ((draws, True), (0.85 * draws, False)):
        wrong = 0.01 * drawn
        errors = wrong + test.claim.allowed(test.rows - drawn, 0) + 1
        assert test.rules_out(errors, wrong, drawn)[0] == passes
    assert test.draws_left(0) < draws < test.draws_left(0.03) < 9000 < test.draws_left(0.06)


def test_a_recall_takes_enough_rows_of_its_label():
    missed = np.array([0.6, 0.9, 0.7])
    assert recall_threshold(missed, 58, 0.95, 0.05) == np.inf
    found = [recall_threshold(missed, count, 0.95, 0.05) for count in (59, 93, 124, 153)]
    assert found == [0.9001, 0.7001, 0.6001, 0]
