"""A job's scanned pages. One rule reads them by OCR, and all other code looks up its results."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import cast

from bureau.files.documents import ocr
from bureau.files.documents.document import Page, Scan
from bureau.files.errors import BureauError
from bureau.files.folders import cache_folder
from bureau.files.records import Record, digest, file_digest, read_records
from bureau.files.sheets.sheet import Sheet
from bureau.models.cache import ReplyCache
from bureau.models.machine import usable_cores
from bureau.models.request import Reply

SCANS = "scans.jsonl"  # Beside a job's tasks.
UNREAD = "OCR has not read it yet; the same command goes on from here"


def identity() -> Record:
    """Return everything that affects the OCR of a page, besides the page and the languages."""
    return {"tesseract": ocr.installed(), "revision": ocr.REVISION}


def require_ocr(sheet: Sheet) -> None:
    """Raise an error if Tesseract is missing and no row can be read without it."""
    if sheet.has_scans and len(sheet.unreadable) == len(sheet.rows) and not ocr.installed():
        raise BureauError(f"{sheet.source}: {ocr.MISSING}")


def keys_of(scans: Sequence[Scan], languages: str) -> list[str]:
    content = cache(file_digest)
    return [digest([content(scan.path), scan.number, languages]) for scan in scans]


def recognised(scans: Sequence[Scan], languages: str = "", may_run: bool = True) -> list[Page]:
    """Return each page from the cache, or else from OCR, which is saved page by page."""
    if not scans:
        return []
    if not ocr.installed():
        return [Page(error=ocr.MISSING)] * len(scans)
    with closing(ReplyCache(cache_folder(), identity(), "tesseract")) as store:
        keys = [store.key({"page": key}) for key in keys_of(scans, languages)]
        pages = {key: Page(**cast(Record, each)) for key, each in store.find(keys).items()}
        new = {key: scan for key, scan in zip(keys, scans, strict=True) if key not in pages}
        if new and may_run:
            from tqdm import tqdm  # Imported here because a rerun needs no progress bar.

            pool = ThreadPoolExecutor(usable_cores())
            try:
                read = pool.map(partial(ocr.recognise, languages=languages), new.values())
                shown = tqdm(read, "OCR", len(new), unit="page", mininterval=2, delay=2)
                for key, page in zip(new, shown, strict=True):
                    pages[key] = page
                    store.save({} if page.error else {key: cast(Reply, vars(page))})
            finally:
                pool.shutdown(cancel_futures=True)
    return [pages.get(key, Page(error=UNREAD)) for key in keys]


def looked_up(scans: Sequence[Scan], languages: str, saved: Path) -> list[Page]:
    """Return each page as the job's last run read it, or else from the cache, with no OCR."""
    records = read_records(saved) if scans and saved.exists() else []
    known = {each.pop("key"): Page(**each) for each in records}
    keys = keys_of(scans, languages)
    others = {key: scan for key, scan in zip(keys, scans, strict=True) if key not in known}
    known |= zip(others, recognised([*others.values()], languages, may_run=False), strict=True)
    return [known[key] for key in keys]
