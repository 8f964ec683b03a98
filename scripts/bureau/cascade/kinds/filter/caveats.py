"""Why a filter's answer is not `likely` when too few rows are labelled to test the tiers."""

from bureau.cascade.kinds.base import Attempt, Case
from bureau.cascade.kinds.weighing import OPINIONS
from bureau.cascade.kinds.yes_no import YES

# A taught learner's fact: its leave-one-out recall of the teacher's matches.
MATCHES_FOUND = "matches_found"
NEGATION = "a condition may have a negation, which models often overlook"
UNTESTED_NO = "this row may be a missed match; too few rows are labelled to tell"
WEAK_YES = "the learned tier is not confident of this yes, and the text may be only related"
_LEAST_FOUND = 2 / 3
_LEAST_YES = 0.9  # The probability that a taught learner must give a match.


def caveat_of(case: Case, attempt: Attempt) -> str:
    """Return the reason why an answer is not `likely`, or an empty string.

    Two tiers that both miss the matches still agree on no. So their agreement counts only if the
    learner finds most of the matches that the model has found.
    """
    if case.task.get("negates"):
        return NEGATION
    if not case.task.get("few_labels"):
        return ""
    learned = case.learned["facts"] if case.learned else attempt.facts
    if attempt.answer is False:
        return UNTESTED_NO if learned.get(MATCHES_FOUND, 0) < _LEAST_FOUND else ""
    # A model says yes as confidently to a related text as to a match, so the learner must agree.
    return WEAK_YES if OPINIONS in learned and learned["prior"][YES] < _LEAST_YES else ""
