"""Read a job's images and scanned pages by OCR, or take them from the cache."""

from collections.abc import Sequence
from pathlib import Path

from bureau.files.documents.document import Page, Scan
from bureau.files.modes import mask_like
from bureau.files.records import Record, write_records
from bureau.files.sheets.documents import files_in
from bureau.files.sheets.formats import holds_documents, read_sheet
from bureau.jobs.scans import keys_of, recognised
from bureau.jobs.spec import Job
from bureau.workflow.work_folder import protect


def run(settings: Record, scans: Path) -> None:
    job, records = Job(**settings["job"]), dict[str, Record]()
    # In a module, the input may not have existed when the run began.
    protect(job)
    mask_like(Path(job.work))

    def recognise(found: Sequence[Scan]) -> list[Page]:
        # The files are in order, so the pages past a limit are the last ones.
        asked = set(files_in(Path(job.input))[: job.limit or None])
        count = 0 if settings["cached_only"] else sum(each.path in asked for each in found)
        pages = recognised(found[:count], job.ocr_language)
        pages += recognised(found[count:], job.ocr_language, may_run=False)
        records.update(zip(keys_of(found, job.ocr_language), map(vars, pages), strict=True))
        return pages

    if holds_documents(Path(job.input)):
        read_sheet(Path(job.input), encoding=job.encoding, recognise=recognise)
    write_records(scans, ({"key": key} | page for key, page in records.items()))
