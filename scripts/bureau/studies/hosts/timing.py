"""One run of the benchmark, as a program that reads JSON and prints its measurements.

It sets up the workers and their links, and then starts a second copy of itself as the client.
"""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from bureau.files import processes
from bureau.files.errors import BureauError, describe
from bureau.files.records import Record
from bureau.studies.hosts.relay import delayed
from bureau.studies.hosts.workers import LOCAL, OWN_NETWORK, raise_loopback, worker

_PROMPT = "Write a long story about the number {}."


def _in_new_process(given: Record, prefix: list[str]) -> Record:
    command = [*prefix, *processes.python("bureau.studies.hosts.timing")]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with processes.child(command, None, **pipes) as process:
        printed, errors = process.communicate(json.dumps(given))
    if process.returncode:
        causes = errors.rpartition("bureau: ")[2].strip()[-500:]
        raise BureauError(causes or f"the run {processes.ending(process)}")
    return dict(json.loads(printed))


def time_run(given: Record) -> Record:
    return _in_new_process(given, OWN_NETWORK if given["has_own_network"] else [])


def _supervise(given: Record) -> Record:
    count = 0 if given["link"] == LOCAL else given["workers"]
    threads = given["engine"]["threads"]
    flags = ["--threads", threads] if isinstance(threads, int) else []
    if given["has_own_network"]:
        raise_loopback()
    with ExitStack() as stack:
        workers = [stack.enter_context(worker(n, given["link"], *flags)) for n in range(count)]
        addresses = [each.address for each in workers]
        if delay := given["delay_ms"]:
            addresses = [stack.enter_context(delayed(each, delay)) for each in addresses]
        figures = _in_new_process(given | {"addresses": addresses}, [])
        peaks = [processes.peak_mib(each.process.pid) for each in workers]
    return figures | {"workers": count, "peak_mib": max(peaks or [figures["client_peak_mib"]])}


def _write(given: Record) -> Record:
    from bureau.models.engines import Settings
    from bureau.models.replies import reply_to
    from bureau.models.request import Request

    chats = [[{"role": "user", "content": _PROMPT.format(n)}] for n in range(given["sequences"])]
    requests = [Request(chat, max_tokens=given["tokens"]) for chat in chats]
    engine = given["engine"] | {"sequences": len(requests), "workers": given["addresses"]}
    engine["kernels"] = "llama.cpp"  # As on a worker, so that only the split is measured.
    card, started = given["card"], time.perf_counter()
    with TemporaryDirectory() as cache:
        replies = reply_to(requests, card, Settings(**engine), Path(cache))
    for reply in replies:
        if "error" in reply:
            raise BureauError(f"a request of the benchmark is {reply['error']}")
    return {
        "seconds": round(time.perf_counter() - started - replies[0]["load_seconds"], 3),
        "load_seconds": round(replies[0]["load_seconds"], 2),
        "tokens": sum(reply["written_tokens"] for reply in replies),
        "client_peak_mib": processes.peak_mib(),
        "replies": [[reply["text"], reply["written_logprob"]] for reply in replies],
    }


if __name__ == "__main__":
    try:
        run = json.load(sys.stdin)
        print(json.dumps(_write(run) if "addresses" in run else _supervise(run)))
    except (BureauError, OSError) as error:
        sys.exit(describe(error))
