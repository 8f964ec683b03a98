"""Slurm jobs that a killed run left behind. They would write beside those of the next run."""

import getpass
import shutil
import subprocess
import sys
import time
from collections.abc import Collection
from pathlib import Path

from bureau.files.errors import BureauError

_PATIENCE_SECONDS = 120


def _queued(jobs: Collection[str], folder: Path) -> list[str]:
    """Return those of the jobs that are still in Slurm's queue.

    Slurm reuses job ids, so a job counts only if it was started in this folder.
    """
    command = ["squeue", "--noheader", "--user", getpass.getuser(), "--format", "%i %Z"]
    listing = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    found = (line.partition(" ") for line in listing.splitlines())
    return [job for job, _, its in found if job in jobs and Path(its).resolve() == folder.resolve()]


def cancel(jobs: Collection[str], folder: Path) -> None:
    if not (jobs and shutil.which("squeue") and (left := _queued(jobs, folder))):
        return
    print(f"Cancelling the Slurm jobs of a run that was killed: {' '.join(left)}", file=sys.stderr)
    subprocess.run(["scancel", *left], check=False)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while left := _queued(left, folder):
        if time.monotonic() > deadline:
            raise BureauError(f"Slurm job {left[0]} of a killed run has not ended; run again later")
        time.sleep(1)
