"""Selection of the rows that a benchmark uses, and of those that keep their label."""

import random
from collections import defaultdict

from bureau.files.errors import BureauError
from bureau.files.records import Record

_MOST_DRAWS_A_ROW = 20


def partly_labelled(rows: list[Record], count: int, seed: int) -> list[Record]:
    chosen = set(random.Random(f"labels {seed}").sample(range(len(rows)), count))
    return [row | {"label": row["label"] * (n in chosen)} for n, row in enumerate(rows)]


def spliced(rows: list[Record], count: int, seed: int) -> list[Record]:
    """Return `count` distinct rows, each joining the halves of two texts with the same label."""
    draw, alike, made = random.Random(seed), defaultdict(list), dict[str, Record]()
    for row in rows:
        alike[row["label"]].append(row["text"].split())
    for _ in range(_MOST_DRAWS_A_ROW * count):
        row = draw.choice(rows)
        first, second = row["text"].split(), draw.choice(alike[row["label"]])
        text = " ".join(first[: len(first) // 2] + second[len(second) // 2 :])
        made.setdefault(text, row | {"text": text})
        if len(made) == count:
            return list(made.values())
    raise BureauError(f"{len(rows):,} rows are too few to make {count:,} distinct texts")
