"""Choosing one attempt from those of several models."""

from dataclasses import asdict, replace

from bureau.cascade.kinds.base import Attempt


def vote(attempts: dict[str, Attempt]) -> tuple[str, Attempt]:
    """Return the winning model and its attempt.

    The most common answer among those with the most merit wins. The last model breaks a tie.
    """

    def standing(model: str) -> tuple[float, int]:
        own = attempts[model]
        alike = sum((a.answer, a.merit) == (own.answer, own.merit) for a in attempts.values())
        return own.merit, alike

    winner = max(reversed(attempts), key=standing)
    if len(attempts) == 1:
        return winner, attempts[winner]
    votes = [{"model": model, **asdict(attempt)} for model, attempt in attempts.items()]
    return winner, replace(attempts[winner], votes=votes)
