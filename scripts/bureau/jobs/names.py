"""How a job names its files and its learned tier."""

from pathlib import Path

from bureau.cascade.types import LEARNED as LEARNED

RESULTS = "results"  # Inside the work folder, where Snakemake runs unless Bureau is a module.
JOB, FIT, TRIAL = "job", "job_fit", "job_trial"
EMBEDDER_CARD = f"{FIT}/embedder.json"
LEARNER = f"{FIT}/learner.npz"
UNTAUGHT = f"{FIT}/untaught.npz"  # The learner before any language model has taught it.
ROUND = "job_round"  # Followed by a number from 2, since the trial is the first round.
TUNING = f"{FIT}/tuning.json"
# These two are in the work folder, outside the results, as they cannot be recomputed.
LEDGER, WRITTEN = "ledger.jsonl", "written.json"
EDITED = "corrections"  # A folder there, for copies of outputs that were given as corrections.
REPORT = "report.html"
SUMMARY = f"{JOB}/summary.json"
EVENTS = f"{JOB}/events.jsonl"  # The label store, as it was when the output was written.
LEARNED_STEP = f"0-{LEARNED}"
ROW, DOCUMENT_ID = "row", "document_id"  # The columns that tie a table's row to its document.
IN_MODULE = "in_module"  # A job setting that exists only inside a user's Snakemake workflow.


def copy_name(output: str) -> str:
    """Return the name of the output's copy that a module keeps beside the summary."""
    return f"output{Path(output).suffix}"


def has_arrays(output: str | Path) -> bool:
    return Path(output).suffix.lower() in (".json", ".jsonl", ".ndjson", ".parquet")


def is_workbook(output: str | Path) -> bool:
    return Path(output).suffix.lower() in (".xlsx", ".xlsm")


def table_file(output: str | Path, table: str) -> Path:
    """Return the file beside an output that holds a table's rows, as in out.items.csv."""
    path = Path(output)
    return path.with_suffix(f".{table}{'.xlsx' if is_workbook(path) else path.suffix}")
