"""Answering a batch of requests with concurrent calls to a server."""

import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

from bureau.files.errors import BureauError
from bureau.files.processes import peak_mib
from bureau.models.engines import OnTokens, Replies, Work
from bureau.models.engines.server.client import Client, Server
from bureau.models.engines.server.completion import Api
from bureau.models.engines.server.exchange import Exchange
from bureau.models.engines.server.ollama_api import OllamaApi, is_ollama
from bureau.models.engines.server.openai_api import OpenAiApi
from bureau.models.engines.server.probes import Probes
from bureau.models.request import Reply, Request


def answer(server: Server, work: Work, on_tokens: OnTokens) -> Replies:
    """Yield replies as they arrive. After a fatal error, finish only the calls under way."""
    run: Reply = {"load_seconds": 0, "hardware": f"server at {server.url}", "watts": None}
    run |= {"threads": server.concurrency, "peak_mib": round(peak_mib())}
    faults: list[BureauError] = []

    def ask(request: Request) -> Reply | None:
        try:
            return None if faults else Exchange(server, api, probes, request).reply()
        except BureauError as error:
            faults.append(error)
            return None

    pool, last = ThreadPoolExecutor(server.concurrency), time.perf_counter()
    with closing(Client(server)) as client:
        api: Api = OllamaApi(client) if is_ollama(client) else OpenAiApi(client)
        probes = Probes(api)
        try:
            futures = {pool.submit(ask, request): key for key, (request, _) in work.items()}
            for future in as_completed(futures):
                if reply := future.result():
                    # The calls overlap, so each counts the time since the one before ended.
                    before, last = last, time.perf_counter()
                    on_tokens(reply.get("read_tokens", 0) + reply.get("written_tokens", 0))
                    yield {futures[future]: reply | run | {"seconds": round(last - before, 4)}}
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    if faults:
        raise faults[0]
