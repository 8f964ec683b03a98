"""Bureau without the extra `llm`, and with no compiler."""

import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from bureau.cli.main import main
from bureau.files.shipped import ROOT
from bureau.files.text import read_yaml
from bureau.models.engines.embedder.store import obtain_embedder
from bureau.workflow.verify.replay import REPLAYED
from documented import assert_docs_agree_with
from servers import Mock
from tickets import Desk, labelled, load, save, tickets

ROWS = tickets(60)
CLASSIFY = ("classify", "in.csv", "--labels", "billing,outage,delivery", "-o", "out.csv")
INSTALL = "-m pip install 'bureau[llm]'"
JOB_FILE = "out.csv.bureau/job.yaml"


@pytest.fixture
def desk(tmp_path, monkeypatch, defaults):
    """Neither this process nor its children can import the extra's modules."""
    hidden = ("llama_cpp", "gguf")
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text(
        f"import sys\nsys.modules.update(dict.fromkeys({hidden}))"
    )
    for name in hidden:
        monkeypatch.setitem(sys.modules, name, None)
    for program in ("bash", "sh", "which"):
        (site / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(site))
    monkeypatch.delenv("CC", raising=False)
    (models := tmp_path / "models").mkdir()  # With the embedder, and no compiled kernels.
    embedder = obtain_embedder(defaults["embedders"]["english"]).parent
    (models / embedder.name).symlink_to(embedder)
    monkeypatch.setenv("BUREAU_MODELS", str(models))
    desk = Desk(tmp_path / "desk", extra_path=site)
    monkeypatch.chdir(desk.path)
    save(desk.path / "in.csv", labelled(ROWS, 0))
    return desk


def install_extra(desk):
    (desk.path.parent / "site/sitecustomize.py").unlink()


@pytest.mark.versions
@pytest.mark.slow
def test_the_names_answer_and_a_rerun_stays_the_same_after_the_extra_is_installed(desk):
    process = desk.start(*CLASSIFY, "--config", "tiny")
    said, errors = process.communicate()
    assert not process.returncode and "warning" not in errors, errors
    assert sum(INSTALL in line for line in said.splitlines()) == 1
    rows = load(desk.path / "out.csv")
    assert sum(a["answer"] == b["label"] for a, b in zip(rows, ROWS, strict=True)) > 45
    assert {row["status"] for row in rows} == {"review"}
    assert read_yaml(Path(JOB_FILE))["job"]["models"] == ["without-llm"]
    assert "all agree" in desk.run("verify", "out.csv")

    install_extra(desk)
    for words in (("run", JOB_FILE), (*CLASSIFY, "--config", "tiny")):
        said = desk.run(*words)
        assert load(desk.path / "out.csv") == rows
        assert "add --model default" in said and INSTALL not in said
    asked = desk.run(*CLASSIFY, "--config", "tiny", "--model", "default", "--dry-run")
    assert "The language model would read" in asked


@pytest.mark.slow
def test_labelled_jobs_and_a_server_need_no_extra(desk):
    save(desk.path / "in.csv", labelled(ROWS, 40))
    assert INSTALL not in desk.run(*CLASSIFY, "--gold", "label")
    assert [row["answer"] for row in load(desk.path / "out.csv")] == [r["label"] for r in ROWS]
    assert "Wrote" in desk.run("label", "out.csv", "--export", "batch.csv", "--target", "0.9")
    save(desk.path / "few.csv", ROWS[:2])
    with Mock("outage").running() as (url, log):
        config = {"models": {"far": {"url": url, "revision": "1"}}, "presets": {"default": ["far"]}}
        (desk.path / "far.yaml").write_text(yaml.safe_dump(config))
        said = desk.run(
            "classify",
            "few.csv",
            *CLASSIFY[2:4],
            "-o",
            "far.csv",
            "--config",
            "tiny",
            "--config",
            "far.yaml",
        )
    assert log and "far read every text" in said


@pytest.mark.parametrize(
    "words",
    [
        ("extract", "in.csv", "--field", "ref", "-o", "out.csv"),
        ("code", str(ROOT / "data/examples/functions.jsonl"), "-o", "out.csv"),
        (*CLASSIFY, "--model", "default"),
        (*CLASSIFY, "--policy", "best"),
        ("worker",),
    ],
)
def test_what_needs_a_model_names_the_install_command_and_writes_nothing(desk, capsys, words):
    assert main(words) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert f"{sys.executable} {INSTALL}" in line
    assert [path.name for path in desk.path.iterdir()] == ["in.csv"]


def test_a_job_that_began_with_a_model_does_not_go_on_without_it(desk, capsys):
    job = {"command": "classify", "input": "in.csv", "output": "out.csv", "labels": ["a", "b"]}
    Path("mine.yaml").write_text(yaml.safe_dump({"job": job}))
    assert main(["run", "mine.yaml", "--dry-run"]) == 0
    Path(JOB_FILE).parent.mkdir()
    Path(JOB_FILE).write_text(yaml.safe_dump({"job": job | {"models": ["default"]}}))
    assert main([*CLASSIFY, "--dry-run"]) == 0  # It has written nothing yet.
    Path("out.csv").write_text("text\nan earlier answer\n")
    for words in (["run", JOB_FILE], ["run", "mine.yaml"], CLASSIFY):
        assert main(words) == 1 and INSTALL in capsys.readouterr().err


@pytest.mark.slow
def test_a_job_that_snakemake_runs_itself_keeps_its_choice_too(desk):
    job = {"command": "classify", "input": "in.csv", "output": "out.csv", "gold": "label"}
    save(desk.path / "in.csv", labelled(ROWS, 40))
    Path("mine.yaml").write_text(yaml.safe_dump({"job": job}))
    words = ("-s", ROOT / "Snakefile", "--configfile", "mine.yaml")
    desk.run(*words, module="snakemake")
    install_extra(desk)
    assert "fetch_model" not in desk.run("--dry-run", *words, module="snakemake")


def test_every_stage_that_verify_replays_can_be_imported(desk):
    lines = [f"import bureau.workflow.rules.{name}" for name in REPLAYED]
    (desk.path / "stages.py").write_text("\n".join([*lines, "print('imported')"]))
    assert desk.run(module="stages") == "imported\n"


@pytest.mark.slow
def test_a_study_names_the_install_command_before_it_fetches_anything(desk):
    process = desk.start("reproduce", "table3")
    errors = process.communicate()[1]
    assert process.returncode and INSTALL in errors.splitlines()[-1]
    assert not (desk.path / "results").exists()


@pytest.mark.versions
def test_the_replay_gives_the_figures_in_the_docs_and_is_marked_as_recorded(desk, monkeypatch):
    monkeypatch.setenv("BUREAU_MODELS", str(desk.path / "no models"))
    (desk.path / "replay.yaml").write_text("recorded: true")
    process = desk.start("reproduce", "table3", "--config", "replay.yaml")
    errors = process.communicate()[1]
    assert not process.returncode, errors
    results = desk.path / "results/recorded"
    assert_docs_agree_with(pd.read_csv(results / "table3.csv").set_index("policy"))
    for table in ("table3", "table4", "answers"):
        assert {*pd.read_csv(results / f"{table}.csv").replies} == {"recorded"}
    assert "from recorded replies" in (results / "report.html").read_text()
    assert ", recorded)" in desk.run("explain", "t1", "--policy", "P2")
    assert [path.name for path in results.parent.iterdir()] == ["recorded"]
    assert not (desk.path / "no models").exists()
