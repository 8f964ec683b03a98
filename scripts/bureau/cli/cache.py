"""The `bureau cache` command, which shows the cache's size and prunes stored replies."""

import math
import time
from argparse import Namespace
from collections import defaultdict

from tabulate import tabulate

from bureau.cli.flag_values import byte_count, seconds
from bureau.files.errors import BureauError
from bureau.files.folders import cache_folder, models_folder, size_of
from bureau.models.pruning import Segment, idle, segments, surplus


def _readable(size: float) -> str:
    unit, scale = next(e for e in (("GB", 1e9), ("MB", 1e6), ("kB", 0)) if size >= e[1])
    return f"{size / (scale or 1e3):,.1f} {unit}"


def _total(held: list[Segment]) -> str:
    return _readable(sum(segment.size for segment in held))


def _show() -> None:
    held, by_model = segments(cache_folder()), defaultdict(list)
    for segment in held:
        by_model[segment.model()].append(segment)
    rows = [
        (model, f"{sum(s.replies() for s in its):,}", _total(its), time.strftime("%F", last))
        for model, its in sorted(by_model.items())
        for last in [time.localtime(its[-1].used)]
    ]
    print(f"Replies: {_total(held)} in {cache_folder()}")
    if rows:
        headers, sides = ("model", "replies", "size", "last used"), ("left", "right", "right")
        print(f"\n{tabulate(rows, headers, disable_numparse=True, colalign=sides)}\n")
    print(f"Models: {_readable(size_of(models_folder()))} in {models_folder()}")


def cache(given: Namespace) -> int:
    limits = given.older_than is not None or given.max_size is not None
    if not given.action:
        if limits or given.dry_run:
            raise BureauError("these flags go with `bureau cache prune`")
        _show()
        return 0
    if not limits:
        raise BureauError("say what to prune, as in --older-than 30d or --max-size 2G")
    age = math.inf if given.older_than is None else seconds(given.older_than, "--older-than", 86400)
    most = math.inf if given.max_size is None else byte_count(given.max_size)
    held = segments(cache_folder())
    chosen = surplus(held, time.time() - age, most)
    removed = idle(chosen)
    for segment in [] if given.dry_run else removed:
        segment.path.unlink(missing_ok=True)
    verb = "Would remove" if given.dry_run else "Removed"
    print(f"{verb} {_total(removed)} of {_total(held)} from {cache_folder()}")
    if busy := len(chosen) - len(removed):
        print(f"Files that a run is writing were kept: {busy}")
    return 0
