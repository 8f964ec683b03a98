"""Run the fault-injection campaign and write results/faults.csv."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.faults.campaign import campaign, schedule
from benchmarks.faults.scenarios import FAULTS, MOUNTING
from benchmarks.faults.site import BrokenPromiseError
from bureau.files.errors import warn
from bureau.files.tables import write_table

_TABLE = Path("results/faults.csv")
_UNSHARE = ["unshare", "--map-root-user", "--mount"]
_INSIDE = "BUREAU_OWN_MOUNTS"


def _enter_own_mounts() -> bool:
    """Restart in a private mount namespace if possible, and return whether this is one.

    Mounts in that namespace need no root privileges and are invisible to other programs.
    """
    is_inside = _INSIDE in os.environ
    if not is_inside and shutil.which("unshare") and not subprocess.call([*_UNSHARE, "true"]):
        command = [*_UNSHARE, sys.executable, "-m", "benchmarks.faults", *sys.argv[1:]]
        os.execvpe("unshare", command, os.environ | {_INSIDE: "1"})
    return is_inside


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.faults", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--short", action="store_true", help="each fault once, and two kills")
    parser.add_argument("--kills", type=int, help="(default: 50)")
    parser.add_argument("--only", nargs="+", choices=FAULTS, default=list(FAULTS), metavar="FAULT")
    given = parser.parse_args()
    # A shell starts a background command with Ctrl-C ignored, and the runs would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    left_out = [] if _enter_own_mounts() else [each for each in given.only if each in MOUNTING]
    faults = [each for each in given.only if each not in left_out]
    planned = schedule(faults, given.kills or (2 if given.short else 50), given.short)
    rows, scratch = [], Path(mkdtemp(prefix="bureau-faults-"))
    try:
        for row in campaign(planned, given.seed, scratch):
            counts = "kept {kept} of {requests} replies, and computed {computed}".format(**row)
            ending = counts if row["passed"] else f"FAILED in {row['cause']}"
            print(f"{row['fault']}, {row['workload']} ({row['how']}): {ending}", flush=True)
            rows.append({"seed": given.seed} | row)
    except BrokenPromiseError as error:
        sys.exit(f"bureau: the undisturbed run failed, with {error}")
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    write_table(_TABLE, rows)
    passed = sum(row["passed"] for row in rows)
    print(f"{passed} of {len(rows)} passed; see {_TABLE}")
    if left_out:
        warn(f"{' and '.join(left_out)} were not run: they need unshare and user namespaces")
    if passed == len(rows):
        shutil.rmtree(scratch)
    return int(passed < len(rows) or bool(left_out))


if __name__ == "__main__":
    sys.exit(main())
