"""MBPP's problems as code tasks: the first assert is visible, and the others are unseen."""

import ast
import json
import re
from pathlib import Path

from bureau.files.errors import BureauError, located
from bureau.files.folders import models_folder
from bureau.files.records import Record, digest, replacing
from bureau.files.text import read_text

SPLITS = {"test": range(11, 511), "dev": range(511, 601)}


def is_address(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def download(address: str) -> Path:
    """Download MBPP into the models folder, so that a later run needs no network."""
    import requests  # Imported here because every run loads this module, but few download.

    path = models_folder() / "datasets" / f"mbpp-{digest(address)[:12]}.jsonl"
    if not path.exists():
        try:
            response = requests.get(address, timeout=30)
            response.raise_for_status()
        except requests.RequestException as error:
            raise BureauError(
                f"cannot download {address} ({type(error).__name__}); "
                "set mbpp.source to a copy of the file"
            ) from None
        with located(address), replacing(path) as draft:
            draft.write_bytes(response.content)
            _problems(read_text(draft))
    return path


def read_mbpp(path: Path, split: str, count: int) -> list[Record]:
    """Return the first `count` problems of the split, in order of their IDs."""
    text = read_text(path)
    with located(str(path)):
        problems = _problems(text)
        chosen = [problems[number] for number in SPLITS[split] if number in problems][:count]
        if len(chosen) < count:
            raise BureauError(f"has {len(chosen)} {split} problems, and mbpp.tasks is {count}")
    return chosen


def _problems(text: str) -> dict[int, Record]:
    problems = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        try:
            problem = {key.strip().lower(): each for key, each in json.loads(line).items()}
            identifier, task = int(problem["task_id"]), _task(problem)
        except KeyError as error:
            raise BureauError(f"line {number}: the key {error} is missing") from None
        except (ValueError, TypeError, AttributeError, IndexError, SyntaxError, RecursionError):
            raise BureauError(
                f"line {number}: not a problem in JSON, with a text and two or more asserts that "
                "call a function of its code"
            ) from None
        if identifier in problems:
            raise BureauError(f"line {number}: duplicate task_id: {identifier}")
        problems[identifier] = task
    return problems


def _task(problem: Record) -> Record:
    setup = (problem.get("test_setup_code") or "").replace("\r", "").strip()
    visible, second, *rest = (f"{setup}\n{each.strip()}".strip() for each in problem["test_list"])
    # Only the function's name is taken from the solution, and the first assert shows it anyway.
    defined = re.findall(r"def\s+(\w+)", problem["code"])
    called = ast.walk(ast.parse(visible).body[-1])
    function, *_ = (n.id for n in called if isinstance(n, ast.Name) and n.id in defined)
    return {
        "id": f"mbpp-{problem['task_id']}",
        "kind": "code",
        "text": problem["text"].strip(),
        "function": function,
        "tests": [visible],
        "gold": [second, *rest],
    }
