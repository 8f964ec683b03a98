"""The rows of speed.csv, from the runs of one model on one workload."""

from statistics import median

from bureau.files.records import Record

BUREAU, LOOP, SERVER, BENCH = "bureau", "llama-loop", "llama-server", "llama-bench"


def _read_rate(run: Record) -> float:
    return float(run["read_tokens"] / (run["seconds"] - run.get("load_seconds", 0)))


def speed_rows(runs: list[Record]) -> list[Record]:
    by_engine: dict[str, list[Record]] = {}
    for run in runs:
        if run["counts"]:
            by_engine.setdefault(run["engine"], []).append(run)
    limits = by_engine.pop(BENCH, [])
    limit = median(map(_read_rate, limits)) if limits else None
    reference, rows = by_engine[BUREAU][0], []
    ours = median(run["seconds"] for run in by_engine[BUREAU])
    for engine, its in by_engine.items():
        times, first = [run["seconds"] for run in its], its[0]
        rate = median(map(_read_rate, its))
        pairs = zip(first["answers"], reference["answers"], strict=True)
        rows.append(
            {
                "model": first["model"],
                "workload": first["workload"],
                "engine": engine,
                "seconds": round(median(times), 2),
                "tokens": reference["prompt_tokens"] + first["written_tokens"],
                "speedup": round(median(times) / ours, 2),
                "seconds_min": min(times),
                "seconds_max": max(times),
                "runs": len(times),
                "load_seconds": round(median(run["load_seconds"] for run in its), 2),
                "read_tokens": first["read_tokens"],
                "written_tokens": first["written_tokens"],
                "requests": len(first["answers"]),
                "same_replies": sum(a.strip() == b.strip() for a, b in pairs),
                "repeats_itself": int(all(run["answers"] == first["answers"] for run in its)),
                "read_tokens_per_s": limit and round(rate, 1),
                "limit_tokens_per_s": limit and round(limit, 1),
                "share_of_limit": limit and round(rate / limit, 3),
                "setting": first["setting"],
                "threads": first["threads"],
                "hardware": reference["hardware"],
            }
        )
    return rows
