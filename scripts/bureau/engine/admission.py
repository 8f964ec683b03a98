"""Which waiting prompts to read in the next pass, and from which held prefixes.

A pass has a fixed cost of several tokens, so short prompts are read together. llama.cpp does
that only for as many tokens in each stream, so the shorter ones read some of their prefix again.
"""

from dataclasses import dataclass

from bureau.engine.sizing import CHUNK_TOKENS, SHORTEST_READ

LOOK_AHEAD = 12


@dataclass(frozen=True)
class Entry:
    index: int  # In the list of waiting prompts.
    stream: int
    source: int  # The stream whose prefix it starts from.


def common_prefix(first: list[int], second: list[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


def _reusable(prompt: list[int], held: list[int]) -> int:
    return min(common_prefix(prompt, held), max(0, len(prompt) - SHORTEST_READ))


def next_pass(
    waiting: list[list[int]], held: list[list[int]], free: list[int]
) -> tuple[list[Entry], int]:
    """The first waiting prompt and those that go well with it, and the tokens to read of each."""
    shared = {i: [_reusable(prompt, each) for each in held] for i, prompt in enumerate(waiting)}
    # What is left to read of each in a later pass, when this one's prompts are held too.
    later = {i: len(waiting[i]) - max(counts) for i, counts in shared.items()}
    entries: list[Entry] = []
    length = 0
    for stream in free:
        choices = []
        for index, counts in shared.items():
            # A copy moves the whole buffer, which costs about as much as reading two tokens.
            source = counts.index(max(counts)) if max(counts) > counts[stream] + 2 else stream
            longest = max(length, len(waiting[index]) - counts[source])
            waste = (longest - length) * len(entries) + longest - later[index]
            prompts = [waiting[index], *(waiting[entry.index] for entry in entries)]
            fits = len(prompts) * longest <= CHUNK_TOKENS and min(map(len, prompts)) >= longest
            is_short = min(map(len, prompts)) < SHORTEST_READ
            if (fits and waste <= SHORTEST_READ and not is_short) if entries else index == 0:
                choices.append((waste, index, source, longest))
        if not choices:
            break
        _, index, source, length = min(choices)
        entries.append(Entry(index, stream, source))
        del shared[index]
        for other, counts in shared.items():
            counts[stream] = counts[source]
            remaining = len(waiting[other]) - _reusable(waiting[other], waiting[index])
            later[other] = min(later[other], remaining)
    return entries, length
