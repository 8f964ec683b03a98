"""Reading a task set, and separating the tasks from their gold answers."""

import json
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from bureau.cascade.kinds import all_kinds
from bureau.cascade.kinds.base import require_text
from bureau.cascade.types import Task
from bureau.files.errors import BureauError, located, suggest
from bureau.files.records import Record
from bureau.files.text import decode, is_utf_8, with_unix_lines, without_repeats

MOST_LINE_CHARACTERS = 1_000_000


@dataclass
class TaskSet:
    tasks: list[Task] = field(default_factory=list)
    gold: dict[str, object] = field(default_factory=dict)
    unused_keys: dict[str, int] = field(default_factory=dict)  # Each key's first line.
    encoding: str = ""  # Empty for UTF-8.


def read_tasks(path: Path) -> TaskSet:
    found = TaskSet()
    lines_by_id: dict[str, int] = {}
    text, encoding = decode(path)
    found.encoding = "" if is_utf_8(encoding) else encoding
    # Not splitlines(): it also cuts at characters that JSON allows inside a string.
    for number, line in enumerate(with_unix_lines(text).split("\n"), 1):
        # Files that were joined can have a byte-order mark on any line.
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        with located(f"{path}, line {number}"):
            written = _parse(line)
            task = _clean(written)
            if task["id"] in lines_by_id:
                raise BureauError(
                    f"the id '{task['id']}' is also on line {lines_by_id[task['id']]}"
                )
            kind = all_kinds()[task["kind"]]
            if written.get("gold") not in kind.no_gold:
                found.gold[task["id"]] = kind.clean_gold(task, written["gold"])
        lines_by_id[task["id"]] = number
        found.tasks.append(cast(Task, task))
        for key in sorted(written.keys() - task.keys() - {"gold"}):
            found.unused_keys.setdefault(key, number)
    if not found.tasks:
        raise BureauError(f"{path}: has no tasks")
    return found


def _composed(value: object) -> object:
    """Normalise accents and spaces as a model writes them, so that its quotations match."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).replace("\u00a0", " ")
    if isinstance(value, list):
        return [_composed(each) for each in value]
    if isinstance(value, dict):
        return {_composed(key): _composed(each) for key, each in value.items()}
    return value


def _parse(line: str) -> Record:
    if len(line) > MOST_LINE_CHARACTERS:
        raise BureauError(f"longer than the limit of {MOST_LINE_CHARACTERS:,} characters")
    try:
        parsed = json.loads(line, object_pairs_hook=without_repeats, strict=False)
        json.dumps(parsed, ensure_ascii=False).encode()
        if not isinstance(parsed, dict):
            raise BureauError("not a JSON object; write one task on each line")
        written = without_repeats([(key.strip().lower(), each) for key, each in parsed.items()])
        # Tests are not normalised, because that would change what they test.
        is_code = "tests" in written
        return {
            key: each if is_code and key in ("tests", "gold") else _composed(each)
            for key, each in written.items()
        }
    except json.JSONDecodeError as error:
        raise BureauError(
            f"not JSON at column {error.colno} ({error.msg}); write one task on each line"
        ) from None
    except UnicodeEncodeError:
        raise BureauError("has an escape (\\ud800 to \\udfff) for half of a character") from None
    except (ValueError, RecursionError):
        raise BureauError("has a number too long, or lists too deep, to read") from None


def _require(written: Record, keys: tuple[str, ...]) -> None:
    for key in keys:
        if key not in written:
            raise BureauError(f"the key '{key}' is missing")


def _clean(written: Record) -> Record:
    _require(written, ("id", "kind"))
    name = str(written["kind"]).strip().lower()
    if name not in all_kinds():
        raise BureauError(f"'kind' is {written['kind']!r}; {suggest(name, all_kinds())}")
    kind = all_kinds()[name]
    _require(written, kind.keys)
    identifier = str(written["id"]) if type(written["id"]) is int else written["id"]
    text = {"text": require_text(written["text"], "text")} if "text" in kind.keys else {}
    return {
        "id": require_text(identifier, "id"),
        "kind": name,
        **text,
        **kind.clean(written),
    }
