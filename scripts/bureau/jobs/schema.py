"""Converting a schema of fields, tables and checks into the keys of a job.

A table becomes a field of the type `table`. So a job file contains its whole schema, and the job
does not change when the schema's file is edited or moved.
"""

import re
from pathlib import Path

from bureau.cascade.forms.equations import parse_checks
from bureau.cascade.values.fields import FIELD_TYPES, TABLE
from bureau.files.errors import BureauError, located, suggest
from bureau.files.records import Record
from bureau.files.schemas import schema, validate
from bureau.files.shipped import CONFIG
from bureau.files.text import read_yaml

_SHIPPED = CONFIG / "documents"
_USUAL = "invoice"  # Other schemas' fields inherit from this one's fields of the same name.
_ADDED_TO = ("labels", "not_labels", "xml", "never")
_MOST_COLUMNS = 16


def _path(name: str) -> Path:
    shipped = {path.stem: path for path in _SHIPPED.glob("*.yaml")}
    if name in shipped:
        return shipped[name]
    if not (path := Path(name).expanduser()).is_file():
        raise BureauError(f"{name}: no such schema; give a YAML file, or {suggest(name, shipped)}")
    return path


def _over(base: Record, own: Record) -> Record:
    """Return a field with its own keys merged over those of the field that it extends."""
    merged = base | own
    for key in _ADDED_TO & base.keys() & own.keys():
        merged[key] = list(dict.fromkeys([*own[key], *base[key]]))
    return merged


def _field(name: str, given: str | Record, base: Record, usual: Record) -> Record:
    own: Record = {"type": given} if isinstance(given, str) else dict(given)
    if isinstance(own.get("never"), str):
        own["never"] = [own["never"]]
    if "type" in own:
        own["type"] = own["type"].strip().lower()
    if (like := own.pop("like", "")) and like not in usual:
        raise BureauError(f"'{name}' is like '{like}', which is not known; {suggest(like, usual)}")
    model = usual[like] if like else base.get(name) or usual.get(name, {})
    field = _over(model, own) if own.get("type") in (None, model.get("type")) else own
    if (kind := field.setdefault("type", "text")) not in FIELD_TYPES:
        raise BureauError(f"the field '{name}' has the type '{kind}'; {suggest(kind, FIELD_TYPES)}")
    try:
        re.compile(field.get("pattern", ""))
    except re.error as error:
        raise BureauError(f"the pattern of '{name}' is not a regular expression: {error}") from None
    return field


def _fields(given: Record, base: Record, usual: Record) -> Record:
    """Return the base schema's fields merged with the given ones. A null removes a field."""
    own = {name: each and _field(name, each, base, usual) for name, each in given.items()}
    own |= {
        name: _field(name, {}, base, usual) for name in own.keys() - base.keys() if not own[name]
    }
    return {name: each for name, each in (base | own).items() if each}


def _resolved(content: object, is_usual: bool = False) -> Record:
    given = validate(content, schema("document"))
    usual = {"fields": {}, "lines": {}} if is_usual else _resolved(read_yaml(_path(_USUAL)), True)
    if (extended := given.get("extends")) not in (None, _USUAL):
        raise BureauError(f"'extends' names '{extended}'; {suggest(extended, [_USUAL])}")
    base = usual if extended else {"fields": {}, "checks": []}
    scalars = {name: each for name, each in usual["fields"].items() if each["type"] != TABLE}
    columns = {
        k: v for each in usual["fields"].values() for k, v in each.get("columns", {}).items()
    }
    fields = _fields(given.get("fields", {}), base["fields"], scalars)
    for name, table in given.get("tables", {}).items():
        before = fields.pop(name, {"type": TABLE, "columns": {}})
        if before["type"] != TABLE:
            raise BureauError(f"'{name}' is both a field and a table")
        if table is None and before["columns"]:
            continue
        its = _fields((table or {}).get("columns", {}), before["columns"], columns)
        if not 1 <= len(its) <= _MOST_COLUMNS:
            raise BureauError(f"the table '{name}' needs 1 to {_MOST_COLUMNS} columns")
        if its.keys() & columns.keys() and "xml" not in table:
            before["xml"] = next(x["xml"] for x in usual["fields"].values() if x["type"] == TABLE)
        fields[name] = _over(before, table) | {"columns": its}
    # Removing a field also removes the checks that use it.
    gone = base["fields"].keys() - fields.keys()
    kept = [each for each in base["checks"] if gone.isdisjoint(re.findall(r"\w+", each))]
    checks = list(dict.fromkeys([*kept, *given.get("checks", [])]))
    parse_checks(checks, fields)
    lines = dict(usual["lines"])
    lines |= {kind: [*its, *lines.get(kind, [])] for kind, its in given.get("lines", {}).items()}
    in_order = sorted(fields.items(), key=lambda each: each[1]["type"] == TABLE)
    return {"fields": dict(in_order), "checks": checks, "lines": lines}


def job_keys(source: str | Record) -> Record:
    """Return `fields`, `checks` and `lines` for a schema's name, its file or its content."""
    if isinstance(source, dict):
        with located("the schema"):
            return _resolved(source)
    content = read_yaml(path := _path(source))
    with located(str(path)):
        return _resolved(content, path.parent == _SHIPPED and path.stem == _USUAL)


def usual_xml(fields: Record) -> dict[str, list[str]]:
    """Return the e-invoice XML paths of those fields that match a standard invoice field."""
    usual = job_keys(_USUAL)["fields"]
    return {
        name: usual[name]["xml"]
        for name, field in fields.items()
        if field["type"] == usual.get(name, {}).get("type")
        and not (field.get("description") or field.get("list"))
    }
