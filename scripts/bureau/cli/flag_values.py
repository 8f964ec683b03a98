"""Parsing the values of flags: durations, sizes, shares, lists and promises."""

import re
from collections.abc import Mapping
from typing import Any

from bureau.files.errors import BureauError

ACCURACIES = ("target", "overall")
_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_BYTES = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}


def _measure(text: str, units: Mapping[str, float]) -> float | None:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]*)", text.strip().lower())
    return float(found[1]) * units[found[2]] if found and found[2] in units else None


def seconds(text: str, flag: str = "--max-time", plain_unit: int = 1) -> float:
    if (found := _measure(text, _SECONDS | {"": plain_unit})) is None:
        raise BureauError(f"{flag} is {text!r}; write it as 90s, 20m, 2h or 30d")
    return found


def byte_count(text: str) -> float:
    if (found := _measure(text.strip().lower().removesuffix("b"), _BYTES)) is None:
        raise BureauError(f"--max-size is {text!r}; write it as 500M or 2G")
    return found


def share(text: str, flag: str = "--target") -> float:
    try:
        return float(text.replace(",", ".").removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        raise BureauError(f"{flag} is {text!r}; write it as 0.95") from None


def parted(lists: list[str] | None) -> list[str]:
    return [each.strip() for listed in lists or [] for each in listed.split(",") if each.strip()]


def claims(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Return the job settings for the --target, --overall and --recall flags."""
    keys: dict[str, Any] = {k: share(flags[k], f"--{k}") for k in ACCURACIES if flags.get(k)}
    for written in flags.get("recall") or []:
        label, _, wanted = written.rpartition("=")
        if not label.strip():
            raise BureauError(f"--recall is {written!r}; write it as yes=0.95")
        keys.setdefault("recall", {})[label.strip()] = share(wanted, "--recall")
    return keys


def without_replaced(section: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return a job's settings, without `target` and `overall` if `given` sets either of them."""
    replaced = ACCURACIES if given.keys() & {*ACCURACIES} else ()
    return {key: value for key, value in section.items() if key not in replaced}
