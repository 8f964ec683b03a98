"""Download a job's embedder to the shared folder, if the job needs one, and write its card."""

from pathlib import Path

from bureau.files.errors import located, warn
from bureau.files.records import Record, read_record, write_records
from bureau.jobs.language import LARGE_EMBEDDER
from bureau.models.card import make_card

_MINUTES_OF_CHARACTERS = 200_000


def run(brief: Path, settings: Record, card: Path) -> None:
    job = read_record(brief)
    has_long_text = job["longest"] > (settings["longer_than"] or job["longest"])
    if not has_long_text and (job["learned"] == "none" or not settings["needs_vectors"]):
        return write_records(card, [])
    # Imported here, because most jobs download nothing.
    from bureau.models import compiling
    from bureau.models.engines.embedder.store import is_stored, suits_int8

    name, source = job["embedder"], settings["embedders"][job["embedder"]]
    if suits_int8(source):
        source = {"precision": "int8"} | source
        is_slow = compiling.suits_processor() and compiling.lacks_compiler()
        if is_slow and job["characters"] > _MINUTES_OF_CHARACTERS:
            other = ", or with --embedder english" if name == LARGE_EMBEDDER else ""
            warn(f"these texts would be embedded several times as fast with a C compiler{other}")
    if settings["cached_only"] and not is_stored(source):
        return write_records(card, [{"name": name, "pending": True}])
    with located(f"embedder {name}"):
        return write_records(card, [make_card(name, {"embedder": source})])
