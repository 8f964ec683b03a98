"""The user's file, parsed once in a run and handed from one process to the next as JSON."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from bureau.files.records import digest, replacing
from bureau.files.sheets.formats import read_sheet
from bureau.files.sheets.sheet import ABSENT, ErrorCell, Origin, Sheet
from bureau.files.shipped import code_digest
from bureau.jobs.names import JOB, RESULTS
from bureau.jobs.rows import main_column
from bureau.jobs.scans import SCANS, looked_up
from bureau.jobs.spec import Job

PARSED = "parsed.tmp"  # Beside a job's tasks, until its output is written.
# A type that JSON lacks is written as {TYPE: CONTENT}. Each has an encoder and a decoder here.
_TYPES: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    dict: (lambda each: list(map(list, each.items())), dict),
    set: (list, set),
    object: (lambda _: None, lambda _: ABSENT),
    Sheet: (vars, lambda fields: Sheet(**fields)),
    Origin: (vars, lambda fields: Origin(**fields)),
    **{each: (str, each) for each in (Decimal, ErrorCell, type(Path()))},
    **{each: (each.isoformat, each.fromisoformat) for each in (datetime, date, time)},
}
_READERS = {each.__name__: back for each, (_, back) in _TYPES.items()}
_PLAIN = {str, int, float, bool, type(None)}


def _tagged(value: Any) -> Any:
    if type(value) is list:
        return [each if type(each) in _PLAIN else _tagged(each) for each in value]
    if type(value) in _PLAIN:
        return value
    return {type(value).__name__: _tagged(_TYPES[type(value)][0](value))}


def _key(job: Job, content: str) -> str:
    return digest([code_digest(), content, job.input, job.texts, job.sheet, job.encoding]) + "\n"


def read_input(job: Job, tasks: Path | None = None) -> Sheet:
    """Read the job's input, looking up its scanned pages instead of running OCR.

    `tasks` is the folder of the job's tasks, if that is not the one in its work folder.
    """
    saved = (tasks or Path(job.work, RESULTS, "tasks", JOB)) / SCANS
    recognise = partial(looked_up, languages=job.ocr_language, saved=saved)
    return read_sheet(Path(job.input), main_column(job.texts), job.sheet, job.encoding, recognise)


def hand_over(path: Path, job: Job, content: str, sheet: Sheet) -> None:
    """Save the parsed input for the next process. `content` is the input's digest.

    Nothing is saved if a cell has an unknown type, as Parquet may, so that file is parsed again.
    """
    with suppress(KeyError, RecursionError), replacing(path) as draft, draft.open("w") as file:
        file.writelines([_key(job, content), json.dumps(_tagged(sheet))])


def handed_over(path: Path, job: Job, content: str) -> Sheet | None:
    def untagged(tagged: dict[str, Any]) -> Any:
        [(name, value)] = tagged.items()
        return _READERS[name](value)

    with suppress(FileNotFoundError, ValueError), path.open() as file:
        if file.readline() == _key(job, content):
            sheet: Sheet = json.load(file, object_hook=untagged)
            return sheet
    return None
