"""Why a filter's answer is not `likely` when too few rows are labelled to test the tiers."""

from bureau.cascade.kinds.base import Attempt, Case
from bureau.cascade.kinds.weighing import OPINIONS
from bureau.cascade.kinds.yes_no import YES

NEGATION = "a condition may have a negation, which models often overlook"
UNTESTED_NO = "too few rows are labelled to show that a no is not a missed match"
WEAK_YES = "the learned tier is not confident of this yes, and the text may be only related"
_LEAST_YES = 0.9  # A taught learner's own probability of a match.


def caveat_of(case: Case, attempt: Attempt) -> str:
    """Return the caveat, or an empty text if there is none.

    Tiers that read a condition more narrowly than its author meant it agree on no for the matches
    that they both miss. Neither their confidence nor their agreement shows when that has happened.
    """
    if case.task.get("negates"):
        return NEGATION
    if not case.task.get("few_labels"):
        return ""
    if attempt.answer is False:
        return UNTESTED_NO
    # A model says yes as confidently to a related text as to a match, so the learner must vouch.
    learned = case.learned["facts"] if case.learned else attempt.facts
    return WEAK_YES if OPINIONS in learned and learned["prior"][YES] < _LEAST_YES else ""
