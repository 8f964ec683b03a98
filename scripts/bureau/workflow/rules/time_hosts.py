"""Time a model locally, or over workers on one kind of link at each delay."""

import sys
from itertools import product
from pathlib import Path

from bureau.files.errors import located, warn
from bureau.files.records import Record, read_record, write_records
from bureau.models.card import weights_of
from bureau.models.machine import processor_and_cores
from bureau.studies.hosts.timing import time_run
from bureau.studies.hosts.workers import LOCAL, LOOPBACK, can_make_namespaces


def run(card: Path, link: str, settings: Record, runs: Path) -> None:
    model, found = read_record(card), []
    model["path"] = str(weights_of(model))
    delays = [0] if link == LOCAL else settings["delays_ms"]
    # Workers have no authentication, so even those on loopback are kept from other users.
    has_own_network = link != LOCAL and can_make_namespaces()
    is_allowed = link == LOCAL or (link == LOOPBACK and settings["trust_local_users"])
    if not has_own_network and not is_allowed:
        other = ", or `hosts.trust_local_users`" if link == LOOPBACK else ""
        warn(f"hosts.csv has no `{link}` rows: they need unshare, ip and user namespaces{other}")
        delays = []
    for delay, sequences in product(delays, settings["sequences"]):
        named = {"model": model["name"], "link": link, "delay_ms": delay, "sequences": sequences}
        place = f"{link}, {delay} ms, {sequences} at once"
        with located(f"hosts.csv, {place}"):
            figures = time_run(
                settings | named | {"card": model, "has_own_network": has_own_network}
            )
        print(f"{place}: {figures['seconds']} s", file=sys.stderr)
        found.append(named | figures | {"hardware": processor_and_cores()})
    write_records(runs, found)
