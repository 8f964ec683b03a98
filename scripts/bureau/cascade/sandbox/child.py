"""What runs inside the sandbox: either the generated code, or the test that examines it."""

import json
import os
import random
import sys
from contextlib import suppress
from types import ModuleType

from bureau.cascade.sandbox import confine, wire
from bureau.cascade.sandbox.examiner import examine


def main() -> None:
    job = json.load(sys.stdin)
    os.environ.clear()
    random.seed(0)
    reader, writer = os.fdopen(job["reads"], "rb"), os.fdopen(job["writes"], "wb")
    report = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    confine.limit(job["cpu_seconds"], job["memory_bytes"], job["file_bytes"])
    try:
        if job["isolated"]:
            confine.isolate()
    except OSError as error:
        json.dump({"unavailable": str(error)}, report)
    else:
        if "test" in job:
            channel = wire.Channel(reader, writer, wire.CALLBACKS)
            json.dump(examine(job["test"], job["function"], channel), report)
        else:
            with suppress(wire.PeerGone):
                wire.Channel(reader, writer, _offers(job["code"])).serve()
    report.flush()
    os._exit(0)


def _offers(code: str) -> wire.Operations:
    module = sys.modules["solution"] = ModuleType("solution")

    def load() -> None:
        exec(compile(code, "solution.py", "exec"), vars(module))

    def lookup(name: str) -> object:
        if name not in vars(module):
            raise NameError(f"name '{name}' is not defined")
        return vars(module)[name]

    return wire.EVERYTHING | {"load": load, "lookup": lookup}
