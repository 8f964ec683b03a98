"""The `bureau label` command, for labelling rows in rounds in a browser or a spreadsheet."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from bureau.cli.flag_values import claims, share
from bureau.cli.labelling.session import Session, work_folder
from bureau.files.errors import BureauError, counted, show
from bureau.files.modes import denied_by, masking
from bureau.files.records import file_digest
from bureau.files.sheets.formats import read_sheet, require_writable, write_sheet
from bureau.jobs.discovery.proposal import LABELS_SUFFIXES, proposal_beside
from bureau.jobs.labels import editing
from bureau.jobs.labels.importers.batches import NEW, SKIP, batch_sheet, import_batch, options_of
from bureau.jobs.labels.importers.files import release, sources_named
from bureau.jobs.labels.importers.sample import TASK
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.batches import (
    AUDIT,
    CONFLICT,
    DROPPED,
    OVERLAP,
    Batch,
    default_size,
    rows_to_share,
    with_shared,
)
from bureau.jobs.learning.recheck import RECHECK

_PURPOSES = {
    AUDIT: "drawn at random for the audit",
    CONFLICT: "whose labels conflict",
    DROPPED: "whose label was dropped",
    RECHECK: "to check again, with their labels filled in,",
}
_MOST_OVERLAP, _MOST_NAME_CHARACTERS = 0.9, 100


def _require_no_loss(session: Session, path: Path) -> None:
    """Refuse to overwrite a file, unless it is unchanged since it was exported or imported."""
    ours = {event.get("sha256") for event in session.store.files}
    if path.is_file() and file_digest(path) not in ours:
        raise BureauError(f"{path}: exists, and may hold your labels; import it, or name another")


def _settled(session: Session, size: int) -> Batch:
    while (batch := session.next_batch(session.results, session.store, size)).needs_refit:
        session.refresh()
    return batch


def _next_batch(session: Session, size: int | None, overlap: float) -> Batch:
    size = size or default_size(session.store)
    count = min(round(overlap * size), size - 1)
    shared = rows_to_share(session.results, session.store, session.annotator, count)
    batch = _settled(session, size - len(shared))
    if not batch.ids or batch.drawn in (CONFLICT, RECHECK):
        return batch
    return with_shared(batch, shared[: round(len(batch.ids) * overlap / (1 - overlap))])


def _waiting(session: Session) -> list[str]:
    return [
        f"{len(batch['ids']):,} rows are out with {annotator or 'an unnamed annotator'}. Import "
        f"{Path(batch['exported_to']).name}, or give it to --forget if it will not come back."
        for annotator, batch in session.store.batches_out(session.annotator).items()
    ]


def _require_exportable(session: Session, path: Path) -> None:
    job, nothing = session.results.job, batch_sheet(session.results, session.sheet, [], [])
    require_writable(nothing, path, [*job.sources(), Path(job.output)])
    _require_no_loss(session, path)


def _export(session: Session, path: Path, size: int | None, overlap: float) -> list[str]:
    """Write the next batch to a file, and return the messages for the user."""
    job = session.results.job
    batch, results, store = _next_batch(session, size, overlap), session.results, session.store
    own = store.batches_out().get(session.annotator, {})
    earlier = results.labels_by_text(store) if batch.drawn == RECHECK else {}
    name, options = session.hand_out(batch, path), options_of(results, store)
    sheet = batch_sheet(results, session.sheet, batch.ids, options, name, earlier)
    notes = sheet.shorten_cells() if path.suffix.lower() == ".xlsx" else []
    notes += write_sheet(sheet, path)
    store.add({"event": "file", "sha256": file_digest(path)})
    if not batch.ids:
        for_now = " for now" if (waiting := _waiting(session)) else ""
        return [f"Nothing is left to ask{for_now}, so {path} has a header alone.", *waiting]
    if own and Path(own["exported_to"]).name != path.name and {*own["ids"]} & {*batch.ids}:
        notes.append(
            f"It takes the place of {Path(own['exported_to']).name}, which was not imported. "
            "To share the work between people, give each their own --annotator."
        )
    columns = ", ".join(repr(sheet.columns[index]) for index in sheet.choices)
    purpose = _PURPOSES.get(batch.drawn, "to label")
    hints = [f"Fill {columns} from the top, then give the file to --import. {SKIP} skips a row."]
    if batch.drawn == RECHECK:
        hints = ["Change the labels that are wrong, then give the file to --import."]
    if job.answer_type.has_named_labels:
        hints.append(f"{NEW}NAME adds a label.")
    elif job.answer_type.has_options:
        hints.append("Write yes or no.")
    if job.multi:
        hints.append("Join a row's labels with ';', and write - for none.")
    wrote = f"Wrote {counted(len(batch.ids), 'row')} {purpose} to {path}."
    return [wrote, *session.outlook(batch), " ".join(hints), *notes]


def _import(session: Session, path: Path, annotator: str) -> None:
    batch = read_sheet(path, TASK)
    show(*import_batch(session.results, session.store, session.sheet, batch, annotator))
    session.store.add({"event": "file", "sha256": file_digest(path)})
    session.review_audit()


def _exchange(session: Session, given: Namespace, overlap: float) -> None:
    """Import a batch, export one, or both.

    The user is waiting for the next batch, so it is exported before the output is updated, if the
    classifier can be refitted without a full run.
    """
    if given.batch:
        # With both flags, --annotator names the person who receives the next batch.
        _import(session, Path(given.batch).expanduser(), "" if given.export else session.annotator)
    is_behind, summary, said = bool(given.batch) or session.is_behind(), list[str](), list[str]()
    try:
        if given.export:
            _require_exportable(session, path := Path(given.export).expanduser())
            if is_behind and not session.refit():
                is_behind, summary = False, session.refresh()
            show(*(said := _export(session, path, given.n, overlap)))
    except BureauError:
        if given.batch and is_behind:  # The imported labels must still reach the output.
            session.refresh()
        raise
    summary = session.refresh() if is_behind else summary
    if given.batch:
        show(*(line for line in summary if line not in said))


def _forget(session: Session, name: str) -> None:
    # A file name can be reused for many batches. Releasing an annotator's rows must not delete the
    # labels that they imported earlier under the same name.
    is_unnamed = "" in session.store.batches_out()
    rows, has_labels = release(session.store, name), bool(sources_named(session.store, name))
    if rows and (not has_labels or not is_unnamed or "" in session.store.batches_out()):
        again = " The same command again takes back its earlier labels." if has_labels else ""
        show(f"The {counted(rows, 'row')} of {name} can be handed out again.{again}")
        return
    if not (count := session.forget(name)):
        sources = sorted({Path(each.source).name for each in session.store.labels() if each.source})
        raise BureauError(
            f"{name}: gave this job no labels; they are from {', '.join(sources) or 'no file'}"
        )
    show(f"Took back {counted(count, 'label')} of {name}.", *session.refresh())


def _edit_labels(session: Session, renamed: list[str], dropped: list[str]) -> None:
    if session.is_behind():
        session.refresh()
    # The edits are tried on a copy first, so that an invalid one leaves the labels unchanged.
    for store in Store(session.store.job, session.store.events), session.store:
        notes = [editing.rename(session.results, store, each) for each in renamed]
        notes += [editing.drop(session.results, store, each) for each in dropped]
    show(*notes, *session.refresh_labels())


def _annotator(given: Namespace) -> str:
    name = " ".join((given.annotator or "").split())
    if given.annotator is not None and not 0 < len(name) <= _MOST_NAME_CHARACTERS:
        raise BureauError(f"--annotator needs a name of 1 to {_MOST_NAME_CHARACTERS} characters")
    return name


def _overlap(given: Namespace) -> float:
    if given.overlap is None:
        return OVERLAP
    if not given.export or not given.annotator:
        raise BureauError("--overlap needs --export and --annotator")
    if not 0 <= (overlap := share(given.overlap, "--overlap")) <= _MOST_OVERLAP:
        raise BureauError(f"--overlap must be from 0 to {_MOST_OVERLAP}")
    return overlap


@contextmanager
def _alone_in(work: Path) -> Iterator[None]:
    try:
        with masking(denied_by(work.stat().st_mode)), FileLock(work / ".label.lock", timeout=0):
            yield
    except Timeout:
        raise BureauError(
            f"{work}: another `bureau label` is open on it; stop that first"
        ) from None


@contextmanager
def _opened(given: Namespace, annotator: str, output: str) -> Iterator[Session]:
    with _alone_in(work := work_folder(output)):
        yield Session(work, claims(vars(given)), annotator, given.recheck)


def label(given: Namespace) -> int:
    if given.n is not None and (given.n < 1 or not given.export):
        raise BureauError("-n needs --export, and must be at least 1")
    is_edit = given.forget or given.rename or given.drop
    if is_edit and (given.export or given.batch):
        raise BureauError("--forget, --rename and --drop go with neither --import nor --export")
    if given.recheck and not given.export and (given.batch or is_edit):
        raise BureauError("--recheck needs --export or the browser")
    annotator, overlap = _annotator(given), _overlap(given)
    path = Path(given.output).expanduser().absolute()
    if path.suffix.lower() in LABELS_SUFFIXES and proposal_beside(path).exists():
        if is_edit or given.export or given.batch or given.recheck:
            raise BureauError(
                f"{path}: is not a job yet; give it to `bureau classify --labels-file`"
            )
        # Imported here because exports do not need it.
        from bureau.cli.labelling.app import serve_proposal

        with _alone_in(proposal_beside(path).parent):
            serve_proposal(
                path, claims(vars(given)), given.port, partial(_opened, given, annotator)
            )
        return 0
    with _opened(given, annotator, given.output) as session:
        if given.export or given.batch:
            _exchange(session, given, overlap)
        elif given.forget:
            _forget(session, given.forget)
        elif given.rename or given.drop:
            _edit_labels(session, given.rename or [], given.drop or [])
        else:
            # Imported here because exports do not need it.
            from bureau.cli.labelling.app import serve

            serve(session, given.port)
    return 0
