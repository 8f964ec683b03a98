"""The kinds of task. A module here that defines `KIND` adds one, under the module's name."""

from functools import cache

from bureau.files.plugins import discover
from bureau.kinds.base import Kind


@cache
def all_kinds() -> dict[str, Kind]:
    return discover(__name__, "KIND")
