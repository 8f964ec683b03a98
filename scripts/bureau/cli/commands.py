"""The commands that run a job from flags or a file, draw a sample, or reproduce a study."""

import signal
from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bureau.cli.arguments import ListField
from bureau.cli.estimate import estimate
from bureau.cli.flag_values import claims, parted, seconds, without_replaced
from bureau.cli.job_file import compose, read_overlay, read_overlays
from bureau.cli.running import SNAKEMAKE, check_job, profile_flags, run_job, stop
from bureau.files.errors import BureauError, located, show
from bureau.files.modes import allowed_mode, denied_by, masking
from bureau.files.processes import child
from bureau.files.records import Record, write_records
from bureau.files.sheets.formats import is_table_name, read_sheet, require_writable, write_sheet
from bureau.files.sheets.sheet import Sheet
from bureau.files.text import UTF_8, require_encoding
from bureau.jobs.discovery.proposal import proposal_keys, read_labels_file
from bureau.jobs.labels.importers.files import examples_of
from bureau.jobs.labels.importers.sample import draw
from bureau.jobs.labels.store import Store
from bureau.jobs.names import LEDGER, REPORT
from bureau.jobs.rows import DEFAULT_TEXT, main_column, text_column
from bureau.jobs.scans import recognised
from bureau.jobs.spec import Job, make_job
from bureau.migrations import earlier_examples, events_of_results
from bureau.models.engines import engine_of
from bureau.models.machine import thread_count
from bureau.workflow.job_file import NAME, relocated
from bureau.workflow.settings import EVERY_MODEL, load_settings, merge
from bureau.workflow.work_folder import protect

_SAME_NAMES = (
    *("text", "sheet", "encoding", "like_input", "tests", "question", "where", "examples"),
    *("corrections", "embedder", "locale", "output", "work", "limit", "policy", "multi"),
    *("budget", "wide", "summary", "by", "ocr_language", "schema"),
)


def _labels(flags: Record) -> dict[str, str]:
    labels = read_labels_file(Path(name).expanduser()) if (name := flags.get("labels_file")) else {}
    labels = dict.fromkeys(parted(flags.get("labels")), "") | labels
    for name, _, description in (each.partition(":") for each in flags.get("label") or []):
        labels[name.strip()] = description.strip()
    return labels


def _fields(flags: Record) -> Record:
    fields: Record = {}
    for written in flags.get("field") or []:
        name, kind, description = (x.strip() for x in [*written.split(":", 2), "", ""][:3])
        if name in fields:
            raise BureauError(f"--field {name} is given twice")
        fields[name] = {"type": kind or "text", "description": description}
        fields[name] |= {"list": True} if isinstance(written, ListField) else {}
    return fields


def _job_keys(flags: Record, fields: int) -> Record:
    keys = {name: flags.get(name) for name in _SAME_NAMES}
    keys |= {"models": parted(flags["model"]), "labels": _labels(flags), "fields": _fields(flags)}
    keys |= claims(flags)
    if name := flags.get("labels_file"):
        keys |= proposal_keys(Path(name).expanduser())
    if gold := flags.get("gold"):
        columns = parted([gold]) if fields > 1 else [gold]
        keys |= {"sample": gold} if is_table_name(gold) else {"gold": columns}
    return keys


def _carry_out(config: Record, overlays: list[Path], given: Namespace, keep: bool = False) -> int:
    limit = seconds(given.max_time) if given.max_time else None
    if given.workers:
        config = merge(config, {"workers": {EVERY_MODEL: parted(given.workers)}})
    if given.dry_run:
        plan, inputs = check_job(config, overlays)
        assert plan.job
        cores = thread_count(plan.settings["engine"]["threads"])
        steps = [] if inputs.plan["spares_models"] else plan.job.asking_steps()
        # An embedding model takes very little time compared with a language model.
        writers = {name for name, m in plan.settings["models"].items() if engine_of(m).can_write}
        steps = [step for step in steps if writers.intersection(step["models"])] or steps
        print(*estimate(plan.job.job, inputs, steps, cores, plan.job.teaching(1)), sep="\n")
        return 0
    summary, interrupted = run_job(config, overlays, limit, keep, profile_flags(given.profile))
    show(*summary["lines"], f"Report: {summary['report']}")
    return 128 + signal.SIGINT if interrupted else 0


def answer(given: Namespace) -> int:
    flags = vars(given)
    if not given.output and not given.dry_run:
        raise BureauError("name the file to write with -o")
    job = {"command": given.command, "input": given.file}
    job |= _job_keys(flags, 2 if flags.get("schema") else len(_fields(flags)))
    job["output"] = given.output or f"{Path(given.file).absolute()}.answers.jsonl"
    return _carry_out(*compose(job, given.config or []), given)


