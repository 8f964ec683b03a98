"""Estimates of the tokens that a step would process, from its requests for a sample of rows."""

import zlib

from bureau.cascade import relevance
from bureau.cascade.kinds.weighing import MANY_LABELS
from bureau.cascade.step import ask
from bureau.cascade.types import Decision, Step, Task
from bureau.models.request import Reply, Request
from bureau.models.tokens import MARKUP_TOKENS, WRITTEN_TOKEN, common_prefix, rough_tokens

_SAMPLE = 24
_QUOTED_TOKENS = 12  # For a value that a grammar restricts to a quotation from the text.
_WRITTEN_SHARE = 0.4  # The share of `max_tokens` that any other reply is assumed to use.
# Per option, as an option is scored only until it differs from the others. When there are many
# labels, the classifier shortlists them.
_SCORED_TOKENS = 2


def _section_notes(step: Step, tasks: list[Task]) -> list[Decision]:
    """Choose the sections of long texts pseudo-randomly, since no embedding model is loaded."""
    replies = {
        (r.id, r.part): Reply(logprobs={o: zlib.crc32(f"{r.part}{o}".encode()) for o in r.options})
        for r in relevance.ask(step, tasks, [])
    }
    return list(relevance.notes(step, tasks, [], replies))  # type: ignore[arg-type]


def _prompt(request: Request) -> list[str]:
    texts = [*(message["content"] for message in request.messages), request.prefill]
    return [piece for text in texts for piece in [*[""] * MARKUP_TOKENS, *rough_tokens(text)]]


def _reply_tokens(request: Request) -> float:
    written = _QUOTED_TOKENS if request.grammar else _WRITTEN_SHARE * request.max_tokens
    return WRITTEN_TOKEN * written + _SCORED_TOKENS * min(MANY_LABELS, len(request.options))


def tokens_of_step(step: Step, tasks: list[Task], shared: Task) -> float:
    """Estimate the tokens that a step processes, counting shared prompt prefixes only once."""
    sample = [shared | task for task in tasks[:: max(1, len(tasks) // _SAMPLE)]]
    requests = list(map(Request.from_record, ask(step, sample, _section_notes(step, sample))))
    if not (prompts := sorted(map(_prompt, requests))):
        return 0
    opening = common_prefix(prompts[0], prompts[-1])
    own = sum(map(len, prompts)) - sum(map(common_prefix, prompts, prompts[1:])) - opening
    own_and_replies = own + sum(map(_reply_tokens, requests))
    if shared.get("multi"):  # The model is asked only about the most likely labels.
        own_and_replies *= min(1, MANY_LABELS / len(shared["options"]))
    return opening + own_and_replies * len(tasks) / len(sample)
