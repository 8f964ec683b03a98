"""Runs one rule's job: `python -m bureau.jobs RULE LOG --name VALUE...`.

The options are the parameters of `run` in the rule's module. A record is given as JSON.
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

from bureau.errors import JOB_LOG, OWN_REPORTS, BureauError, report
from bureau.files.records import Record

_OPTIONS: dict[object, dict[str, Any]] = {
    str: {},
    Path: {"type": Path},
    list[Path]: {"type": Path, "nargs": "*"},
    Record: {"type": json.loads},
}


def main(rule: str, log: str, *arguments: str) -> int:
    run = importlib.import_module(f"bureau.jobs.{rule}").run
    parser = argparse.ArgumentParser(rule)
    for name, parameter in inspect.signature(run).parameters.items():
        parser.add_argument(f"--{name}", required=True, **_OPTIONS[parameter.annotation])
    os.environ[JOB_LOG] = log
    try:
        Path(log).write_text("")
        with redirect_stderr(sys.stdout if os.environ.get(OWN_REPORTS) else sys.stderr):
            run(**vars(parser.parse_args(arguments)))
    except (BureauError, OSError) as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
