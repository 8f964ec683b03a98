"""Write the requests of one workload of the speed benchmark."""

from pathlib import Path

from bureau.cascade.sandbox.runner import Sandbox
from bureau.files.records import Record, write_records
from bureau.studies.speed.workloads import requests_of


def run(workload: Record, sandbox: Record, requests: Path) -> None:
    name, step, count = (workload[key] for key in ("name", "step", "requests"))
    write_records(requests, requests_of(name, step, count, Sandbox(**sandbox)))
