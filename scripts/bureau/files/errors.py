"""Faults that a user can mend."""

import difflib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

# Set by the command, which keeps Snakemake's standard error in a log and reports faults itself.
# Progress and warnings then go to standard output.
OWN_REPORTS = "BUREAU_OWN_REPORTS"
JOB_LOG = "BUREAU_JOB_LOG"  # Set by a job: the file that holds the message of its failure.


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
    print(f"bureau: warning: {message}", file=sys.stderr)


def suggest(word: object, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the `known` ones."""
    names = sorted(known)
    close = difflib.get_close_matches(str(word), names, n=1)
    return f"did you mean '{close[0]}'?" if close else f"use one of: {', '.join(names)}"
