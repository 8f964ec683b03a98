"""The search for policies: on scripted replies, and then from end to end with a real model."""

import random

import numpy as np
import pytest
import yaml

from bureau.cascade.kinds.base import Context
from bureau.cascade.scoring import conclude
from bureau.cascade.step import ask, judge
from bureau.files.errors import BureauError
from bureau.files.records import read_records
from bureau.report.stored import Stored
from bureau.studies.costs import cost_shares
from bureau.studies.frontier.candidates import settings_of
from bureau.studies.frontier.cascades import Option, Outcomes, try_all
from bureau.studies.frontier.points import as_policy, candidate_rows, named_points, unpaid
from bureau.studies.frontier.selection import choose
from bureau.workflow.plan import Plan
from bureau.workflow.policies import resolve_policy
from bureau.workflow.settings import load_settings
from bureau.workflow.verify.replay import verify_files
from folders import Folder
from samples import CODE, EXTRACT, FILTER, TRIAGE, function, write_tasks

SMALL, MIDDLE, LARGE = "smollm2-360m", "granite3.3-2b", "smollm3-3b"
BILLIONS = {SMALL: 0.4, MIDDLE: 2.5, LARGE: 3}
WORDS = {"ask": "words", "prompt": "triage_words"}
WRITE = {"model": LARGE, "prompt": "code_write", "checks": {"visible_tests": True}}


def copies(task, count):
    return [task | {"id": f"{task['id']}-{n}", "text": f"{n} {task['text']}"} for n in range(count)]


def plan_with(tmp_path, candidates, tasks=(TRIAGE,), development=None, **keys):
    development = development or [each for task in tasks for each in copies(task, 5)]
    config = {"frontier": {"candidates": candidates, "baselines": [], **keys}, "policies": ["best"]}
    config["tasks"] = str(write_tasks(tmp_path / "test.jsonl", *tasks))
    config["dev_tasks"] = str(write_tasks(tmp_path / "dev.jsonl", *development))
    return Plan(load_settings(config, []))


def scripted(step, tasks, earlier, say):
    return [
        {"id": each["id"], "part": each["part"], "model": model, "prompt": str(each["messages"])}
        | {"text": "", "prompt_tokens": 100, "written_tokens": 0, "compute": 100 * BILLIONS[model]}
        | say(model, each)
        for model in step["models"]
        for each in ask(step, tasks, earlier)
    ]


def searched(plan, tasks, say, sandbox):
    kind, gold = tasks[0]["kind"], {task["id"]: task["gold"] for task in tasks}
    own = [each for each in plan.frontier.candidates if each["kind"] == kind]
    replies = {each["name"]: scripted(each["step"], tasks, [], say) for each in own}
    return try_all(own, replies, tasks, gold, sandbox, 3)


def labeller(accuracies, seed=0):
    """Each model is right as often as given, and is surer when it is."""

    def say(model, request):
        chance = random.Random(f"{seed} {model} {request['id']}")
        is_right = chance.random() < accuracies[model]
        chosen = TRIAGE["gold"] if is_right else chance.choice(["SUPORTE", "VENDAS"])
        lead = chance.uniform(1, 6) if is_right else chance.uniform(0.1, 2)
        return {"logprobs": dict.fromkeys(TRIAGE["options"], -lead) | {chosen: 0}}

    return say


def test_a_list_gives_the_settings_and_false_leaves_a_key_out():
    method = {"min_merit": [False, 0.5], "checks": {"confidence": [0.9, False], "usable": [False]}}
    checks = {"checks": {"confidence": 0.9}}
    assert settings_of(method) == [checks, {"min_merit": 0.5} | checks]


