"""Draw the texts in which labels are to be discovered, and ask for their embeddings."""

from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.receipts import UsersFiles
from bureau.files.records import Record, write_records
from bureau.files.sheets.formats import read_sheet
from bureau.jobs.discovery.sampling import sample
from bureau.jobs.discovery.spec import DISCOVER, Discovery
from bureau.jobs.language import LARGE_EMBEDDER, is_english
from bureau.jobs.rows import header_notes, main_column, text_column
from bureau.jobs.scans import recognised
from bureau.models.request import Request

_LARGE_CHARACTERS = 600_000  # With more, the large embedder would take minutes.


def run(settings: Record, texts: Path, brief: Path, requests: Path) -> UsersFiles:
    discovery = Discovery(**settings[DISCOVER])
    job = discovery.job(brief, brief.parent)
    sheet = read_sheet(Path(job.input), main_column(job.texts), job.sheet, job.encoding, recognised)
    readable = map(job.answer_type.readable, text_column(sheet, job.texts))
    answers = [each for each in readable if each.strip()]
    if not (found := sample(answers, discovery.seed, discovery.multi)):
        raise BureauError(f"{job.input}: no row has a text")
    lengths = [len(each["text"]) for each in found]
    embedder = LARGE_EMBEDDER if sum(lengths) <= _LARGE_CHARACTERS else "english"
    embedder = embedder if is_english(each["text"] for each in found) else "multilingual"
    about: Record = {"embedder": discovery.embedder or embedder, "learned": "taught"}
    about |= {"characters": sum(lengths), "longest": max(lengths), "rows": len(answers)}
    write_records(texts, found)
    write_records(brief, [about | {"notes": sheet.notes + header_notes(sheet, job.texts)}])
    asked = (
        Request([{"role": "user", "content": x["text"]}], embed=True, id=x["id"], part="vector")
        for x in found
    )
    write_records(requests, (each.to_record() for each in asked))
    return UsersFiles({job.input: settings["content"]})
