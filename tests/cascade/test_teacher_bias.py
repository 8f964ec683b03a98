"""A teacher whose labels are mostly its label bias is noticed, and the learner is spared them."""

import numpy as np
import pytest
from scipy.special import softmax

from bureau.cascade.teacher_bias import find_skew
from bureau.files.records import read_records, write_records
from bureau.jobs.learning import teaching
from bureau.jobs.spec import Job
from bureau.models.vectors import as_text
from bureau.workflow.rules import fit_learner


def scores(logits, options):
    rows = softmax(logits, axis=1).tolist()
    return {str(n): dict(zip(options, row, strict=True)) for n, row in enumerate(rows)}


def skew(seed, rows=45, labels=5, bias=0, names_know=3, common=0):
    """`common` is the share of rows that truly have the first label, beyond its even share."""
    random, options = np.random.default_rng(seed), [*"abcdefghijklm"][:labels]
    truth = np.eye(labels)[random.integers(labels, size=rows) * (random.random(rows) >= common)]
    model = 4 * truth + random.normal(size=truth.shape) + bias * np.eye(labels)[0]
    names = names_know * truth + random.normal(size=truth.shape)
    return find_skew(options, scores(model, options), scores(names, options))


def test_a_model_that_leans_to_one_label_is_noticed():
    found = [skew(seed, bias=5) for seed in range(20)]
    assert all(each["label"] == "a" and each["by_model"] > each["by_names"] for each in found)


@pytest.mark.parametrize("rows", [8, 45, 300])
@pytest.mark.parametrize(("names_know", "common"), [(3, 0), (3, 0.7), (0.5, 0), (0.5, 0.7)])
def test_neither_weak_names_nor_a_truly_common_label_discredit_a_model(rows, names_know, common):
    assert not any(skew(seed, rows, names_know=names_know, common=common) for seed in range(20))


def test_a_model_is_not_judged_on_a_handful_of_rows():
    assert not any(skew(seed, rows=4, bias=5) for seed in range(20))


def test_a_slight_bias_is_tolerated_however_many_rows_show_it():
    assert not skew(0, rows=2000, bias=2.5)


@pytest.mark.parametrize("labels", [2, 13])
def test_two_labels_and_shortlists_are_not_tested(labels):
    assert not skew(0, labels=labels, bias=5)


@pytest.mark.parametrize("bias", [0, 14])
def test_a_skewed_teacher_reads_no_more_teaches_nothing_and_is_reported(tmp_path, sandbox, bias):
    options, random = [*"abc"], np.random.default_rng(0)
    job = Job("classify", "in.csv", "out.csv", labels=dict.fromkeys(options, ""))
    tasks = [job.answer_type.task(text) for text in (*options, *(f"row {n}" for n in range(90)))]
    truth = np.eye(3)[np.arange(len(tasks)) % 3]
    vectors = truth + random.normal(0, 0.1, truth.shape)
    shared = {"options": options, "conditions": [], "question": ""}
    plan = {"shared": shared, "learned": "taught", "steps": {}}
    files = {
        "tasks": tasks,
        "tuning": [plan],
        "replies": [
            {"id": task["id"], "part": "vector", "model": "learned", "vector": as_text(vector)}
            for task, vector in zip(tasks, vectors, strict=True)
        ],
        "gold": [{"id": tasks[n]["id"], "gold": x, "is_row": False} for n, x in enumerate(options)],
    }
    logits = 10 * truth + [bias, 0, 0]
    said = [
        {"id": tasks[n]["id"], "outcome": "rejected"}
        | {"facts": {"logits": dict(zip(options, logits[n].tolist(), strict=True))}}
        for n in range(3, 33)
    ]
    trial = tmp_path / "model/shard-0/decisions.jsonl"
    trial.parent.mkdir(parents=True)
    write_records(trial, said)
    for name, records in files.items():
        write_records(tmp_path / name, records)
    step = {"name": "0-learned", "models": ["learned"]}
    step["methods"] = {"triage": {"learner": "kernel_ridge", "checks": {}}}
    schedule = {"teachers": [{"methods": {"triage": {"prompt": {}}}}], "rounds": 1}
    common = {name: tmp_path / name for name in files}
    common |= {"job": job.to_record(), "step": step, "schedule": schedule, "sandbox": vars(sandbox)}
    untaught, first, taught, chosen = (tmp_path / x for x in ("1.npz", "first", "2.npz", "next"))
    fit_learner.run(
        **common, first=[], annotations=[], learner=[untaught], decisions=[first], selected=[]
    )
    fit_learner.run(
        **common,
        first=[untaught],
        annotations=[trial],
        learner=[taught],
        decisions=[],
        selected=[chosen],
    )
    tuning = plan | teaching.tuning_of(job, plan, read_records(first), {"model": said}, {})
    summary = " ".join(teaching.summary_lines(job, tuning, ["granite"], 90))
    assert (taught.read_bytes() == untaught.read_bytes()) == bool(bias)
    assert (len(read_records(chosen)), len(tuning["read"])) == ((0, 0) if bias else (60, 30))
    assert ("unreliable on this file" in summary and "'a' to 30 of 30" in summary) == bool(bias)