@pytest.mark.parametrize("seed", range(3))
def test_each_cascade_does_what_its_policy_file_does(tmp_path, sandbox, seed):
    checks = {"confidence": [0.9, 0.6], "confirmed": [True, False]}
    entries = [
        WORDS | {"model": m, "below_merit": [False, 0.7], "checks": checks} for m in BILLIONS
    ]
    plan, tasks = plan_with(tmp_path, {"triage": entries}), copies(TRIAGE, 10)
    say = labeller({SMALL: 0.5, MIDDLE: 0.7, LARGE: 0.8}, seed)
    outcomes = searched(plan, tasks, say, sandbox)
    assert {*map(len, outcomes.cascades)} == {1, 2, 3}
    for row in random.Random(seed).sample(range(len(outcomes.cascades)), 12):
        written = yaml.safe_load(yaml.safe_dump(as_policy({"triage": outcomes.cascades[row]})))
        decisions = []
        for step in resolve_policy(written, plan.settings, {"triage"}):
            replies = scripted(step, tasks, decisions, say)
            decisions += judge(step, tasks, decisions, replies, Context(sandbox))
        answers = conclude(tasks, decisions)
        assert [each["answer"] == TRIAGE["gold"] for each in answers] == list(outcomes.right[row])
        assert [each["status"] == "accepted" for each in answers] == list(outcomes.accepted[row])


def test_a_tier_that_does_not_pay_is_left_out_and_reported(tmp_path, sandbox):
    entries = [WORDS | {"model": model, "checks": {"confidence": [0.8]}} for model in BILLIONS]
    say = labeller({SMALL: 0.7, MIDDLE: 0.1, LARGE: 1})
    plan = plan_with(tmp_path, {"triage": entries})
    by_kind = {"triage": searched(plan, copies(TRIAGE, 60), say, sandbox)}
    points = {each["policy"]: each for each in named_points(by_kind, {}, {"fast": 1, "best": 0})}
    steps = {name: [s["model"] for s in each["content"]["steps"]] for name, each in points.items()}
    assert (steps["fast"], steps["best"]) == ([SMALL], [SMALL, LARGE])
    assert points["best"]["dev_cost"] < points[f"only-{LARGE}"]["dev_cost"]
    assert unpaid(candidate_rows(by_kind, [*points.values()]), "best") == {"triage": [MIDDLE]}


def test_a_longer_cascade_that_is_ahead_by_luck_is_not_chosen():
    right = np.random.default_rng(0).random((400, 40)) < 0.6
    right[0] = np.arange(40) < 27
    assert right.sum(axis=1).argmax() > 0
    one, two = (Option({"name": name}, {}) for name in ("one", "two"))
    cascades = [(one,)] + [(one, two)] * 399
    outcomes = Outcomes(cascades, right, np.zeros_like(right), np.zeros(right.shape))
    assert choose(outcomes, 0) == (0, 27)


def test_further_samples_are_charged_only_where_the_first_is_rejected(tmp_path, sandbox):
    sampled = WRITE | {"samples": [1, 2], "temperature": 0.8}
    tasks = [task | {"tests": task["tests"][1:2]} for task in copies(CODE, 2)]

    def say(model, request):
        is_right = request["id"] == tasks[0]["id"] or request["part"] == "sample 2"
        return function("2 * n" if is_right else "n") | {"written_tokens": 100}

    outcomes = searched(
        plan_with(tmp_path, {"code": [WRITE, sampled]}, [CODE]), tasks, say, sandbox
    )
    rows = {tuple(o.candidate["name"] for o in c): n for n, c in enumerate(outcomes.cascades)}
    assert not any({"code-2x1", "code-2x2"} <= {*names} for names in rows)
    assert all(names[0] != "code-2x2" for names in rows)
    row = rows["code-1", "code-2x2"]
    assert outcomes.right[row].all() and outcomes.cost[row][0] < outcomes.cost[row][1] - 400


def test_a_check_that_asks_twice_costs_twice(tmp_path, sandbox):
    checks = {"confidence": 0.5, "same_in_reverse": [False, True]}
    entry = {"model": SMALL, "prompt": "triage_letter", "checks": checks}

    def say(model, request):
        return {"logprobs": {"A": -9, "B": 0, "C": -9}}

    outcomes = searched(plan_with(tmp_path, {"triage": [entry]}), copies(TRIAGE, 5), say, sandbox)
    once, twice = outcomes.cost
    assert outcomes.accepted.all() and (once < twice).all()


