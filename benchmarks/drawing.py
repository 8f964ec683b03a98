"""Which rows a benchmark's job is given, and which of them have their label."""

import random
from collections import defaultdict

from bureau.files.errors import BureauError
from bureau.files.records import Record

_MOST_DRAWS_A_ROW = 20


def partly_labelled(rows: list[Record], count: int, seed: int) -> list[Record]:
    chosen = set(random.Random(f"labels {seed}").sample(range(len(rows)), count))
    return [row | {"label": row["label"] * (n in chosen)} for n, row in enumerate(rows)]


def spliced(rows: list[Record], count: int, seed: int) -> list[Record]:
    """Distinct texts: each has the first half of one row and the second of another of its label."""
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
