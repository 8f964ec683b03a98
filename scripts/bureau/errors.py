"""Faults that a user can mend."""

import difflib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# Set by the command, which keeps Snakemake's standard error in a log and reports faults itself.
# Progress and warnings then go to standard output.
OWN_REPORTS = "BUREAU_OWN_REPORTS"


class BureauError(Exception):
    """Its message names the file, the place and the cause, and is shown with no traceback."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any fault raised inside."""
    try:
        yield
    except BureauError as error:
        raise BureauError(f"{place}: {error}") from None


def describe(error: BureauError | OSError) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"bureau: {error.filename}: {error.strerror}"
    return f"bureau: {error}"


def warn(message: str) -> None:
    print(f"bureau: warning: {message}", file=sys.stderr)


def suggest(word: object, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the `known` ones."""
    names = sorted(known)
    close = difflib.get_close_matches(str(word), names, n=1)
    return f"did you mean '{close[0]}'?" if close else f"use one of: {', '.join(names)}"
