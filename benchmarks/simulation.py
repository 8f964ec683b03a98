"""How often the promise fails, on simulated files in which every error is known."""

from collections.abc import Callable
from itertools import product

import numpy as np

from bureau.files.records import Record
from bureau.jobs.certification.audit import RISK
from bureau.jobs.certification.guarantee import Numbers, certify, thresholds
from bureau.jobs.certification.sequential import Claim

TARGET = 0.95
# Each maps the error probability implied by a row's confidence to its true error probability.
WORLDS: dict[str, Callable[[Numbers], Numbers]] = {
    "honest confidence": lambda claimed: claimed,
    "three times too sure": lambda claimed: np.minimum(1, 3 * claimed),
    "every row just under the target": lambda claimed: np.full_like(claimed, 0.051),
    "every row just over the target": lambda claimed: np.full_like(claimed, 0.04),
    "errors among the surest": lambda claimed: np.where(claimed < 0.002, 0.12, claimed / 4),
}
SIZES = ((200, 150), (1000, 300), (10_000, 600))  # The numbers of rows and of test rows.


def simulate(world: str, rows: int, sampled: int, copies: int, runs: int) -> Record:
    """Return the promise's failure rate and the mean share of rows accepted in simulated runs.

    With `copies` above 1, texts repeat unevenly, and duplicates are right or wrong together.
    """
    chance = np.random.default_rng(0)
    failures, accepted = 0, 0.0
    for _ in range(runs):
        claimed = chance.beta(0.25, 2, rows)
        is_wrong = chance.random(rows) < WORLDS[world](claimed)
        text = np.arange(rows) if copies == 1 else (chance.random(rows) ** 3 * rows / copies)
        confidences, is_wrong = 1 - claimed[text.astype(int)], is_wrong[text.astype(int)]
        is_sampled = chance.permutation(rows) < sampled
        order = thresholds(confidences, sampled / rows, Claim(TARGET), RISK)
        tests = certify(confidences, is_sampled, is_wrong, order, Claim(TARGET), RISK)
        for passed in [each for each in tests if each.bound is not None][-1:]:
            taken = (confidences >= passed.threshold) & ~is_sampled
            failures += bool(is_wrong[taken].sum() > (1 - TARGET) * taken.sum() + 1e-9)
            accepted += taken.sum() / (rows - sampled)
    return {"failed": round(failures / runs, 4), "accepted": round(float(accepted) / runs, 3)}


def guarantee(runs: int = 2000) -> Record:
    """Simulate how often under 95% of the accepted, unlabelled rows are right."""
    return {
        f"{world}, {sampled} of {rows} rows, {'with' if copies > 1 else 'no'} duplicates": simulate(
            world, rows, sampled, copies, runs
        )
        for world, (rows, sampled), copies in product(WORLDS, SIZES, (1, 4))
    }
