"""The config's `discover` section, and the names of a discovery's files."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from bureau.files.records import Record
from bureau.jobs.spec import Job

DISCOVER = "discover"  # The config's key, and the folder in the results.
MADE = f"{DISCOVER}/proposal.json"  # The proposal before any edits.
TEXTS, EMBEDDINGS = f"{DISCOVER}/texts.jsonl", f"{DISCOVER}/embedding/replies.jsonl"
PROPOSAL = "proposal.json"  # In the work folder, with the edits that were made in the app.


@dataclass(frozen=True)
class Discovery:
    input: str
    text: str | list[str] = ""
    sheet: str = ""
    encoding: str = ""
    question: str = ""
    count: int = 0  # The number of labels. If it is 0, Bureau suggests one.
    multi: bool = False  # A text's sentences are grouped one by one.
    seed: int = 0
    embedder: str = ""
    models: list[str] = field(default_factory=list)

    def job(self, output: Path, work: Path) -> Job:
        """Return a job that reads the same texts."""
        reading = {key: getattr(self, key) for key in ("text", "sheet", "encoding", "multi")}
        source = str(Path(self.input).expanduser())
        return Job("classify", source, str(output), work=str(work), **reading)

    def to_record(self) -> Record:
        return {name: value for name, value in asdict(self).items() if value}
