"""One attempt out of those of several models."""

from dataclasses import asdict, replace

from bureau.cascade.kinds.base import Attempt


def vote(attempts: dict[str, Attempt]) -> tuple[str, Attempt]:
    """The commonest answer among those of most merit, and its model. A tie goes to the last."""

    def standing(model: str) -> tuple[float, int]:
        own = attempts[model]
        alike = sum((a.answer, a.merit) == (own.answer, own.merit) for a in attempts.values())
        return own.merit, alike

    winner = max(reversed(attempts), key=standing)
    if len(attempts) == 1:
        return winner, attempts[winner]
    votes = [{"model": model, **asdict(attempt)} for model, attempt in attempts.items()]
    return winner, replace(attempts[winner], votes=votes)
