"""`bureau label`: a person labels a job's rows in rounds, in a browser or a spreadsheet."""

from argparse import Namespace
from pathlib import Path

from filelock import FileLock, Timeout

from bureau.cli.arguments import claims
from bureau.cli.labelling.session import Session, work_folder
from bureau.files.errors import BureauError, show
from bureau.files.modes import denied_by, masking
from bureau.files.records import file_digest
from bureau.files.sheets.formats import read_sheet, require_writable, write_sheet
from bureau.jobs.labels.importers.batches import NEW, SKIP, batch_sheet, import_batch, options_of
from bureau.jobs.labels.importers.sample import TASK
from bureau.jobs.learning.rounds import AUDIT, CONFLICT, Batch, default_size, hand_out

_PURPOSES = {AUDIT: "drawn at random for the audit", CONFLICT: "whose labels conflict"}


def _require_no_loss(session: Session, path: Path) -> None:
    """A file may be written over if it is as it was exported, or as it was imported."""
    ours = {event.get("sha256") for event in session.store.files}
    if path.is_file() and file_digest(path) not in ours:
        raise BureauError(f"{path}: exists, and may hold your labels; import it, or name another")


def _settled(session: Session, size: int | None) -> Batch:
    if session.is_behind():
        session.refresh()
    while (batch := session.next_batch(size or default_size(session.store))).needs_refit:
        session.refresh()
    return batch


def _export(session: Session, path: Path, size: int | None) -> None:
    job = session.results.job
    nothing = batch_sheet(session.results, session.sheet, [], [])
    require_writable(nothing, path, [*job.sources(), Path(job.output)])
    _require_no_loss(session, path)
    batch = _settled(session, size)
    options, name = options_of(session.results, session.store), hand_out(batch, session.store)
    sheet = batch_sheet(session.results, session.sheet, batch.ids, options, name)
    notes = sheet.shorten_cells() if path.suffix.lower() == ".xlsx" else []
    notes += write_sheet(sheet, path)
    session.store.add({"event": "file", "sha256": file_digest(path)})
    if not batch.ids:
        show(f"Nothing is left to ask, so {path} has a header alone.")
        return
    columns = ", ".join(repr(sheet.columns[index]) for index in sheet.choices)
    purpose = _PURPOSES.get(batch.drawn, "to label")
    hints = [
        f"Fill {columns} from the top, then give the file to --import.",
        f"{SKIP} skips a row.",
    ]
    if job.answer_type.has_named_labels:
        hints.append(f"{NEW}NAME adds a label.")
    if job.multi:
        hints.append("Join a row's labels with ';', and write - for none.")
    wrote = f"Wrote {len(batch.ids):,} rows {purpose} to {path}. {session.outlook(batch)}"
    show(wrote, " ".join(hints), *notes)


def _import(session: Session, path: Path) -> None:
    show(*import_batch(session.results, session.store, session.sheet, read_sheet(path, TASK)))
    session.store.add({"event": "file", "sha256": file_digest(path)})
    session.review_audit()
    show(*session.refresh())


def _forget(session: Session, name: str) -> None:
    if not (count := session.forget(name)):
        sources = sorted({Path(each.source).name for each in session.store.labels() if each.source})
        raise BureauError(
            f"{name}: gave this job no labels; they are from {', '.join(sources) or 'no file'}"
        )
    show(f"Took back {count:,} labels of {name}.", *session.refresh())


def label(given: Namespace) -> int:
    if given.n is not None and (given.n < 1 or not given.export):
        raise BureauError("-n goes with --export, and must be at least 1")
    work = work_folder(given.output)
    try:
        with masking(denied_by(work.stat().st_mode)), FileLock(work / ".label.lock", timeout=0):
            session = Session(work, claims(vars(given)))
            if given.export:
                _export(session, Path(given.export).expanduser(), given.n)
            elif given.batch:
                _import(session, Path(given.batch).expanduser())
            elif given.forget:
                _forget(session, given.forget)
            else:
                from bureau.cli.labelling.server import serve  # Late: it loads the report's code.

                serve(session, given.port)
    except Timeout:
        raise BureauError(
            f"{work}: another `bureau label` is open on it; stop that first"
        ) from None
    return 0
