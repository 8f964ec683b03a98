"""Faults that a user can mend."""

import difflib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

# Set by the command, which keeps Snakemake's standard error in a log and reports faults itself.
# Progress and warnings then go to standard output.
OWN_REPORTS = "BUREAU_OWN_REPORTS"
JOB_LOG = "BUREAU_JOB_LOG"  # Set by a job: the file that holds the message of its failure.
# A terminal would obey these, or reorder the line by them.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class BureauError(Exception):
    """Its message names the file, the place and the cause, and is shown with no traceback."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any fault raised inside."""
    try:
        yield
    except BureauError as error:
        raise BureauError(f"{place}: {error}") from None


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Name the file in an error of the system that names none, as a failed write does not."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


def printable(text: str) -> str:
    """Return the text with the characters escaped that a terminal would obey."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def show(*lines: str) -> None:
    """Print lines that may quote a user's labels or texts."""
    for line in lines:
        print(printable(line).replace("\n", "\\n"))


def describe(error: BureauError | OSError) -> str:
    if isinstance(error, OSError) and error.filename:
        return printable(f"bureau: {error.filename}: {error.strerror}")
    return printable(f"bureau: {error}")


def report(error: BureauError | OSError) -> None:
    print(describe(error), file=sys.__stderr__, flush=True)
    if log := os.environ.get(JOB_LOG):
        with suppress(OSError):
            Path(log).write_text(describe(error) + "\n")


def stop_now(error: BureauError | OSError) -> NoReturn:
    """For a fault where no exception can be raised, or where one would get a traceback."""
    report(error)
    os._exit(1)


def warn(message: str) -> None:
    print(printable(f"bureau: warning: {message}"), file=sys.stderr)


def suggest(word: object, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the `known` ones."""
    names = sorted(known)
    close = difflib.get_close_matches(str(word), names, n=1)
    return f"did you mean '{close[0]}'?" if close else f"use one of: {', '.join(names)}"