def run(given: Namespace) -> int:
    path = Path(given.file).expanduser()
    stored = relocated(read_overlay(path), path)
    if not (section := load_settings(stored, [path])["job"]):
        raise BureauError(f"{path}: has no `job`")
    with located(str(path)):
        job = make_job(section)
    changes, overlays = compose(_job_keys(vars(given), len(job.fields)), given.config or [])
    # If the job file names no models, they are chosen when the job first runs.
    section = {k: each for k, each in job.to_record().items() if k != "models" or k in section}
    section = without_replaced(section, claims(vars(given)))
    if given.input or given.gold:
        section = {key: each for key, each in section.items() if key not in ("gold", "sample")}
    with TemporaryDirectory() as scratch:
        if given.input:
            dropped = ("corrections", "encoding", "summary", "by")
            section = {key: each for key, each in section.items() if key not in dropped}
            section |= _applied(job, given, scratch)
        config = merge(stored | {"job": section}, changes)
        own_file = Path(config["job"]["work"], NAME)
        return _carry_out(config, [path, *overlays], given, own_file.resolve() == path.resolve())


def _applied(job: Job, given: Namespace, scratch: str) -> Record:
    """Return the settings that apply a job to another file, in a separate work folder.

    The job's labelled rows become training examples for the new file.
    """
    if not given.output:
        raise BureauError("--input needs -o, so that the job's own answers are kept")
    work = Path(given.work or f"{given.output}.bureau").expanduser()
    keys = {"input": given.input, "work": str(work)}
    store = Store.read(job)
    if (examples := earlier_examples(Path(job.work))) is None:
        examples = examples_of(store)
    if not examples and job.has_labels:
        raise BureauError(f"{given.file}: has not been run, so its labels are not in {job.work}")
    if not examples:
        return keys
    if work.resolve() == Path(job.work).resolve():
        raise BureauError(f"{work}: is the job's own work folder; name another output")
    store.add(*events_of_results(job, store.events))
    other = replace(
        job, input=str(Path(given.input).expanduser()), work=str(work), output=given.output
    )
    path = Path(scratch if given.dry_run else work, "examples.jsonl")
    if not given.dry_run:
        protect(
            replace(
                other, examples=[str(Path(job.work, LEDGER)), job.input], sample="", corrections=[]
            )
        )
    with masking(denied_by(path.parent.stat().st_mode)):
        write_records(path, examples)
        # The new file may be the same file with more rows and the same column of labels, so the
        # record of earlier tests is carried over.
        if not given.dry_run and not Path(work, LEDGER).exists():
            Store.open(other).add(*store.risk_records(), *filter(None, [store.population]))
    outcomes = [audit.outcome for audit in store.audits.values()]
    is_unproven = job.failed_test or (
        bool(job.strictest) and any(x.in_rounds for x in store.labels())
    )
    failed_test = outcomes[-1] not in ("passed", "partly") if outcomes else is_unproven
    added: Record = {"labels": store.label_set} if job.labels else {}
    added |= {"recall": store.job.recall} if job.recall else {}
    return keys | added | {"examples": [str(path)], "failed_test": failed_test}


def _sheet_to_sample(source: Path, given: Namespace) -> Sheet:
    """Return the sheet that a job with the same flags would read."""
    names = given.text or []
    require_encoding(given.encoding or UTF_8)
    recognise = partial(recognised, languages=given.ocr_language or "")
    hints = main_column(names), given.sheet or "", given.encoding or ""
    sheet = read_sheet(source, *hints, recognise)
    if names:
        text_column(sheet, names)
    elif sheet.other_pages and not given.sheet and not sheet.matching(DEFAULT_TEXT):
        pages = ", ".join(map(repr, sheet.other_pages))
        raise BureauError(
            f"{sheet.source}: has no column {DEFAULT_TEXT!r}, and the job may read another sheet "
            f"({pages}); name its column with --text, or its sheet with --sheet"
        )
    return sheet


def sample(given: Namespace) -> int:
    source, output = Path(given.file).expanduser(), Path(given.output).expanduser()
    if given.n < 1:
        raise BureauError("-n must be at least 1")
    sheet = _sheet_to_sample(source, given)
    blanks = [each.partition(":")[0].strip() for each in given.field or []]
    drawn = draw(sheet, given.n, given.seed, blanks)
    # A job identifies a sampled row by its number, so long texts can safely be shortened.
    notes = drawn.shorten_cells() if output.suffix.lower() == ".xlsx" else []
    require_writable(drawn, output, [source])
    if output.exists():
        raise BureauError(f"{output}: exists, and may hold your labels; name another file")
    with masking(denied_by(allowed_mode([source], output))):
        notes += write_sheet(drawn, output)
    columns = ", ".join(map(repr, drawn.columns[len(sheet.columns) + 2 :]))
    print(f"Wrote {len(drawn.rows):,} of {len(sheet.rows):,} rows to {output}, in random order.")
    print(f"Fill {columns} from the top, skipping none, then give the file to --gold.")
    show(*sheet.notes, *notes)
    return 0


def reproduce(given: Namespace) -> int:
    config, overlays = read_overlays(given.config or [])
    results = Path(load_settings(config, overlays)["results"]).expanduser()
    tables = {"all": ["all"], "report": []}.get(given.table, [results / f"{given.table}.csv"])
    flags = ["--configfile", *overlays] if overlays else []
    command = [*SNAKEMAKE, *tables, results / REPORT, *flags, *profile_flags(given.profile)]
    with child(command) as workflow:
        try:
            return workflow.wait()
        except KeyboardInterrupt:
            stop(workflow, workflow.send_signal)
            raise
