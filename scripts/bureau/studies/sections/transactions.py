"""The sections study's tasks: lists of 18 transactions to filter by category and region.

A few transactions meet both conditions, a few decoys meet only one, and the rest meet neither.
"""

import random
from collections.abc import Callable, Iterator

from bureau.files.records import Record

RECORDS = 18
MATCHES = (2, 5)
DECOYS = (2, 4)
PLAIN_FIELDS = {
    "category": ["fuel", "groceries", "medicine", "clothing", "electronics", "lodging"],
    "region": ["north", "south", "east", "west", "central"],
}

Wording = Callable[[random.Random, str, str], str]


def plain_tasks(split: str, seed: int, count: int) -> Iterator[Record]:
    def word(chance: random.Random, category: str, region: str) -> str:
        return f"category: {category}, region: {region}, ${chance.randint(10, 999)}"

    return (_task(f"{split}-{n}", seed, PLAIN_FIELDS, word) for n in range(1, count + 1))


def sentence_tasks(split: str, seed: int, count: int, phrases: Record) -> Iterator[Record]:
    """Generate tasks whose records are sentences, from one split of data/sentences.yaml."""

    def word(chance: random.Random, category: str, region: str) -> str:
        sentence: str = chance.choice(phrases["frames"]).format(
            thing=chance.choice(phrases["category"][category]),
            place=chance.choice(phrases["region"][region]),
            amount=chance.randint(10, 99),
        )
        return sentence[0].upper() + sentence[1:]

    fields = {name: list(phrases[name]) for name in PLAIN_FIELDS}
    return (_task(f"{split}-{n}", seed, fields, word) for n in range(1, count + 1))


def _task(name: str, seed: int, fields: dict[str, list[str]], word: Wording) -> Record:
    # A seed for each task, so that a shorter set is the start of a longer one.
    chance = random.Random(f"{seed} {name}")
    wanted = {field: chance.choice(values) for field, values in fields.items()}

    def value(field: str, matches: bool) -> str:
        others = [each for each in fields[field] if each != wanted[field]]
        return wanted[field] if matches else chance.choice(others)

    roles = [(True, True)] * chance.randint(*MATCHES)
    roles += chance.choices([(True, False), (False, True)], k=chance.randint(*DECOYS))
    roles += [(False, False)] * (RECORDS - len(roles))
    chance.shuffle(roles)
    by_id = {f"T{number}": role for number, role in enumerate(roles, 1)}
    return {
        "id": name,
        "kind": "filter",
        "conditions": [f"the {field} is {each}" for field, each in wanted.items()],
        "fields": fields,
        "records": {
            key: word(chance, value("category", category), value("region", region))
            for key, (category, region) in by_id.items()
        },
        "gold": [key for key, role in by_id.items() if all(role)],
    }
