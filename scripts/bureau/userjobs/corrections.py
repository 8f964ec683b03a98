"""Labels that a reviewer saved from a report. They are no random sample, and so never certify."""

from pathlib import Path

from bureau.errors import BureauError
from bureau.sheets.formats import read_sheet
from bureau.sheets.sheet import as_text
from bureau.userjobs.job import Job
from bureau.userjobs.labels import Gold, labels_in
from bureau.userjobs.sample import LABEL, TASK

FORMAT = 1


def read_corrections(job: Job, conventions: list[str]) -> dict[str, Gold]:
    """By the id of the row's task. Of two for one text, the later stands."""
    found: dict[str, Gold] = {}
    for name in job.corrections:
        sheet = read_sheet(Path(name), TASK)
        if not sheet.matching(TASK):
            raise BureauError(
                f"{name}: has no column {TASK!r}, so no report saved it; "
                "give other labelled rows with --examples"
            )
        for row, cell in enumerate(sheet.column("format") if sheet.matching("format") else []):
            if (version := as_text(cell).strip().removesuffix(".0")) not in ("", str(FORMAT)):
                cause = f"the format is {version[:20]!r}, and this Bureau reads {FORMAT}"
                raise BureauError(f"{sheet.place(row)}: {cause}")
        ids = [as_text(cell).strip().lower() for cell in sheet.column(TASK)]
        found |= {ids[r]: gold for r, gold in labels_in(job, sheet, [LABEL], conventions).items()}
    return found
