"""One timed run of each engine, from opening the model to the last reply, with empty caches."""

import json
import subprocess
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import llama_cpp
import numpy as np
from llama_cpp.llama_grammar import LlamaGrammar

from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.models.engines import Settings
from bureau.models.engines.llama.identity import layers_on_gpu
from bureau.models.machine import thread_count
from bureau.models.replies import reply_to
from bureau.models.request import Card, Request
from bureau.studies.speed.calls import Call, calls_for
from bureau.studies.speed.server import serving
from bureau.studies.speed.table import BENCH, BUREAU, LOOP, SERVER

_LIMIT_TOKENS = 512


@dataclass(frozen=True)
class Course:
    """The requests, model and settings that every engine is given."""

    requests: list[Record]
    card: Card
    settings: Settings
    peers: Path

    @property
    def threads(self) -> int:
        return thread_count(self.settings.threads)


def _result(started: float, load_seconds: float, replies: list[Record]) -> Record:
    return {
        "seconds": round(time.perf_counter() - started, 3),
        "load_seconds": round(load_seconds, 3),
        **{key: sum(each[key] for each in replies) for key in ("read_tokens", "written_tokens")},
        "answers": [reply["answer"] for reply in replies],
    }


def run_bureau(course: Course, _: str) -> Record:
    requests = list(map(Request.from_record, course.requests))
    with TemporaryDirectory() as cache:
        started = time.perf_counter()
        replies = reply_to(requests, course.card, course.settings, Path(cache))
        answered = []
        for reply in replies:
            if "error" in reply:
                raise BureauError(f"a request of the benchmark is {reply['error']}")
            scores = reply["logprobs"]
            answer = max(scores, key=scores.__getitem__) if scores else reply["text"]
            answered.append({**reply, "answer": answer})
        result = _result(started, replies[0]["load_seconds"], answered)
    prompts = sum(reply["prompt_tokens"] for reply in replies)
    return result | {"prompt_tokens": prompts, "hardware": replies[0]["hardware"]}


def run_loop(course: Course, _: str) -> Record:
    calls = calls_for(course.requests, course.card)
    started = time.perf_counter()
    model = llama_cpp.Llama(
        course.card["path"],
        n_ctx=max(len(call.tokens) + call.max_tokens for call in calls) + 1,
        n_threads=course.threads,
        n_threads_batch=course.threads,
        n_gpu_layers=layers_on_gpu(course.settings),
        flash_attn=True,
        verbose=False,
    )
    with closing(model):
        loaded = time.perf_counter() - started
        return _result(started, loaded, [_complete(model, call) for call in calls])


def _complete(model: llama_cpp.Llama, call: Call) -> Record:
    """Answer one call. `Llama` reuses the prefix that it shares with the previous prompt."""
    held = model.longest_token_prefix(model.input_ids[: model.n_tokens].tolist(), call.tokens[:-1])
    counts = {"read_tokens": len(call.tokens) - held, "written_tokens": 0}
    if call.options:
        next(model.generate(call.tokens, temp=0))
        logits = np.ctypeslib.as_array(
            llama_cpp.llama_get_logits_ith(model.ctx, -1), (model.n_vocab(),)
        )
        scores = {token: float(logits[token]) for its in call.options.values() for token in its}
        return counts | {"answer": call.winner(scores)}
    grammar = LlamaGrammar.from_string(call.grammar) if call.grammar else None
    reply = model.create_completion(
        call.tokens, max_tokens=call.max_tokens, temperature=0, stop=call.stop, grammar=grammar
    )
    assert isinstance(reply, dict)
    written = reply["usage"]["completion_tokens"]
    return counts | {"answer": reply["choices"][0]["text"], "written_tokens": written}


def run_server(course: Course, flags: str) -> Record:
    calls = calls_for(course.requests, course.card)
    started = time.perf_counter()
    with serving(course.peers, course.card["path"], course.threads, flags.split(), calls) as server:
        loaded = time.perf_counter() - started
        return _result(started, loaded, server.complete_all(calls))


def run_bench(course: Course, flags: str) -> Record:
    """Time llama-bench on one long prompt, which gives the limit for llama.cpp's kernels."""
    command = [course.peers / BENCH, "-m", course.card["path"], "-t", course.threads]
    command += ["-p", _LIMIT_TOKENS, "-n", 0, "-r", 1, "-o", "json", *flags.split()]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        raise BureauError(f"llama-bench failed with `{flags}`: {done.stderr.strip()[-300:]}")
    [found] = json.loads(done.stdout)
    return {"seconds": round(_LIMIT_TOKENS / found["avg_ts"], 3), "read_tokens": _LIMIT_TOKENS}


RUNS = {BUREAU: run_bureau, LOOP: run_loop, SERVER: run_server, BENCH: run_bench}
