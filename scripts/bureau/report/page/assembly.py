"""The page itself: its sections, data, style and script in one file."""

import base64
import hashlib
import json
import shlex
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from bureau.files.records import Record, digest, read_records
from bureau.jobs.labels.importers.columns import CORRECTIONS_FORMAT
from bureau.jobs.names import EMBEDDER_CARD, SUMMARY
from bureau.models.recording import RECORDED
from bureau.report.job_rows import JobRows
from bureau.report.page.job_outcome import job_section
from bureau.report.page.packing import Packed, pack
from bureau.report.page.parts import Cell, Section, Table
from bureau.report.page.study_outcome import study_sections
from bureau.report.stored import Stored
from bureau.report.story import Row, shown
from bureau.report.study_rows import STUDIES, study_rows

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("elements.js", "story.js", "fields.js", "review.js")
_REPLAYED = (
    "No model was run for these tables. The replies and their seconds were recorded at {started} "
    "on {hardware[processor]}. The checks and the scoring were run again here."
)


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _question(settings: Record) -> list[object]:
    """What the job asks. A correction holds only while this stays the same."""
    keys = ("command", "question", "labels", "where", "fields", *settings.keys() & {"multi"})
    return [settings.get(key) for key in keys]


def _next_command(settings: Record) -> str:
    """`bureau run` takes these flags for one run alone, so the job file may lack them."""
    flags = {
        "--gold": settings.get("sample") or ",".join(settings.get("gold", [])),
        "--target": settings.get("target"),
        "--overall": settings.get("overall"),
    }
    words = [str(word) for flag in flags.items() if flag[1] for word in flag]
    words += [w for k, v in settings.get("recall", {}).items() for w in ("--recall", f"{k}={v}")]
    return shlex.join(["bureau", "run", f"{settings['work']}/job.yaml", *words, "--corrections"])


def _review(job: JobRows, settings: Record, listed: list[Row]) -> Record | None:
    """What the page needs to take corrections. Earlier ones are saved again with the new."""
    if not job.job.answer_type.takes_labels:
        return None
    shared, work = job.tuning["shared"], settings["work"]
    labels = job.store.settled.labels
    earlier = {
        each.id: labels[each.id] for each in job.store.labels("correction") if each.id in labels
    }
    return {
        "format": CORRECTIONS_FORMAT,
        "options": shared["options"],
        "takesNewLabels": job.job.answer_type.has_named_labels and not job.job.labels,
        "isMulti": job.job.multi,
        "fields": shared["fields"],
        "lists": job.job.lists,
        "open": {n: [row.task, row.answer] for n, row in enumerate(listed) if row.task},
        "earlier": earlier,
        # A correction of one of these rows says which label it replaces.
        "given": {
            row.task: row.answer for row in listed if row.task and row.facets["status"] == "given"
        },
        # Unsaved corrections are kept by the browser, from one run of this job to the next.
        "storage": f"bureau-{digest([work, _question(settings)])[:16]}",
        "command": _next_command(settings),
        "stem": Path(settings["output"]).stem,
    }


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
    """The models behind the tables, and the last run. Each run's own record has the rest."""
    facts = {f"SHA-256 of {c['name']}": c.get("sha256") for c in _cards(stored)}
    facts |= {f"The recorded run's {key}": each for key, each in _recorded(stored).items()}
    for run in stored.runs()[-1:]:
        facts |= {f"SHA-256 of {Path(name).name}": each for name, each in run["inputs"].items()}
        facts |= {key.title(): run[key] for key in ("started", "versions", "hardware", "code")}
    rows = [{"Item": Cell(name), "Value": Cell(shown(value))} for name, value in facts.items()]
    return Table("Provenance; provenance/runs has every run's config", rows, True)


def render(stored: Stored) -> str:
    if stored.is_job():
        job, settings = JobRows(stored), stored.makers[SUMMARY].arguments["settings"]["job"]
        title = f"{settings['command'].title()}: {Path(settings['input']).name}"
        sections, packed = [job_section(job, settings.get("target"))], pack(job.rows)
        review = _review(job, settings, packed.rows)
    else:
        rows = [row for study in STUDIES for row in study_rows(stored, study)]
        title, review = "The studies", None
        sections, packed = list(study_sections(stored, rows)), pack(rows)
        if recorded := _recorded(stored):
            title = "The studies, from recorded replies"
            for table3 in sections[:1]:
                table3.notes.insert(0, _REPLAYED.format(**recorded))
    return page(title, sections, packed, review, _provenance(stored))


def page(
    title: str, sections: list[Section], packed: Packed, review: Record | None, provenance: Table
) -> str:
    """The report and the labelling screen differ in one script, which keeps the labels."""
    data = json.dumps(
        packed.columns | {"review": review}, ensure_ascii=False, separators=(",", ":")
    )
    is_served = bool(review and review.get("isServed"))
    keeping = "serving.js" if is_served else "saving.js"
    script = "\n".join(['"use strict";', *map(_asset, (*_SCRIPTS, keeping, "rows.js"))])
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(_asset("page.html")).render(
        title=title,
        sections=sections,
        packed=packed,
        can_review=bool(review and review["open"]),
        is_served=is_served,
        is_multi=bool(review and review["isMulti"]),
        provenance=provenance,
        # With no "<" in it, no text can end the element that holds the data.
        data=data.replace("<", "\\u003c"),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
