"""Limits on requests, so that they fit the rest of a policy's budget.

Compute is counted in tokens of prompt and reply, times the model's parameters in billions.
"""

from dataclasses import replace
from math import floor

from bureau.models.engines import engine_of
from bureau.models.request import Card, Reply, Request

OVER_BUDGET: Reply = {"error": "more than the rest of the budget allows", "over_budget": True}
_FEWEST_TOKENS = 48  # A shorter reply is not worth the cost of its prompt.
_ROUNDING = 0.01  # A reply's compute is stored with this precision.


def compute_of(tokens: int, card: Card) -> float:
    return tokens * card["parameters"] / 1e9


def affordable(
    requests: list[Request], allowances: list[float], cards: list[Card]
) -> list[Request | None]:
    """Shorten each request's reply to fit its allowance, or replace the request with None.

    The allowance must pay for the request on all of the models in `cards`.
    """
    counts = [engine_of(card["source"]).prompt_tokens(card, requests) for card in cards]
    rate = sum(compute_of(1, card) for card in cards)
    kept: list[Request | None] = []
    for request, allowance, tokens in zip(
        requests, allowances, zip(*counts, strict=True), strict=True
    ):
        left = allowance - sum(map(compute_of, tokens, cards)) - _ROUNDING * len(cards)
        longest = min(request.max_tokens, floor(left / rate))
        fits = longest >= min(request.max_tokens, _FEWEST_TOKENS)
        kept.append(replace(request, max_tokens=longest) if fits else None)
    return kept
