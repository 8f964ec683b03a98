"""Write the manual's two reference pages from the code. `make docs` runs this."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import yaml

from bureau.cli.arguments import parser
from bureau.files.schemas import schema
from bureau.files.shipped import CONFIG

_NOTICE = "<!-- docs/generate.py writes this page from {}. -->"
_MOST_DEFAULT_CHARACTERS = 60
# The keys of a job file that are not named as their flags are.
_JOB_KEYS = {
    "FILE": "input",
    "--label": "labels",
    "--labels-file": "labels, proposal, proposed_as",
    "--field": "fields",
    "--list-field": "fields",
    "--schema": "schema",
    "--gold": "gold, sample",
    "--model": "models",
    "-n": "count",
}
_CONFIGURED = {
    "classify": "job",
    "filter": "job",
    "extract": "job",
    "code": "job",
    "discover": "discover",
}


def _table(columns: list[str], rows: list[list[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(x.replace("|", "\\|") for x in row) + " |" for row in lines)


def _usage(action: argparse.Action) -> str:
    value = "" if action.nargs == 0 else str(action.metavar or action.dest.upper())
    return f"{', '.join(action.option_strings)} {value}".strip().replace("|", " or ")


def _help(action: argparse.Action) -> str:
    return (action.help or "") % {"choices": ", ".join(action.choices or [])}


def _keys(command: str, action: argparse.Action) -> str:
    known = schema("config")["properties"][_CONFIGURED[command]]["properties"]
    named = _JOB_KEYS.get((action.option_strings or [_usage(action)])[0], action.dest)
    return ", ".join(f"`{each}`" for each in named.split(", ") if each in known)


def commands_page() -> str:
    [choice] = [x for x in parser()._actions if isinstance(x, argparse._SubParsersAction)]
    commands: dict[str, argparse.ArgumentParser] = choice.choices
    actions = {
        name: [x for x in each._actions if x.dest != "help"] for name, each in commands.items()
    }
    jobs, takers = (
        [x for x in commands if _CONFIGURED.get(x) == "job" or x == "run"],
        defaultdict(list),
    )
    for name in jobs:
        for action in actions[name]:
            takers[_usage(action), _help(action)].append((name, action))
    rows = [
        [
            f"`{usage}`",
            "all" if len(its) == len(jobs) else ", ".join(name for name, _ in its),
            _keys("classify", its[0][1]) if its[0][1].metavar != "JOB.yaml" else "",
            text,
        ]
        for (usage, text), its in takers.items()
    ]
    examples = [
        [f"`{name}`", each.description or "", f"`{(each.epilog or '').split(chr(10))[-1].strip()}`"]
        for name, each in commands.items()
    ]
    parts = [
        "# Commands",
        _NOTICE.format("cli/arguments.py"),
        "A command exits with 0 on success, 1 after an error, and 130 if Ctrl-C interrupts it.",
        _table(["Command", "Purpose", "Example"], examples),
        f"## {', '.join(jobs)}",
        "A [job file](jobs.md#job-files) has the same settings under `job`.",
        _table(["Argument", "Commands", "Job key", "Meaning"], rows),
    ]
    for name in (each for each in commands if each not in jobs):
        has_keys = name in _CONFIGURED
        rows = [
            [f"`{_usage(x)}`", *([_keys(name, x)] if has_keys else []), _help(x)]
            for x in actions[name]
        ]
        parts += [f"## {name}", _table(["Argument", *["Config key"] * has_keys, "Meaning"], rows)]
    return "\n\n".join(parts) + "\n"


def _default(value: object) -> str:
    text = (
        yaml.safe_dump(value, default_flow_style=True, sort_keys=False, width=10_000)
        .removesuffix("...\n")
        .strip()
    )
    return f"`{text}`" if len(text) <= _MOST_DEFAULT_CHARACTERS else "see the file"


def _config_rows(text: str) -> Iterator[list[str]]:
    lines, defaults, rules = text.splitlines(), yaml.safe_load(text), schema("config")["properties"]

    def comment(key: yaml.Node) -> str:
        above = takewhile(
            lambda x: x.lstrip().startswith("#"), reversed(lines[: key.start_mark.line])
        )
        return " ".join(each.strip(" #") for each in reversed(list(above)))

    root = yaml.compose(text)
    assert root
    for key, value in root.value:
        if defaults[key.value] and "properties" in rules[key.value]:
            for inner, _ in value.value:
                default = defaults[key.value][inner.value]
                yield [f"`{key.value}.{inner.value}`", _default(default), comment(inner)]
        else:
            yield [f"`{key.value}`", _default(defaults[key.value]), comment(key)]


def config_page() -> str:
    rows = list(_config_rows((CONFIG / "config.yaml").read_text(encoding="utf-8")))
    parts = [
        "# Config keys",
        _NOTICE.format("config/config.yaml"),
        "These are the keys of `config/config.yaml`. [Configuration](configuration.md) says how to "
        "change them, and [Commands](commands.md) lists those under `job` and `discover`.",
        _table(["Key", "Default", "Meaning"], rows),
    ]
    return "\n\n".join(parts) + "\n"


PAGES = {"commands.md": commands_page, "config-keys.md": config_page}

if __name__ == "__main__":
    for page, make in PAGES.items():
        Path(__file__).with_name(page).write_text(make(), encoding="utf-8")
