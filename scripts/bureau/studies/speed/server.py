"""Starting a llama-server on loopback, and calling it with its prompt cache enabled."""

import socket
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from queue import SimpleQueue

import requests

from bureau.files.errors import BureauError
from bureau.files.processes import child
from bureau.files.records import Record
from bureau.studies.speed.calls import Call

_TOP_TOKENS = 60
_SECONDS = 3600
_CONTEXT_STEP = 256


class Server:
    def __init__(self, address: str) -> None:
        self.address = address

    def ask(self, path: str, body: Record | None = None) -> Record:
        with requests.Session() as session:
            session.trust_env = False  # Local requests must not go through a proxy.
            method = "POST" if body else "GET"
            response = session.request(method, self.address + path, json=body, timeout=_SECONDS)
        response.raise_for_status()
        return dict(response.json())

    def complete(self, call: Call, slot: int) -> Record:
        body = {
            "prompt": call.tokens,
            "n_predict": call.max_tokens or 1,
            "stop": call.stop,
            "grammar": call.grammar,
            "n_probs": _TOP_TOKENS if call.options else 0,
            "temperature": 0,
            "top_k": 1,
            "samplers": ["top_k"],
            "cache_prompt": True,
            "id_slot": slot,
        }
        reply = self.ask("/completion", body)
        answer = reply["content"]
        if call.options:
            top = reply["completion_probabilities"][0]["top_logprobs"]
            answer = call.winner({each["id"]: each["logprob"] for each in top})
        counts = reply["timings"]
        written = counts["predicted_n"] * bool(call.max_tokens)
        return {"answer": answer, "read_tokens": counts["prompt_n"], "written_tokens": written}

    def complete_all(self, calls: list[Call]) -> list[Record]:
        """Answer the calls on all slots, sending a task's calls to the slot that has its text."""
        count = self.ask("/props")["total_slots"]
        slots = SimpleQueue[int]()
        for slot in range(count):
            slots.put(slot)

        def complete_task(its_calls: list[Call]) -> list[Record]:
            slot = slots.get()
            try:
                return [self.complete(call, slot) for call in its_calls]
            finally:
                slots.put(slot)

        tasks = [list(its) for _, its in groupby(calls, lambda call: call.task)]
        if count > len(tasks):
            tasks = [[call] for call in calls]
        with ThreadPoolExecutor(count) as pool:
            return [reply for replies in pool.map(complete_task, tasks) for reply in replies]


@contextmanager
def serving(
    peers: Path, weights: str, threads: int, flags: list[str], calls: list[Call]
) -> Iterator[Server]:
    """Start a llama-server whose slots have just enough context for the longest call."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    longest = max(len(call.tokens) + call.max_tokens for call in calls)
    context = int(flags[flags.index("-np") + 1]) * (longest // _CONTEXT_STEP + 1) * _CONTEXT_STEP
    command = [peers / "llama-server", "-m", weights, "--host", "127.0.0.1", "--port", port]
    command += ["-t", threads, "-c", context, "--no-warmup", "--offline", *flags]
    server = Server(f"http://127.0.0.1:{port}")
    with tempfile.TemporaryFile() as log, child(command, stdout=log, stderr=log) as process:
        while process.poll() is None and not _is_ready(server):
            time.sleep(0.02)
        with suppress(requests.RequestException):
            if process.poll() is None:
                yield server
                return
        log.seek(0)
        last = b" ".join(log.read().splitlines()[-2:]).decode(errors="replace")
        raise BureauError(f"llama-server failed with `{' '.join(flags)}`: {last}")


def _is_ready(server: Server) -> bool:
    with suppress(requests.RequestException):
        return bool(server.ask("/health"))
    return False
