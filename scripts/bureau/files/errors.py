"""Errors that a user can fix, and how they are reported."""

import difflib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

# The `bureau` command sets this, because it logs Snakemake's standard error and reports errors
# itself. Progress and warnings then go to standard output.
OWN_REPORTS = "BUREAU_OWN_REPORTS"
JOB_LOG = "BUREAU_JOB_LOG"  # Each job sets this to the file that will hold its error message.
# Control characters, which a terminal would act on or use to reorder the line.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class BureauError(Exception):
    """An error that is shown with no traceback. Its message names the file, place and cause."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Prefix `place` to the message of any BureauError raised inside the block."""
    try:
        yield
    except BureauError as error:
        raise BureauError(f"{place}: {error}") from None


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Add the file's name to an OSError that has none, such as that of a failed write."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


def printable(text: str) -> str:
    """Return the text with terminal control characters escaped."""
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
    """Report the error and exit at once, for places where an exception would get a traceback."""
    report(error)
    os._exit(1)


def warn(message: str) -> None:
    print(printable(f"bureau: warning: {message}"), file=sys.stderr)


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggest(word: object, known: Iterable[str]) -> str:
    """Return a hint for an unknown name: the closest known name, or else the list of them."""
    names = sorted(known)
    close = difflib.get_close_matches(str(word), names, n=1)
    return f"did you mean '{close[0]}'?" if close else f"use one of: {', '.join(names)}"
