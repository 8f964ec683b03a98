"""The entry point. Errors that the user can fix are printed as one line, with no traceback."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from bureau.cli.arguments import parser
from bureau.files.errors import BureauError, describe
from bureau.files.processes import collect_seldom, keep_interrupts
from bureau.models import extra

# Each module has a function named after the command. All other commands are jobs.
_MODULES = dict.fromkeys(("run", "sample", "reproduce"), "commands")
_MODULES |= {"explain": "auditing", "verify": "auditing", "cache": "cache", "label": "labelling"}
_MODULES |= {"discover": "discovering"}


def main(arguments: Sequence[str] | None = None) -> int:
    # A closed terminal or a kill must not leave the workflow running, or the answers unwritten.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if stop == signal.SIGINT or signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)
    keep_interrupts()
    collect_seldom()
    atexit.register(gc.freeze)  # This skips a slow garbage collection at exit.
    if isinstance(sys.stdout, io.TextIOWrapper):  # The terminal may not support every character.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        given = parser().parse_args(arguments)
        if given.version or not given.command:
            print(f"bureau {version('bureau')}" if given.version else parser().format_help())
            return 0
        if given.command == "worker":
            extra.require("a worker")
            # Imported on its own, to leave memory for the model.
            from bureau.cli.worker import serve

            serve(given)
        # Imported late, so that --help does not wait for SciPy.
        module = import_module(f"bureau.cli.{_MODULES.get(given.command, 'commands')}")
        return int(getattr(module, given.command if given.command in _MODULES else "answer")(given))
    except BrokenPipeError:  # For example, when the output is piped to `head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (BureauError, OSError) as error:
        print(describe(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
