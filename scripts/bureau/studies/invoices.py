"""Brazilian invoice texts, generated from data/invoices.yaml, that each name two companies."""

import random
from typing import Any

from bureau.cascade.values.tax_ids import has_right_check_digits, parse_tax_id
from bureau.files.records import Record
from bureau.files.shipped import ROOT
from bureau.files.text import read_yaml


def _cnpj(chance: random.Random) -> str | None:
    body = f"{chance.randrange(10**7, 10**8)}000{chance.randint(1, 3)}"
    whole = (f"{body}{digits:02}" for digits in range(100))
    return parse_tax_id(next(filter(has_right_check_digits, whole)))


def make_invoices(split: str, count: int) -> list[Record]:
    phrases: Any = read_yaml(ROOT / "data" / "invoices.yaml")
    chance, made = random.Random(split), []
    for number in range(count):
        seller, buyer = chance.sample(phrases["companies"], 2)
        ids = {"issuer": _cnpj(chance), "recipient": _cnpj(chance)}
        text = phrases[split][number % len(phrases[split])].format(
            seller=seller,
            buyer=buyer,
            number=chance.randint(100, 99999),
            date=f"{chance.randint(1, 28):02}/{chance.randint(1, 12):02}/2026",
            amount=f"{chance.randint(1, 40)}.{chance.randint(100, 999)},{chance.randint(10, 99)}",
            **ids,
        )
        made.append({"text": text, **ids})
    return made
