"""The Brazilian tax ids CPF and CNPJ, including the alphanumeric CNPJ of July 2026."""

import re

_SEPARATOR = r"[\s./-]"
_CPF = re.compile("[0-9]{11}")
_CNPJ = re.compile("[0-9A-Z]{12}[0-9]{2}")


def bare(text: str) -> str:
    return re.sub(_SEPARATOR, "", text).upper()


def parse_tax_id(text: str) -> str | None:
    """Return the id with its usual punctuation, or None. The check digits are not verified."""
    # The gap after the label "CNPJ" distinguishes it from the start of an alphanumeric id.
    c = bare(re.sub(r"^\s*(CPF|CNPJ)[:\s]+", "", text, flags=re.IGNORECASE))
    if _CPF.fullmatch(c):
        return f"{c[:3]}.{c[3:6]}.{c[6:9]}-{c[9:]}"
    if _CNPJ.fullmatch(c):
        return f"{c[:2]}.{c[2:5]}.{c[5:8]}/{c[8:12]}-{c[12:]}"
    return None


def has_right_check_digits(tax_id: str) -> bool:
    characters = bare(tax_id)
    # A CPF's weights keep rising from 2, while a CNPJ's start again after 9.
    cycle = 10 if _CPF.fullmatch(characters) else 8
    expected = characters[:-2]
    for _ in range(2):
        total = sum((ord(c) - 48) * (2 + i % cycle) for i, c in enumerate(reversed(expected)))
        expected += str(total * 10 % 11 % 10)
    return expected == characters and len(set(characters)) > 1


def stands_in(tax_id: str, text: str) -> bool:
    """Return whether the id occurs with any punctuation, but not inside a longer number."""
    body = f"{_SEPARATOR}{{0,3}}".join(bare(tax_id))
    pattern = rf"(?<![0-9])(?<![0-9][./]){body}(?![0-9]|[.-][0-9]{{1,2}}\b(?![./]))"
    return re.search(pattern, text, re.IGNORECASE) is not None
