"""The tutorials' fenced commands, run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from bureau.files.shipped import CONFIG, ROOT
from bureau.workflow.settings import merge

pytestmark = pytest.mark.slow

PROGRAMS = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}


def follow(name, folder):
    """Gives the page, and all that its commands print."""
    page, printed = (ROOT / name).read_text(encoding="utf-8"), ""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT / "scripts")}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        command = [*PROGRAMS[language], code]
        done = subprocess.run(command, cwd=folder, env=environment, text=True, capture_output=True)
        assert not done.returncode, done.stderr
        printed += done.stdout
    return page, printed


def test_the_spreadsheet_ends_in_a_promise_that_is_true(tmp_path):
    shutil.copytree(ROOT / "data/examples", tmp_path / "data/examples")
    page, printed = follow("docs/tutorial-spreadsheet.md", tmp_path)
    assert re.search("Promised: .*", page)[0] in printed and "all agree" in printed
    rows = pd.read_csv(tmp_path / "out.csv").merge(
        pd.read_csv(ROOT / "data/examples/support_key.csv")
    )
    accepted = rows[rows.status == "accepted"]
    assert set(rows.status) == {"given", "accepted"} and len(accepted) > 700
    assert (accepted.answer == accepted.label).mean() >= 0.9


def test_the_study_gives_a_figure_and_its_prompt(tmp_path):
    """In a clone that has the smallest model in every tier, and one task."""
    for name in ("config", "data", "envs", "profiles", "rules", "scripts"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "Snakefile", tmp_path)
    usual, tiny = (yaml.safe_load((CONFIG / n).read_text()) for n in ("config.yaml", "tiny.yaml"))
    small = merge(usual, tiny) | {"policies": ["P2", "P5b"]}
    (tmp_path / "config/config.yaml").write_text(yaml.safe_dump(small))
    tasks = tmp_path / "data/test.jsonl"
    tasks.write_bytes(tasks.read_bytes().splitlines()[0])
    _, printed = follow("docs/tutorial-study.md", tmp_path)
    correct = pd.read_csv(tmp_path / "results/table3.csv").set_index("policy").correct
    assert f"{correct['P5b']} right" in printed and "Prompt to smollm2-135m" in printed
    assert "all agree" in printed


def test_the_survey_goes_from_raw_answers_to_a_summary(tmp_path):
    shutil.copytree(ROOT / "data/examples", tmp_path / "data/examples")
    _, printed = follow("docs/tutorial-survey.md", tmp_path)
    assert printed.count("all agree") == 2
    labels, rows = (
        yaml.safe_load((tmp_path / "labels.yaml").read_text()),
        pd.read_excel(tmp_path / "out.xlsx", keep_default_na=False, engine="openpyxl"),
    )
    assert len(labels) == 7 and (rows[list(labels)].sum(axis=1) == 1).all()
    assert {*rows.status} == {"review"}
    for word in "(?i)park", "wifi", "(?i)^(?:n/a|nothing|-)", "(?i)quiet":
        assert rows[rows.answer.str.contains(word)].bureau_answer.nunique() == 1
    pages = pd.read_excel(tmp_path / "summary.xlsx", None, keep_default_na=False, engine="openpyxl")
    assert dict(pages["Counts"][["Label", "Count"]].values) == dict(
        rows.bureau_answer.value_counts()
    )
    assert list(pages["Counts by group"].date) == ["2026-01", "2026-02", "2026-03"]
    for label, quote, row, _ in pages["Quotes"].values:
        assert list(rows.loc[row - 1, ["answer", "bureau_answer"]]) == [quote, label]
    assert "Typical quotes" in (tmp_path / "out.xlsx.bureau/results/report.html").read_text()


def test_the_readmes_example_gives_the_rows_that_it_shows(tmp_path):
    shutil.copytree(ROOT / "data/examples", tmp_path / "data/examples")
    page, _ = follow("README.md", tmp_path)
    rows = pd.read_csv(tmp_path / "out.csv", dtype={"ticket": str}, index_col="ticket")
    shown = re.findall(r"^\| (\d{4}) \| (.*) \|$", page, re.MULTILINE)
    for ticket, cells in shown:
        *texts, confidence, model = cells.split(" | ")
        assert [*texts, pytest.approx(float(confidence), abs=0.05), model] == list(rows.loc[ticket])
    assert len(shown) == 2
