"""Check that no model lists a record in one block and omits it in an overlapping one."""

from bureau.cascade.checks import Check, Verdict
from bureau.cascade.kinds.base import Attempt, Case


def run(case: Case, attempt: Attempt, _: bool) -> Verdict:
    ballots = [vote["facts"]["blocks"] for vote in attempt.votes] or [attempt.facts["blocks"]]
    split = sum(len(set(blocks.values())) > 1 for blocks in ballots)
    reason = f"the blocks disagree for {split} of {len(ballots)} models"
    return Verdict(not split, reason if split else "the blocks agree", {"disagreeing": split})


CHECK = Check(("filter",), run)
