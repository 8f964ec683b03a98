"""The entry point: any fault that a user can mend is one line, with no traceback."""

import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version

from bureau.cli.arguments import parser
from bureau.errors import BureauError, describe


def main(arguments: Sequence[str] | None = None) -> int:
    # A closed terminal or a kill must not leave the workflow running, or the answers unwritten.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if stop == signal.SIGINT or signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)
    try:
        given = parser().parse_args(arguments)
        if given.version or not given.command:
            print(f"bureau {version('bureau')}" if given.version else parser().format_help())
            return 0
        if given.command == "worker":
            from bureau.cli.worker import serve  # Apart, as its memory is what it lends.

            serve(given)
        from bureau.cli import commands  # Late, so that --help does not wait for SciPy.

        others = {"run": commands.run, "sample": commands.sample, "reproduce": commands.reproduce}
        return others.get(given.command, commands.answer)(given)
    except (BureauError, OSError) as error:
        print(describe(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
