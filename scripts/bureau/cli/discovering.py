"""The `bureau discover` command, which proposes labels and writes them to a file."""

import shlex
from argparse import Namespace
from pathlib import Path

from bureau.cli.flag_values import parted
from bureau.cli.job_file import compose
from bureau.cli.running import holding, profile_flags, run_workflow, with_fork_server
from bureau.files.errors import BureauError, counted, show
from bureau.files.records import Record, copy_whole, file_digest, read_record
from bureau.files.text import UTF_8, require_encoding
from bureau.jobs.discovery.proposal import (
    LABELS_SUFFIXES,
    Proposal,
    proposal_beside,
    save_with_labels_file,
)
from bureau.jobs.discovery.spec import DISCOVER, MADE, Discovery
from bureau.jobs.names import RESULTS
from bureau.jobs.output.written import keep_if_edited, read_written
from bureau.jobs.parsed import read_input
from bureau.jobs.rows import text_column
from bureau.jobs.spec import WORK_SUFFIX
from bureau.workflow.discovery_plan import DiscoveryPlan
from bureau.workflow.job_file import RUN_FILE, write_job_file
from bureau.workflow.settings import load_settings
from bureau.workflow.work_folder import protect

_SHOWN = 20
_KEYS = ("text", "sheet", "encoding", "question", "multi", "seed", "embedder")


def _deliver(proposal: Proposal, output: Path) -> Path | None:
    """Write the labels file and its proposal.

    If this overwrites a file that the user edited, return the path of its backup.
    """
    written = read_written(work := proposal_beside(output).parent)
    kept = keep_if_edited(output, written.digests)
    if kept and proposal_beside(output).exists():
        copy_whole(proposal_beside(output), proposal_beside(kept))
    save_with_labels_file(proposal, output)
    written.digests = [file_digest(output)]
    written.save(work)
    return kept


def run_discovery(
    section: Record, output: Path, overlays: list[str], profile: str | None = None
) -> tuple[Proposal, list[str]]:
    """Discover labels, write them to `output`, and return the proposal and notes for the user."""
    config, paths = compose(section, overlays, DISCOVER)
    config |= {"job": None, "results": RESULTS}
    plan = DiscoveryPlan(load_settings(config, paths, "the discovery"))
    job = plan.discovery.job(output, work := Path(f"{output}{WORK_SUFFIX}"))
    if output.suffix.lower() not in LABELS_SUFFIXES or output.is_dir():
        raise BureauError(
            f"{output}: the labels are written as YAML; name a file that ends in .yaml"
        )
    if work.resolve().is_relative_to(Path(job.input).resolve()):
        raise BureauError(f"{output}: would be written into {job.input}; name another file")
    require_encoding(job.encoding or UTF_8)
    # This rejects a bad input file before anything is written.
    text_column(read_input(job), job.texts)
    flags = profile_flags(profile)
    protect(job)
    with with_fork_server(flags) as access, holding(work):
        write_job_file(work / RUN_FILE, config)
        run_workflow(work, access, None, f"{RESULTS}/{MADE}", *flags)
        kept = _deliver(proposal := Proposal.read(work / RESULTS / MADE), output)
    notes = read_record(work / RESULTS / DISCOVER / "brief.json")["notes"]
    edited = [f"The file there had been edited, and is kept as {kept.name}."] if kept else []
    return proposal, [*edited, *notes]


def _next_steps(discovery: Discovery, given: Namespace) -> list[str]:
    job = discovery.job(Path(given.output), Path())
    words = ["bureau", "classify", given.file, *(w for x in job.texts for w in ("--text", x))]
    words += [w for k in ("sheet", "encoding") if (v := getattr(job, k)) for w in (f"--{k}", v)]
    words += [w for model in given.model or [] for w in ("--model", model)]
    words += [*["--multi"] * job.multi, "--labels-file", given.output]
    words += ["--summary", "summary.xlsx", "-o", "out.xlsx"]
    return [
        f"Review the labels in that file, or with `bureau label {shlex.quote(given.output)}`.",
        f"Then: {shlex.join(words)}",
    ]


def discover(given: Namespace) -> int:
    section = {key: getattr(given, key) for key in _KEYS}
    section |= {"input": str(Path(given.file).expanduser().absolute()), "count": given.n}
    section["models"], output = parted(given.model), Path(given.output).expanduser().absolute()
    proposal, notes = run_discovery(section, output, given.config or [], given.profile)
    groups = proposal.groups
    show(
        f"Wrote {counted(len(groups), 'label')} for {proposal.rows:,} rows to {output}. "
        "Their rough sizes:"
    )
    show(*(f"  {each.rows:,}: {each.name}" for each in groups[:_SHOWN]))
    show(*[f"  and {len(groups) - _SHOWN:,} more"] * (len(groups) > _SHOWN), *notes)
    show(*_next_steps(Discovery(**proposal.discovery), given))
    return 0
