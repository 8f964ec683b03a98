"""`bureau label`: a person labels a job's rows in rounds, in a browser or a spreadsheet."""

from argparse import Namespace
from pathlib import Path

from filelock import FileLock, Timeout

from bureau.cli.arguments import claims
from bureau.cli.labelling.session import Session, work_folder
from bureau.files.errors import BureauError
from bureau.files.records import file_digest
from bureau.files.sheets.formats import read_sheet, require_writable, write_sheet
from bureau.jobs.batches import NEW, SKIP, batch_sheet, default_size, options_of, read_batch
from bureau.jobs.ledger import AUDIT
from bureau.jobs.rounds import Batch, begin, hand_out
from bureau.jobs.sample import TASK


def _require_no_loss(session: Session, path: Path) -> None:
    """A file may be written over if it is as it was exported, or as it was imported."""
    ours = {event.get("sha256") for event in session.ledger.events}
    if path.is_file() and file_digest(path) not in ours:
        raise BureauError(f"{path}: exists, and may hold your labels; import it, or name another")


def _settled(session: Session, size: int | None) -> Batch:
    while (batch := session.next_batch(size or default_size(session.ledger))).needs_refit:
        session.refresh()
    return batch


def _export(session: Session, path: Path, size: int | None) -> None:
    job = session.results.job
    nothing = batch_sheet(session.results, session.sheet, [], [])
    require_writable(nothing, path, [*job.sources(), Path(job.output)])
    _require_no_loss(session, path)
    batch = _settled(session, size)
    options = options_of(session.results, session.ledger)
    sheet = batch_sheet(session.results, session.sheet, batch.ids, options)
    notes = sheet.shorten_cells() if path.suffix.lower() == ".xlsx" else []
    notes += write_sheet(sheet, path)
    hand_out(batch, session.ledger)
    session.ledger.add({"event": "file", "sha256": file_digest(path)})
    if not batch.ids:
        print(f"Nothing is left to ask, so {path} has a header alone.")
        return
    columns = ", ".join(repr(sheet.columns[index]) for index in sheet.choices)
    purpose = "drawn at random for the audit" if batch.drawn == AUDIT else "to label"
    print(f"Wrote {len(batch.ids):,} rows {purpose} to {path}. {session.outlook(batch)}")
    adding = f", and {NEW}NAME adds a label" * job.answer_type.has_named_labels
    adding += ". Join a row's labels with ';', and write - for none" * job.multi
    print(
        f"Fill {columns} from the top, then give the file to --import. {SKIP} skips a row{adding}."
    )
    print(*notes, sep="\n", end="\n" * bool(notes))


def _import(session: Session, path: Path) -> None:
    results, ledger = session.results, session.ledger
    batch, options = read_sheet(path, TASK), options_of(results, ledger)
    event = {"event": "file", "sha256": file_digest(path), "imported": True}
    if any(event.items() <= each.items() for each in ledger.events):
        print(f"{path} was imported before, so no label is changed.", *session.refresh(), sep="\n")
        return
    known = len(options)
    labels = read_batch(results, ledger, session.sheet, batch, options)
    begin(results, ledger)
    session.record(labels)
    ledger.add(event)
    skipped = sum(label is None for label in labels.values())
    print(f"Took {len(labels) - skipped:,} labels from {path}; {skipped:,} rows were skipped.")
    if added := options[known:]:
        print(f"New labels: {', '.join(map(repr, added))}.")
    if ledger.audit:
        session.next_batch(1)  # An audit that has failed is closed first, so that its rows fit.
    print(*session.refresh(), sep="\n")


def label(given: Namespace) -> int:
    if given.n is not None and (given.n < 1 or not given.export):
        raise BureauError("-n goes with --export, and must be at least 1")
    work = work_folder(given.output)
    try:
        with FileLock(work / ".label.lock", timeout=0):
            session = Session(work, claims(vars(given)))
            if given.export:
                _export(session, Path(given.export).expanduser(), given.n)
            elif given.batch:
                _import(session, Path(given.batch).expanduser())
            else:
                from bureau.cli.labelling.server import serve  # Late: it loads the report's code.

                serve(session, given.port)
    except Timeout:
        raise BureauError(
            f"{work}: another `bureau label` is open on it; stop that first"
        ) from None
    return 0
