"""Embed a job's texts, if its learned tier gives labels. Only a cache miss loads the embedder."""

from pathlib import Path

from bureau.files.errors import located
from bureau.files.folders import cache_folder
from bureau.files.records import Record, read_record, read_records, write_records


def run(tasks: Path, brief: Path, settings: Record, vectors: Path) -> None:
    job = read_record(brief)
    needed = needs_vectors(job)
    write_records(vectors, embed_all(read_records(tasks), job, settings) if needed else [])


def needs_vectors(brief: Record) -> bool:
    return brief["learned"] != "none" and bool(brief["shared"]["options"])


def embed_all(
    asked: list[Record], brief: Record, settings: Record, cache: Path | None = None
) -> list[Record]:
    # Imported late, so that a job with no learned tier does not wait for them.
    from bureau.jobs.rows import text_of
    from bureau.models.engines.embedder.store import obtain_embedder
    from bureau.models.engines.embedder.vectors import embed
    from bureau.models.machine import thread_count

    name = brief["embedder"]
    source = settings["embedders"][name]
    folder = None if settings["cached_only"] else lambda: obtain_embedder(source)
    with located(f"embedder {name}"):
        threads = thread_count(settings["threads"])
        replies = embed(list(map(text_of, asked)), source, folder, threads, cache or cache_folder())
    return [{"id": task["id"], **reply} for task, reply in zip(asked, replies, strict=True)]