def test_a_shared_beginning_costs_once_and_time_costs_nothing():
    def reply(prompt, written=0, seconds=1):
        tokens = {"prompt_tokens": len(prompt), "written_tokens": written, "seconds": seconds}
        return {"model": "m", "prompt": prompt, "compute": 2 * (len(prompt) + written)} | tokens

    replies = [reply("1234500"), reply("123499", 10), reply("1234500", 4, seconds=99)]
    assert cost_shares(replies) == (2 * (4 + 100), [2 * 3, 2 * (2 + 15), 2 * 6])


@pytest.mark.parametrize(
    ("candidates", "message"),
    [
        ({"code": []}, "none for the tasks of the kind 'code'"),
        ({"kode": [WRITE]}, "did you mean 'code'"),
        ({"code": [WRITE | {"model": "tier9"}]}, "candidate 1: 'tier9' is not a tier"),
        ({"code": [WRITE | {"prompt": "code_repair"}]}, "needs an earlier step's answer"),
        ({"code": [WRITE | {"min_merit": [False, 2]}]}, "min_merit"),
        ({"code": [WRITE | {"min_merit": 0.5}]}, "must be usable as a first step"),
        ({"code": [WRITE | {"checks": {"visible_tests": False}}]}, "at least one check"),
        ({"code": [WRITE | {"min_merit": [0.1] * 9}] * 12}, "the limit is 100"),
        ({"code": [{"model": LARGE}]}, "prompt"),
    ],
)
def test_a_bad_candidate_is_named_before_anything_runs(tmp_path, candidates, message):
    with pytest.raises(BureauError, match=message):
        plan_with(tmp_path, candidates, [CODE]).scored("candidates")


def test_too_few_development_tasks_are_refused_or_left_unsearched(tmp_path, capsys):
    with pytest.raises(BureauError, match="fewer than 5 tasks with gold"):
        plan_with(tmp_path, {}, development=copies(TRIAGE, 4)).scored("candidates")
    plan = plan_with(tmp_path, {}, [TRIAGE, FILTER], [TRIAGE, *copies(TRIAGE, 4)], baselines=["P2"])
    assert all(name.startswith("triage") for name in plan.scored("candidates").policies)
    said = capsys.readouterr().err
    assert "of the kind 'filter'" in said and "P2 is left out" in said and "1 test tasks" in said


@pytest.mark.slow
def test_the_frontier_of_a_users_tasks_gives_policies_that_run(tmp_path):
    folder = Folder(tmp_path, ("frontier", "report.html")).write(TRIAGE, EXTRACT, CODE)
    development = write_tasks(
        tmp_path / "dev.jsonl", *(x for task in (TRIAGE, EXTRACT, CODE) for x in copies(task, 5))
    )
    small = yaml.safe_dump([WRITE | {"model": "tier3", "max_tokens": 24}], default_flow_style=True)
    config = f"frontier={{baselines: [P1], candidates: {{code: {small}}}}}"
    folder.run(config)
    table = folder.table("frontier").set_index("policy")
    assert {"fast", "best", "only-smollm2-135m", "P1"} <= {*table.index}
    assert {*table.total} == {3} and table.cost.min() > 0 and table.pareto.any()
    assert "The frontier" in (folder.results / "report.html").read_text()
    assert not verify_files(Stored(folder.results), False).faults
    chosen = read_records(folder.results / "frontier_points.jsonl")
    assert "Nothing to be done" in folder.run(config)

    folder.targets, asked = ("table3",), folder.cached()
    folder.run(config, f"policy_folder={folder.results.name}/frontier_policies", "policies=best")
    assert folder.table("table3").cost[0] == table.cost["best"] and folder.cached() == asked

    # The test tasks have no say in the choice, and the development tasks do.
    folder.targets = ("frontier",)
    folder.write(TRIAGE | {"gold": "VENDAS"}, EXTRACT, CODE).run(config)
    assert read_records(folder.results / "frontier_points.jsonl") == chosen
    development.write_text(
        development.read_text().replace('"gold": "FINANCEIRO"', '"gold": "VENDAS"')
    )
    folder.run(config)
    assert read_records(folder.results / "frontier_points.jsonl") != chosen
