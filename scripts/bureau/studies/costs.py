"""The cost of a policy, computed from figures stored with its replies.

The result is the same whether the replies came from the cache or were computed in this run.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby
from statistics import fmean
from typing import Any

from bureau.files.records import Record
from bureau.models.tokens import WRITTEN_TOKEN, common_prefix, rough_tokens

ESTIMATED_WATTS = 24  # The study's figure for its laptop.
_LOADING = 100  # Loading a model takes about as long as reading this many tokens.


def cost_shares(replies: Sequence[Mapping[str, Any]]) -> tuple[float, list[float]]:
    """Return the fixed cost of starting a step, and the cost of each of its replies.

    The unit is one token read by a model with a billion parameters. A prefix that prompts share
    counts once, because the engine reads it once. Its length is estimated from the prompts' text,
    so the cost does not depend on the machine or the cache.
    """
    start, shares = 0.0, [0.0] * len(replies)
    for model in dict.fromkeys(reply["model"] for reply in replies):
        prompts = sorted(
            (rough_tokens(reply["prompt"]), number)
            for number, reply in enumerate(replies)
            if reply["model"] == model and reply.get("compute")
        )
        before = prompts[0][0][: common_prefix(prompts[0][0], prompts[-1][0])] if prompts else []
        for place, (pieces, number) in enumerate(prompts):
            read, written = (replies[number][f"{k}_tokens"] for k in ("prompt", "written"))
            billions = replies[number]["compute"] / (read + written)
            shared = read * common_prefix(before, pieces) / max(1, len(pieces))
            shares[number] = billions * (read - shared + WRITTEN_TOKEN * written)
            start += 0 if place else billions * (shared + _LOADING)
            before = pieces
    return start, shares


def computed(runs: list[list[Record]]) -> list[list[Record]]:
    """Return the replies that an empty cache would compute, with a list for each model load."""
    seen: set[str] = set()
    kept = []
    for step in runs:
        for _, replies in groupby(step, key=lambda reply: reply["model"]):
            new = {r["key"]: r for r in replies if "error" not in r and r["key"] not in seen}
            seen.update(new)
            if new:
                kept.append(list(new.values()))
    return kept


def model_seconds(runs: list[list[Record]]) -> tuple[float, float]:
    """Return the seconds spent on inference and the seconds spent loading models.

    Each run is charged one average load, even if its cached replies came from several loads.
    """
    runs = computed(runs)
    inference = sum(reply["seconds"] for replies in runs for reply in replies)
    return inference, sum(fmean(reply["load_seconds"] for reply in replies) for replies in runs)


def costs(runs: list[list[Record]], check_seconds: float, tiers: list[str]) -> Record:
    inference, loads = model_seconds(runs)
    seconds = inference + loads + check_seconds
    replies = [reply for each in computed(runs) for reply in each]
    measured = bool(replies) and all(reply["watts"] for reply in replies)
    watts = (
        fmean([r["watts"] for r in replies], [r["seconds"] for r in replies])
        if measured
        else ESTIMATED_WATTS
    )
    machines = sorted({f"{reply['hardware']}, {reply['threads']} threads" for reply in replies})
    return {
        "seconds": round(seconds, 2),
        "tokens": sum(reply["prompt_tokens"] + reply["written_tokens"] for reply in replies),
        "cost": round(sum(start + sum(its) for start, its in map(cost_shares, computed(runs)))),
        "processed_tokens": sum(
            reply["read_tokens"] + reply["written_tokens"] for reply in replies
        ),
        **{f"calls_{tier}": sum(reply["tier"] == tier for reply in replies) for tier in tiers},
        "inference_seconds": round(inference, 2),
        "load_seconds": round(loads, 2),
        "check_seconds": round(check_seconds, 2),
        "peak_mib": max((reply["peak_mib"] for reply in replies), default=None),
        "energy_joules": round(watts * seconds),
        "energy_source": "measured" if measured else f"estimate ({ESTIMATED_WATTS} W)",
        "hardware": machines,
    }
