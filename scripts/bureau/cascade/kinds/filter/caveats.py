"""Why a filter's answer is not `likely` when too few rows are labelled to test the tiers."""

from bureau.cascade.kinds.base import Attempt
from bureau.cascade.types import Task

NEGATION = "a condition may have a negation, which models often overlook"
UNTESTED_NO = "too few rows are labelled to show that a no is not a missed match"


def caveat_of(task: Task, attempt: Attempt) -> str:
    """Return the caveat, or an empty text if there is none.

    Tiers that read a condition more narrowly than its author meant it agree on no for the matches
    that they both miss. Neither their confidence nor their agreement shows when that has happened.
    """
    if task.get("negates"):
        return NEGATION
    return UNTESTED_NO if task.get("few_labels") and attempt.answer is False else ""
