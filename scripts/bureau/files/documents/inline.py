"""Superscripts and subscripts, written so that they neither join nor split a number."""

import re

_PLAIN = "0123456789+-\u2212"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋")
_LEVELLED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_SIGN = "[$€£¥₹]"
_PRICE = re.compile(
    rf"(?P<before>{_SIGN}\s?)?(?<![0-9.,])(?P<whole>[0-9]+(?:[.,][0-9]{{3}})*)(?P<mark>[.,]?)"
    rf"(?P<cents>[⁰¹²³⁴-⁹]{{2}})(?![⁰¹²³⁴-⁹])(?P<after>\s?{_SIGN})?"
)


def raised(text: str) -> str:
    """Convert digits to superscripts. Letters, as in "1st", are left unchanged."""
    return text.translate(_RAISED) if re.fullmatch(r"[.,]?[0-9+\u2212-]+", text.strip()) else text


def lowered(text: str) -> str:
    return text.translate(_LOWERED) if text.strip().isdecimal() else text


def with_level_cents(text: str) -> str:
    """Write a price with raised cents, such as $24⁹⁹, with a decimal mark.

    With neither a currency nor a mark, the two digits may be a power or a footnote, and stay.
    """

    def levelled(found: re.Match[str]) -> str:
        before, whole, mark, cents, after = found.groups("")
        if not (before or mark or after):
            return found[0]
        mark = mark or ("," if "." in whole else ".")
        return f"{before}{whole}{mark}{cents.translate(_LEVELLED)}{after}"

    return _PRICE.sub(levelled, text)
