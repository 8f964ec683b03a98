"""Validation of a config, policy or prompt against its schema, with readable error messages."""

from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from bureau.files.errors import BureauError, suggest
from bureau.files.records import Record
from bureau.files.shipped import CONFIG
from bureau.files.text import read_yaml

# JSON Schema counts 2.0 as an integer; range() and llama.cpp do not.
_Validator: Any = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, v: type(v) is int),
)


@cache
def schema(name: str) -> Record:
    content = read_yaml(CONFIG / "schemas" / f"{name}.yaml")
    assert isinstance(content, dict)
    return content


class SchemaError(BureauError):
    def __init__(self, keys: list[str], cause: str) -> None:
        super().__init__(f"'{'.'.join(keys)}' {cause}" if keys else cause)
        self.keys, self.cause = keys, cause


def validate(value: object, against: Record) -> Record:
    # A misspelt key is both unknown and missing, and "unknown" is the more helpful message. An
    # error in a secret value comes before its mapping's error, which would print the secret.
    errors = sorted(
        _Validator(against).iter_errors(value),
        key=lambda e: (e.validator != "additionalProperties", not _is_secret(e)),
    )
    if errors:
        raise _explain(errors[0])
    return value if isinstance(value, dict) else {}


def _is_secret(error: ValidationError) -> bool:
    return isinstance(error.schema, dict) and "secret" in error.schema


def _explain(error: ValidationError) -> SchemaError:
    keys = [str(key + 1 if isinstance(key, int) else key) for key in error.absolute_path]
    rule: Any = error.schema
    instance: Any = error.instance
    if error.validator == "additionalProperties":
        unknown = next(key for key in instance if key not in rule["properties"])
        return SchemaError(
            [*keys, str(unknown)], f"is not a known key; {suggest(unknown, rule['properties'])}"
        )
    if error.validator == "required":
        missing = next(key for key in rule["required"] if key not in instance)
        return SchemaError([*keys, missing], "is missing")
    if _is_secret(error):
        return SchemaError(keys, f"must be {rule['title']}")
    if "title" in rule:
        return SchemaError(keys, f"must be {rule['title']}, not {str(instance)[:200]!r}")
    return SchemaError(keys, f"is wrong: {error.message[:300]}")
