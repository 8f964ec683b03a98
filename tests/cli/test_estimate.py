"""The tokens behind `--dry-run`."""

import pytest

from bureau.cli.workload import tokens_of_step
from bureau.workflow.policies import load_policy

FIELDS = dict.fromkeys(["supplier", "buyer", "number", "city", "bank", "contact", "terms"], "text")


def tokens(defaults, texts):
    [step] = load_policy("job_extract", defaults, {"extract"})
    tasks = [{"id": str(n), "kind": "extract", "text": text} for n, text in enumerate(texts)]
    return tokens_of_step(step, tasks, {"fields": FIELDS, "question": ""})


def test_a_text_is_read_once_for_all_fields_and_each_digit_is_a_token(defaults):
    short, long = (tokens(defaults, ["a " + "7" * size, "b"]) for size in (100, 1100))
    assert long - short == pytest.approx(1000)


def test_each_field_of_a_long_text_reads_sections_of_its_own(defaults):
    text = " ".join(map(str, range(10_000, 20_000)))
    assert 2 * 2700 < tokens(defaults, [text, "b"]) < len(FIELDS) * 2700 + 2000


def test_many_rows_are_estimated_from_a_sample(defaults):
    few, many = (
        tokens(defaults, [f"{n} some words" for n in range(count)]) for count in (200, 2000)
    )
    assert many / few == pytest.approx(10, rel=0.05)
