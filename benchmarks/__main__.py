"""`python -m benchmarks NAME ...` prints one benchmark's figures as JSON."""

import argparse
import inspect
import json
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks import (
    discovering,
    documents,
    extraction,
    in_the_app,
    labelling,
    opening,
    peers,
    per_row,
    promises,
    rounds,
    rules,
    simulation,
    starting,
    unfamiliar,
    unlabelled,
)
from bureau.files.errors import BureauError, describe
from bureau.files.records import Record

BENCHMARKS: dict[str, Callable[..., Record]] = {
    "classify": labelling.classify,
    "multi": labelling.multi,
    "alone": labelling.alone,
    "unfamiliar": unfamiliar.unfamiliar,
    "unlabelled": unlabelled.unlabelled,
    "conditions": unlabelled.conditions,
    "discover": discovering.discover,
    "discover-scale": discovering.discover_scale,
    "foreign": discovering.foreign,
    "server": per_row.against_server,
    "peers": peers.peers,
    "filter": labelling.complaints,
    "start": starting.start,
    "scale": labelling.scale,
    "report": opening.report,
    "app": in_the_app.labels,
    "app-bulk": in_the_app.bulk,
    "app-fields": in_the_app.fields,
    "receipts": extraction.receipts,
    "contracts": extraction.contracts,
    "rules": rules.rules,
    "invoices": extraction.invoices,
    "cord": documents.cord,
    "scans": documents.scans,
    "e-invoices": documents.e_invoices,
    "rounds": rounds.rounds,
    "promises": promises.promises,
    "guarantee": simulation.guarantee,
}


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks")
    commands = parser.add_subparsers(dest="name", required=True)
    for name, run in BENCHMARKS.items():
        command = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        for key, parameter in inspect.signature(run).parameters.items():
            if parameter.annotation is Path:
                command.add_argument(key, type=Path)
            else:
                command.add_argument(
                    f"--{key}", type=parameter.annotation, default=parameter.default
                )
    given = vars(parser.parse_args())
    try:
        print(json.dumps(BENCHMARKS[given.pop("name")](**given), indent=1))
    except (BureauError, OSError) as error:
        print(describe(error), file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
