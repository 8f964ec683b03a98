"""Run one rule's job. The arguments are `RESULTS CODE PARENT STAGE,... LOG --name VALUE...`.

Each stage is a module of `rules`, and takes those options that are parameters of its `run`. A
record is given as JSON. Each stage leaves a receipt, so that `verify` can replay those that need no
model.
"""

import argparse
import importlib
import inspect
import json
import os
import signal
import sys
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from bureau.files import receipts
from bureau.files.errors import JOB_LOG, OWN_REPORTS, BureauError, report
from bureau.files.modes import mask_like
from bureau.files.processes import collect_seldom, die_with, keep_interrupts
from bureau.files.records import file_stamp

_OPTIONS: dict[object, dict[str, Any]] = {
    str: {},
    Path: {"type": Path},
    list[Path]: {"type": Path, "nargs": "*"},
}


def _run(results: Path, code: str, rule: str, words: tuple[str, ...]) -> receipts.Receipt:
    run = importlib.import_module(f"bureau.workflow.rules.{rule}").run
    parser = argparse.ArgumentParser(rule, allow_abbrev=False)
    for name, parameter in inspect.signature(run).parameters.items():
        options = _OPTIONS.get(parameter.annotation, {"type": json.loads})
        parser.add_argument(f"--{name}", required=True, **options)
    arguments = vars(parser.parse_known_args(words)[0])
    paths = receipts.paths_in(arguments)
    before = {path: file_stamp(path) for path in paths if path.exists()}
    read = receipts.digests(results, list(before))
    users = run(**arguments) or receipts.UsersFiles({})
    written = receipts.digests(results, [p for p in paths if _is_new(p, before, results)])
    return receipts.Receipt(
        rule,
        {name: receipts.portable(results, value) for name, value in arguments.items()},
        {name: each for name, each in read.items() if name not in written} | users.read,
        written | users.written,
        code,
        receipts.now(),
    )


def _is_new(path: Path, before: dict[Path, list[int]], results: Path) -> bool:
    """Return whether the job wrote this file. A user's file that is saved meanwhile is not ours."""
    is_ours = path.absolute().is_relative_to(results.absolute())
    return path not in before or (is_ours and file_stamp(path)[:2] != before[path][:2])


def main(results: str, code: str, parent: str, stages: str, log: str, *words: str) -> int:
    # A job that outlived its run would write beside the jobs of the next one.
    die_with(int(parent))
    keep_interrupts()
    collect_seldom()
    os.environ[JOB_LOG] = log
    try:
        # On a cluster's node too, a job's files are no more readable than their folder.
        mask_like(Path(results))
        Path(log).write_text("")
        for stage in stages.split(","):
            with redirect_stderr(sys.stdout if os.environ.get(OWN_REPORTS) else sys.stderr):
                receipt = _run(Path(results), code, stage, words)
            receipts.write_receipt(Path(results), Path(log), receipt, stages.endswith(stage))
    except (BureauError, OSError) as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
