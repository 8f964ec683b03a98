"""The rows of hosts.csv."""

from bureau.files.records import Record
from bureau.studies.hosts.workers import LOCAL

_COPIED = ("client_peak_mib", "tokens", "seconds", "load_seconds", "hardware")


def hosts_rows(runs: list[Record]) -> list[Record]:
    local = {run["sequences"]: run for run in runs if run["link"] == LOCAL}
    rows = []
    for run in runs:
        alone, rate = local[run["sequences"]], run["tokens"] / run["seconds"]
        same = sum(a == b for a, b in zip(run["replies"], alone["replies"], strict=True))
        rows.append(
            {
                **{key: run[key] for key in ("model", "link", "workers", "delay_ms", "sequences")},
                "tokens_per_s": round(rate, 2),
                "peak_mib": run["peak_mib"],
                "share_of_local": round(rate * alone["seconds"] / alone["tokens"], 3),
                "same_replies": same,
                **{key: run[key] for key in _COPIED},
            }
        )
    return rows
