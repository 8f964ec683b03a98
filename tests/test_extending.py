"""An engine, a learner, an answer type and a check are each one new file."""

import shutil
from pathlib import Path

import pytest
import yaml

from bureau.files.shipped import ROOT
from bureau.models.learners.saving import read_saved
from tickets import TOPICS, Desk, labelled, load, save, tickets

pytestmark = pytest.mark.slow

PLACES = {
    "engine": "models/engines/keywords.py",
    "learner": "models/learners/word_counts.py",
    "answer_type": "jobs/answer_types/queue.py",
    "check": "cascade/checks/words.py",
}
METHODS = {
    "job_learner": ("learned", {"learner": "word_counts", "checks": {"confidence": 0.8}}),
    "mine": ("toy", {"ask": "words", "prompt": "triage_likeness", "checks": {"words": 3}}),
}
# Notes each parse of the input, as the package under test is a copy.
SPY = """
_read = read_sheet
def read_sheet(path, *arguments):
    print(path.name, file=path.with_name("parses").open("a"), flush=True)
    return _read(path, *arguments)
"""


@pytest.fixture
def run(tmp_path):
    copy, ignored = tmp_path / "copy", shutil.ignore_patterns("__pycache__")
    for name in ("scripts", "rules", "config", "profiles", "envs"):
        shutil.copytree(ROOT / name, copy / name, ignore=ignored)
    shutil.copy(ROOT / "Snakefile", copy)
    package = copy / "scripts" / "bureau"
    for toy, place in PLACES.items():
        shutil.copy(Path(__file__).with_name("toys") / f"{toy}.py", package / place)
    with (package / "files/sheets/formats.py").open("a") as formats:
        formats.write(SPY)
    desk = Desk(tmp_path / "desk", package)
    for name, (model, method) in METHODS.items():
        step = {"name": "toy", "model": model, "triage": method}
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump({"steps": [step]}))

    def run(rows, **keys):
        save(desk.path / "in.csv", rows)
        job = {"command": "queue", "input": "in.csv", "output": "out.csv", "policy": "mine"}
        models = {"toy": {"keywords": {"invoice": "billing", "parcel": "delivery"}}}
        config = {"job": job | keys, "models": models, "policy_folder": str(tmp_path)}
        (desk.path / "job.yaml").write_text(yaml.safe_dump(config))
        desk.run("run", "job.yaml")
        assert (desk.path / "parses").read_text() == "in.csv\n"
        assert "all agree" in desk.run("verify", "out.csv")
        return load(desk.path / "out.csv"), desk.path / "out.csv.bureau/results"

    return run


def test_a_job_runs_through_a_new_engine_check_and_answer_type(run):
    rows = [{"text": each} for each in ("The invoice is wrong", "My parcel is late", "invoice")]
    answered, _ = run(rows, labels=list(TOPICS))
    assert [(row["queue"], row["status"], row["model"]) for row in answered] == [
        ("Q-BILLING", "likely", "toy"),
        ("Q-DELIVERY", "likely", "toy"),
        ("Q-BILLING", "review", "toy"),
    ]


def test_a_job_runs_through_a_new_learner(run):
    rows = [row | {"label": f"Q-{row['label'].upper()}"} for row in tickets(100)]
    answered, results = run(labelled(rows, 60), gold="label")
    assert [row["queue"] for row in answered] == [row["label"] for row in rows]
    assert {row["model"] for row in answered if row["status"] == "likely"} == {"learned"}
    assert read_saved(results / "job_fit/learner.npz")[0] == "word_counts"
