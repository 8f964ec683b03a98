"""Assembly of the report's sections, data, styles and scripts into one HTML file."""

import base64
import hashlib
import json
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from bureau.files.records import Record, read_records
from bureau.jobs.names import EMBEDDER_CARD
from bureau.models.recording import RECORDED
from bureau.report.job_rows import JobRows
from bureau.report.page.job_overview import job_sections
from bureau.report.page.packing import pack
from bureau.report.page.parts import Cell, Table
from bureau.report.page.study_outcome import study_sections
from bureau.report.stored import Stored
from bureau.report.story import shown
from bureau.report.study_rows import STUDIES, study_rows

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("elements.js", "story.js", "rows.js")
_REPLAYED = (
    "No model was run for these tables. The replies and their seconds were recorded at {started} "
    "on {hardware[processor]}. The checks and the scoring were run again here."
)


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _cards(stored: Stored) -> list[Record]:
    cards = [
        stored.folder / name
        for receipt in stored.behind(stored.outcomes())
        if receipt.rule == "fetch_model"
        for name in filter(stored.has, receipt.outputs)
    ]
    cards += [stored.folder / name for name in filter(stored.has, [EMBEDDER_CARD])]
    return read_records(*cards)


def _recorded(stored: Stored) -> Record:
    """Return the provenance of the recorded run, if this is a replay of it."""
    return next((card[RECORDED] for card in _cards(stored) if RECORDED in card), {})


def _provenance(stored: Stored) -> Table:
    """Return a table that identifies the models behind the results, and the last run."""
    facts = {f"SHA-256 of {c['name']}": c.get("sha256") for c in _cards(stored)}
    facts |= {f"The recorded run's {key}": each for key, each in _recorded(stored).items()}
    for run in stored.runs()[-1:]:
        facts |= {f"SHA-256 of {Path(name).name}": each for name, each in run["inputs"].items()}
        facts |= {key.title(): run[key] for key in ("started", "versions", "hardware", "code")}
    rows = [{"Item": Cell(name), "Value": Cell(shown(value))} for name, value in facts.items()]
    return Table("Provenance; provenance/runs has every run's config", rows, True)


def render(stored: Stored) -> str:
    about: Record = {"isJob": stored.is_job(), "isMulti": False}
    if stored.is_job():
        job = JobRows(stored, repeats_texts=False)
        title = f"{job.job.command.title()}: {Path(job.job.input).name}"
        sections, packed, about["isMulti"] = job_sections(job), pack(job.rows), job.job.multi
    else:
        rows = [row for study in STUDIES for row in study_rows(stored, study)]
        title, sections, packed = "The studies", list(study_sections(stored, rows)), pack(rows)
        if recorded := _recorded(stored):
            title = "The studies, from recorded replies"
            for table3 in sections[:1]:
                table3.notes.insert(0, _REPLAYED.format(**recorded))
    data = json.dumps(packed.columns | about, ensure_ascii=False, separators=(",", ":"))
    script = "\n".join(['"use strict";', *map(_asset, _SCRIPTS)])
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(_asset("page.html")).render(
        title=title,
        sections=sections,
        packed=packed,
        provenance=_provenance(stored),
        # Escaping "<" stops a text from closing the element that holds the data.
        data=data.replace("<", "\\u003c"),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
