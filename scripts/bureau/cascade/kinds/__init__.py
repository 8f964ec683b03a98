"""The kinds of task. A module here that defines `KIND` adds one, under the module's name."""

from functools import cache

from bureau.cascade.kinds.base import Kind
from bureau.files.plugins import discover


@cache
def all_kinds() -> dict[str, Kind]:
    return discover(__name__, "KIND")
