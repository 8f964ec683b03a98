"""Have a job's embedder in the shared folder, if its learned tier needs one, and identify it."""

from pathlib import Path

from bureau.files.errors import located
from bureau.files.records import Record, read_record, write_records
from bureau.workflow.rules.embed_texts import needs_vectors


def run(brief: Path, settings: Record, card: Path) -> None:
    job, cards = read_record(brief), []
    if needs_vectors(job) and not settings["cached_only"]:
        # Late: most jobs need no hub.
        from bureau.models.engines.embedder.store import describe

        name = job["embedder"]
        source = settings["embedders"][name]
        with located(f"embedder {name}"):
            cards.append({"name": name, "source": source, "sha256": describe(source)["sha256"]})
    write_records(card, cards)
