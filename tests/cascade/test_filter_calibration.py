"""A filter's calibration: its fit, each model's own constants, and the tasks that it needs."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bureau.cascade.calibration import fit_filter
from bureau.cascade.kinds.base import Case, Context
from bureau.cascade.kinds.filter import margin
from bureau.cascade.step import ask, judge
from bureau.workflow.plan import Plan
from bureau.workflow.policies import load_policy
from bureau.workflow.settings import load_settings
from samples import FILTER, write_tasks

TASK = FILTER | {"question": "", "records": {f"R{n}": "A pot" for n in range(1, 101)}}


def replies_of(step, leads):
    """`leads` gives a model's logit of Yes less that of No, for a record."""
    return [
        request | {"model": model, "logprobs": {"Yes": leads(model, request["part"]), "No": 0}}
        for model in step["models"]
        for request in ask(step, [TASK], [])
    ]


@settings(max_examples=10)
@given(st.floats(-12, 12), st.floats(0.3, 6))
def test_each_model_is_freed_of_its_own_bias(defaults, sandbox, bias, scale):
    biases = {"smollm2-135m": bias, "smollm2-360m": -bias}
    [step] = load_policy("rows", defaults | {"ensemble": list(biases)}, {"filter"})

    def leads(model, record):
        return scale * (biases[model] / 4 + (record in FILTER["gold"]))

    fitted = {}
    for alone in (step | {"models": [model]} for model in biases):
        fit = fit_filter(alone, [TASK], {"f1": FILTER["gold"]}, replies_of(alone, leads))
        fitted[fit["kind"], fit["model"]] = fit["constants"]
    decisions = judge(step, [TASK], [], replies_of(step, leads), Context(sandbox, None, {}, fitted))
    for decision in decisions:
        assert {v["answer"] for v in decision["votes"]} == {decision["item"] in FILTER["gold"]}


@pytest.mark.parametrize(("task", "gold"), [(TASK, []), (FILTER, ["R1"])])
def test_records_of_one_sort_or_too_few_calibrate_nothing(defaults, capsys, task, gold):
    [step] = load_policy("rows", defaults | {"ensemble": ["smollm2-135m"]}, {"filter"})
    fit = fit_filter(step, [task], {"f1": gold}, replies_of(step, lambda *_: 1))
    assert fit["constants"] == {} and "not calibrated" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        (["size is large"], 2),
        (["size is large", "size is not large"], -2),
        (["size is large", "mentions a lid"], None),
    ],
)
def test_a_readings_margin_is_that_of_its_weakest_condition(conditions, expected):
    replies = {"R1: size": {"logprobs": {"small": -3, "large": -1}}}
    replies["R1: mentions a lid"] = {"logprobs": {"Yes": 0, "No": -9}}
    case = Case(TASK | {"conditions": conditions}, "R1", {"ask": "read"}, None)
    assert margin(case, replies) == expected


@pytest.mark.parametrize(
    ("count", "fields", "warning"),
    [
        (9, FILTER["fields"], ""),
        (8, FILTER["fields"], "fewer than 100 records"),
        (9, {"size": ["tiny", "large"]}, "task f1 has other fields than task d0"),
    ],
)
def test_own_tasks_are_calibrated_only_on_enough_of_their_sort(
    tmp_path, capsys, count, fields, warning
):
    known = [FILTER | {"id": f"d{number}", "fields": fields} for number in range(count)]
    files = {"tasks": write_tasks(tmp_path / "a.jsonl", FILTER)}
    files["dev_tasks"] = write_tasks(tmp_path / "b.jsonl", *known)
    plan = Plan(load_settings({k: str(v) for k, v in files.items()} | {"policies": "rows"}, []))
    assert len(plan.fitted(*plan.experiment("policies").steps())) == (0 if warning else 3)
    assert warning in capsys.readouterr().err


def test_a_clusters_node_finds_a_fit_by_its_name_alone(defaults):
    login = Plan(defaults)
    [name] = login.experiment("sections").policies["read_cascade+cascade"][0]["fits"]
    assert Plan(defaults).fit(name) == login.fit(name)
