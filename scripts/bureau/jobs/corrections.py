"""Labels from a report or an edited output. They are no random sample, and so never certify."""

from collections.abc import Collection
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.sheets.formats import read_sheet
from bureau.files.sheets.sheet import Sheet, as_text
from bureau.jobs.answer_types import Gold
from bureau.jobs.edits import read_edits
from bureau.jobs.job import Job
from bureau.jobs.labels import labels_in
from bureau.jobs.sample import LABEL, TASK

FORMAT = 1


def _from_report(job: Job, sheet: Sheet, conventions: list[str]) -> dict[str, Gold]:
    for row, cell in enumerate(sheet.column("format") if sheet.matching("format") else []):
        if (version := as_text(cell).strip().removesuffix(".0")) not in ("", str(FORMAT)):
            cause = f"the format is {version[:20]!r}, and this Bureau reads {FORMAT}"
            raise BureauError(f"{sheet.place(row)}: {cause}")
    ids = [as_text(cell).strip().lower() for cell in sheet.column(TASK)]
    return {ids[row]: gold for row, gold in labels_in(job, sheet, [LABEL], conventions).items()}


def read_corrections(
    job: Job, source: Sheet, labelled: Collection[str | None], conventions: list[str]
) -> tuple[dict[str, Gold], list[str]]:
    """By the id of the row's task, with any warnings. Of two for one text, the later stands."""
    found: dict[str, Gold] = {}
    warnings = []
    for path in map(Path, job.corrections):
        if (sheet := read_sheet(path, TASK)).matching(TASK):
            found |= _from_report(job, sheet, conventions)
            continue
        edits, its_warnings = read_edits(job, path, source, labelled, conventions)
        found |= edits
        warnings += its_warnings
    return found, warnings
