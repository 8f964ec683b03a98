"""The command line's flags."""

import argparse
from typing import Any, NoReturn

from bureau.files.errors import BureauError

STUDY_TABLES = (
    "all",
    "report",
    "table2",
    "table3",
    "table4",
    "frontier",
    "sections",
    "sections_sentences",
    "sections_sweep",
    "mbpp",
    "speed",
    "compare",
    "hosts",
)
_RESULTS = "a results folder, or a job's output or work folder (default: those that are here)"
_TABLES = "a CSV, TSV, xlsx, xls, ods, JSON, JSON Lines or Parquet file, or a folder of documents"


class ListField(str):
    """A value of --list-field, marked so that it can be told apart from a value of --field."""


_FLAGS: dict[str, dict[str, Any]] = {
    "--text": {
        "metavar": "COLUMN",
        "action": "append",
        "help": "the column to read (default: text); repeat it to read several together",
    },
    "--encoding": {
        "metavar": "NAME",
        "help": "the input's text encoding, as in windows-1251 (default: detected)",
    },
    "--ocr-language": {
        "metavar": "CODE[+CODE]",
        "help": "Tesseract's languages for scans, as in deu+fra (default: detected)",
    },
    "--like-input": {
        "action": "store_true",
        "default": None,
        "help": "keep a CSV's separator and encoding, or the whole workbook",
    },
    "--sheet": {"metavar": "NAME", "help": "the sheet of the workbook to read"},
    "--labels": {"metavar": "A,B,C", "action": "append", "help": "the labels to choose among"},
    "--label": {
        "metavar": "NAME:DESCRIPTION",
        "action": "append",
        "help": "a label with its description; repeat it for each label",
    },
    "--labels-file": {
        "metavar": "FILE",
        "help": "a YAML file of labels and their descriptions, as `bureau discover` writes",
    },
    "--wide": {"action": "store_true", "default": None, "help": "add a 0/1 column for each label"},
    "--summary": {"metavar": "FILE.xlsx", "help": "also write counts, a chart and typical quotes"},
    "--by": {"metavar": "COLUMN", "help": "break the summary's counts down; dates go by month"},
    "--multi": {
        "action": "store_true",
        "default": None,
        "help": "give each row any number of labels, joined by '; ', or - for none",
    },
    "--question": {"metavar": "TEXT", "help": "what the models are asked of each row"},
    "--where": {
        "metavar": "CONDITION",
        "action": "append",
        "help": "a condition in plain language, as in 'mentions a fee'; repeat it if all must hold",
    },
    "--field": {
        "metavar": "NAME:TYPE[:DESCRIPTION]",
        "action": "append",
        "help": "TYPE is text, money, number, date, currency or tax_id",
    },
    "--list-field": {
        "metavar": "NAME:TYPE[:DESCRIPTION]",
        "action": "append",
        "dest": "field",  # Shared with --field to keep the order, which --gold's columns follow.
        "type": ListField,
        "help": "a field with any number of values, such as a contract's parties",
    },
    "--schema": {
        "metavar": "NAME|FILE",
        "help": "invoice, or a YAML file of fields, tables and checks",
    },
    "--locale": {
        "help": "how the texts write amounts and dates, as in pt-BR or de-DE (default: detected)"
    },
    "--tests": {"metavar": "COLUMN", "help": "the column of asserts (default: tests)"},
    "--gold": {
        "metavar": "COLUMN|SAMPLE",
        "help": "a column of your labels for random rows, or a file from `bureau sample`",
    },
    "--examples": {
        "metavar": "FILE",
        "action": "append",
        "help": "a file of other labelled rows, which are used for training",
    },
    "--corrections": {
        "metavar": "FILE",
        "action": "append",
        "help": "an output that you have edited, or a file of corrections",
    },
    "--target": {"metavar": "SHARE", "help": "the accuracy to promise, as in 0.95"},
    "--overall": {
        "metavar": "SHARE",
        "help": "the accuracy to promise for the finished file, with your labels counted as right",
    },
    "--recall": {
        "metavar": "LABEL=SHARE",
        "action": "append",
        "help": "promise to find this share of a label's rows, as in yes=0.95",
    },
    "--embedder": {
        "metavar": "NAME",
        "help": "english, english-large or multilingual (default: chosen for the texts)",
    },
    "--model": {
        "metavar": "NAME[,NAME]",
        "action": "append",
        "help": "the language models, cheapest first: names, GGUF files, multilingual or none",
    },
    "--budget": {
        "metavar": "TOKENS",
        "type": int,
        "help": "with few labels or none, how much a language model reads "
        "(default: 20000, and up to twice that where there are many different labels)",
    },
    "--policy": {
        "metavar": "NAME",
        "help": "the steps that answer each row: fast, best, or a policy of your own",
    },
    "--workers": {
        "metavar": "HOST:PORT[,HOST:PORT]",
        "action": "append",
        "help": "split each model's layers over these, each started with `bureau worker`",
    },
    "--input": {"metavar": "FILE", "help": "apply the job, with its labels, to another file"},
    "--work": {
        "metavar": "FOLDER",
        "help": "the folder for your labels and the job's files (default: OUTPUT.bureau)",
    },
    "--config": {"metavar": "FILE", "action": "append", "help": "a YAML file of other settings"},
    "--profile": {"metavar": "NAME", "help": "run on a cluster: slurm, or a profile's folder"},
    "--limit": {"metavar": "N", "type": int, "help": "answer only the first N rows, as a trial"},
    "--dry-run": {"action": "store_true", "help": "check the files and estimate the time"},
    "--max-time": {"metavar": "TIME", "help": "stop after 90s, 20m or 2h, and write what is done"},
}
_READING = "--text --sheet --encoding --ocr-language"
_LABELLED = "--gold --examples --corrections --target --overall"
_DELIVERING = "--wide --summary --by"
_CHOOSING = f"--recall --embedder --budget {_DELIVERING}"
_RUNNING = "--model --policy --workers --profile --work --config --limit --dry-run --max-time"
_JOBS = {
    "classify": (
        "give each row a label",
        f"--labels --label --labels-file --multi --question {_LABELLED} {_CHOOSING}",
    ),
    "filter": ("say whether each row meets all conditions", f"--where {_LABELLED} {_CHOOSING}"),
    "extract": (
        "extract fields, such as amounts and dates, from each row",
        f"--field --list-field --schema --question --locale {_LABELLED}",
    ),
    "code": ("write a Python function that passes each row's tests", "--tests"),
}
_EXAMPLES = {
    "classify": "tickets.xlsx --text message --labels billing,outage,other -o out.xlsx",
    "filter": "complaints.csv --text narrative --where 'mentions a late fee' -o out.csv",
    "extract": "receipts.csv --field total:money --field date:date -o out.csv",
    "code": "functions.jsonl -o out.jsonl",
    "discover": "survey.xlsx --text answer -o labels.yaml",
    "sample": "tickets.xlsx --text message -n 300 -o sample.xlsx",
    "run": "out.xlsx.bureau/job.yaml --input next-week.xlsx -o next-week-out.xlsx",
    "label": "out.xlsx --target 0.95",
    "reproduce": "table3",
    "explain": "17 out.xlsx",
    "verify": "out.xlsx",
    "cache": "prune --older-than 30d",
    "worker": "--port 50052 --trust-local-users",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BureauError(f"{message}; see `{self.prog} --help`")


def _with_examples(*commands: str) -> dict[str, Any]:
    lines = "".join(f"\n  bureau {name} {_EXAMPLES[name]}" for name in commands)
    return {"epilog": f"example:{lines}", "formatter_class": argparse.RawDescriptionHelpFormatter}


def parser() -> argparse.ArgumentParser:
    purpose = "Checked answers from small local language models."
    main = _Parser(prog="bureau", description=purpose, **_with_examples("classify", "label"))
    main.add_argument("--version", action="store_true", help="print the version")
    commands = main.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, purpose: str, flags: str) -> argparse.ArgumentParser:
        # An abbreviation that works today could be ambiguous after the next new flag.
        added = commands.add_parser(
            name, help=purpose, description=purpose, allow_abbrev=False, **_with_examples(name)
        )
        for flag in flags.split():
            added.add_argument(flag, **_FLAGS[flag])
        return added

    def output(added: argparse.ArgumentParser, required: bool) -> None:
        added.add_argument(
            "-o",
            "--output",
            metavar="FILE",
            required=required,
            help="the file to write; its suffix sets the format",
        )

    for name, (purpose, flags) in _JOBS.items():
        job = command(name, purpose, f"{_READING} --like-input {flags} {_RUNNING}")
        job.add_argument("file", metavar="FILE", help=_TABLES)
        output(job, False)

    discover = command(
        "discover",
        "propose labels for texts that have none",
        f"{_READING} --embedder --config --profile",
    )
    discover.add_argument("file", metavar="FILE", help=_TABLES)
    discover.add_argument("-n", type=int, help="how many labels (default: as the texts suggest)")
    discover.add_argument("--multi", action="store_true", help="a text may raise several subjects")
    discover.add_argument("--question", metavar="TEXT", help="the question that the texts answer")
    discover.add_argument(
        "--model",
        metavar="NAME",
        action="append",
        help="the language model that names the labels; with none, keywords name them",
    )
    discover.add_argument("--seed", type=int, help="another seed gives another proposal")
    discover.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        default="labels.yaml",
        help="the file to write (default: labels.yaml)",
    )

    sample = command("sample", "draw random rows for you to label", _READING)
    sample.add_argument("file", metavar="FILE", help=_TABLES)
    sample.add_argument("-n", type=int, default=300, help="how many rows (default: 300)")
    sample.add_argument(
        "--field",
        metavar="NAME",
        action="append",
        help="add an empty column for this field of an extraction",
    )
    sample.add_argument("--seed", type=int, default=0, help="another seed draws other rows")
    output(sample, True)

    run = command(
        "run",
        "run a job file",
        "--input --encoding --like-input --gold --corrections --target --overall --recall --budget "
        f"{_DELIVERING} {_RUNNING}",
    )
    run.add_argument("file", metavar="JOB.yaml", help="the job file")
    output(run, False)

    label = command(
        "label",
        "label a job's rows, until its accuracy can be promised",
        "--target --overall --recall",
    )
    label.add_argument(
        "output", metavar="OUTPUT", help="a job's output or work folder, or the file of `discover`"
    )
    label.add_argument("--export", metavar="FILE", help="write the next batch, and open no browser")
    label.add_argument("--import", metavar="FILE", dest="batch", help="read the labels of a batch")
    way = label.add_mutually_exclusive_group()
    way.add_argument(
        "--forget",
        metavar="FILE",
        help="remove the labels of a file or a column, or cancel an exported batch",
    )
    way.add_argument(
        "--rename",
        metavar="OLD=NEW",
        action="append",
        help="rename a label, or merge it into another",
    )
    way.add_argument("--drop", metavar="NAME", action="append", help="remove a label")
    label.add_argument(
        "--annotator", metavar="NAME", help="who is labelling, where several share the work"
    )
    label.add_argument(
        "--overlap",
        metavar="SHARE",
        help="the share of an exported batch that another annotator labels too (default: 0.1)",
    )
    label.add_argument(
        "--recheck",
        action="store_true",
        help="ask about the labels that the classifier most strongly disputes",
    )
    label.add_argument(
        "-n", type=int, help="the most rows to export (default: 30 at first, and up to 100 later)"
    )
    label.add_argument(
        "--port", type=int, default=0, help="the app's port on this machine (default: any free one)"
    )

    reproduce = command("reproduce", "build a table of the published studies", "--config --profile")
    reproduce.add_argument(
        "table", metavar="TABLE", choices=STUDY_TABLES, help="one of: %(choices)s"
    )

    explain = command("explain", "show how an answer came about", "")
    explain.add_argument("id", metavar="ID", help="a task's id; a row's number or first cell")
    explain.add_argument("folder", metavar="FOLDER", nargs="?", help=_RESULTS)
    explain.add_argument(
        "--policy", metavar="NAME", help="in a study, show only this policy's answer"
    )

    verify = command("verify", "recompute the tables from the stored replies", "--config")
    verify.add_argument("folder", metavar="FOLDER", nargs="?", help=_RESULTS)
    verify.add_argument(
        "--sample", metavar="N", type=int, help="also ask the models again for N random replies"
    )
    verify.add_argument("--seed", type=int, help="the seed of that sample")

    cache = command("cache", "show the size of the cache, or prune it", "")
    cache.add_argument("action", nargs="?", choices=["prune"], help="prune deletes replies")
    cache.add_argument(
        "--older-than",
        metavar="TIME",
        help="delete the replies that no run has used for this long, as in 30d",
    )
    cache.add_argument(
        "--max-size",
        metavar="SIZE",
        help="delete the least recently used replies, down to this size, as in 2G",
    )
    cache.add_argument(
        "--dry-run", action="store_true", help="say what would be deleted, and delete nothing"
    )

    worker = command("worker", "hold some of a model's layers for a run on another machine", "")
    worker.add_argument(
        "--trust-local-users",
        action="store_true",
        help="required: any user of this machine can reach the port, and run code as you",
    )
    worker.add_argument("--host", default="127.0.0.1", help="where to listen (default: loopback)")
    worker.add_argument(
        "--port", type=int, default=50052, help="the port; 0 takes any free one (default: 50052)"
    )
    worker.add_argument(
        "--threads",
        metavar="N",
        type=int,
        help="how many threads compute (default: the physical cores)",
    )
    return main
