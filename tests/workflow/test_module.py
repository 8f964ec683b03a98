"""Bureau as a module of a user's own Snakemake workflow."""

import fcntl
import os
import re
import shutil
import textwrap

import pytest

from bureau.cli.main import main
from bureau.files.errors import BureauError
from bureau.files.records import file_digest
from bureau.files.shipped import CONFIG, ROOT
from bureau.files.text import read_yaml
from bureau.report.stored import Stored
from bureau.workflow import SNAKEFILE
from bureau.workflow.plan import Plan
from bureau.workflow.settings import load_settings
from samples import TRIAGE, write_tasks
from tickets import Desk, labelled, load, save, tickets

pytestmark = [pytest.mark.slow, pytest.mark.versions]

ROWS = tickets(40)
JOB = {"command": "classify", "input": "in.csv", "output": "my answers/out.csv"}
JOB |= {"gold": "label", "models": ["none"]}
OUTPUT, WORK = JOB["output"], f"{JOB['output']}.bureau"
HANDLERS = """
    onstart:
        shell("echo start >> events")
    onsuccess:
        shell("echo success >> events")
    onerror:
        shell("echo error >> events")
"""
PIPELINE = f"""
    rule all:
        input: "counted", "{WORK}/results/report.html"
    rule prepare:
        input: "raw.csv"
        output: temp("in.csv")
        shell: "cp {{input}} {{output}}"
    rule count:
        input: "{OUTPUT}"
        output: "counted"
        shell: "wc -l < {{input:q}} > {{output}}"
"""


def module(name, config, *directives, snakefile=SNAKEFILE):
    lines = [f"snakefile: {snakefile!r}", f"config: {config!r}", *directives]
    body = "".join(f"    {line}\n" for line in lines)
    return f"module {name}:\n{body}use rule * from {name} as {name}_*\n"


class Project(Desk):
    def write(self, *parts):
        (self.path / "Snakefile").write_text("\n".join(map(textwrap.dedent, parts)))
        return self

    def make(self, *words, fails=False):
        process = self.start("--cores", "1", "--scheduler", "greedy", *words, module="snakemake")
        output = "".join(process.communicate())
        assert bool(process.returncode) == fails and "Traceback" not in output, output
        return output

    def planned(self, *words):
        return set(re.findall(r"^(?:local)?rule (\w+):", self.make("-n", *words), re.M))

    def events(self):
        return (self.path / "events").read_text().split()

    def runs(self, folder=f"{WORK}/results"):
        return Stored(self.path / folder).runs()


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """Its tests share the folder, as a copy would have other paths."""
    project = Project(tmp_path_factory.mktemp("it's a project"))
    save(project.path / "raw.csv", labelled(ROWS, 34))
    project.write(PIPELINE, module("topics", {"job": JOB}), HANDLERS)
    project.said = project.make()
    return project


@pytest.fixture
def command(capsys, monkeypatch):
    def command(project, *words):
        monkeypatch.chdir(project.path)
        status = main(list(words))
        return status, "".join(capsys.readouterr())

    return command


def test_a_job_stands_between_two_rules_of_the_user(job, command):
    assert [row["answer"] for row in load(job.path / OUTPUT)] == [row["label"] for row in ROWS]
    assert (job.path / "counted").read_text().strip() == "41" and "Wrote 40 rows" in job.said
    assert (
        job.events()[:2] == ["start", "success"] and not (job.path / WORK / ".snakemake").exists()
    )
    run = job.runs()[0]
    assert run["outcome"] == "finished" and run["weights"].keys() == {"english"}
    assert run["inputs"] == {str(job.path / "in.csv"): file_digest(job.path / "raw.csv")}
    status, said = command(job, "verify", OUTPUT)
    assert not status and "all agree" in said
    assert ROWS[0]["text"] in command(job, "explain", "1", OUTPUT)[1]


def test_only_what_is_needed_runs_again(job):
    before, runs = (job.path / OUTPUT).read_bytes(), len(job.runs())
    (job.path / OUTPUT).unlink()
    said = job.make("counted", "--force")
    assert "topics_publish_job" in said and "topics_deliver_job" not in said
    assert (job.path / OUTPUT).read_bytes() == before and len(job.runs()) == runs + 1
    job.make("counted", "--force")
    assert len(job.runs()) == runs + 1


def test_a_locked_folder_stops_the_run_before_the_users_handler(job):
    events = job.events()
    with (job.path / WORK / "results/.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        said = job.make("--forcerun", "topics_publish_job", fails=True)
    assert said.splitlines()[-1].startswith(f"bureau: module topics: {WORK}/results: another run")
    assert job.events() == events and not list(job.path.glob(".snakemake/locks/*"))


def test_the_handlers_run_however_quiet_the_log_is(job):
    events, runs = job.events(), len(job.runs())
    job.make("--forcerun", "topics_publish_job", "--quiet", "all")
    assert job.events() == [*events, "start", "success"] and len(job.runs()) == runs + 1


def test_a_failure_keeps_the_output_and_the_next_run_mends_it(job):
    before = (job.path / OUTPUT).read_bytes()
    (job.path / "raw.csv").write_text("text\nThere is no column of labels.\n")
    assert "'label'" in job.make(fails=True).rpartition("bureau: ")[2]
    assert (job.path / OUTPUT).read_bytes() == before and job.events()[-1] == "error"
    assert job.runs()[-1]["outcome"] == "failed"
    save(job.path / "raw.csv", labelled(ROWS, 34) + labelled(tickets(2, seed=1), 0))
    job.make("counted")
    assert (job.path / "counted").read_text().strip() == "43" and not job.planned("counted")


def test_a_work_folder_serves_one_kind_of_run(job, command):
    status, said = command(job, "run", f"{WORK}/job.yaml", "--dry-run")
    assert status and "belongs to a module" in said
    elsewhere = ("--input", "raw.csv", "-o", "other.csv", "--dry-run")
    assert not command(job, "run", f"{WORK}/job.yaml", *elsewhere)[0]


def test_a_log_that_hides_the_start_of_the_run_is_warned_of(tmp_path):
    save(tmp_path / "in.csv", labelled(ROWS, 34))
    project = Project(tmp_path).write(module("a", {"job": JOB}), "logger.setLevel('ERROR')")
    assert project.make("-n", OUTPUT).count("no lock is held") == 1


def test_two_jobs_can_be_chained_and_a_rule_changed(tmp_path):
    save(tmp_path / "in.csv", labelled(ROWS, 34))
    second = JOB | {"input": OUTPUT, "output": "second.xlsx"}
    project = Project(tmp_path).write(
        module("a", {"job": JOB}),
        module("b", {"job": second}),
        "use rule fit_learner from b as b_fit_learner with:\n    threads: 2\n",
        "assert {'a_tune_job', 'b_fetch_model'} <= workflow._localrules\n",
    )
    planned = project.planned("second.xlsx")
    assert {"a_deliver_job", "a_publish_job", "b_fit_learner", "b_publish_job"} <= planned


def test_a_study_is_recorded_though_a_rule_of_the_user_fails(tmp_path, command):
    write_tasks(tmp_path / "tasks.jsonl", TRIAGE)
    config = read_yaml(CONFIG / "tiny.yaml") | {"tasks": "tasks.jsonl", "policies": ["P1"]}
    project = Project(tmp_path).write(
        HANDLERS,
        """
        rule all:
            input: "results/mine.csv"
        rule mine:
            input: "results/table3.csv", "results/report.html"
            output: "results/mine.csv"
            log: "results/logs/mine.log"
            shell: "echo the-users-$((1 + 1)) > {log}; false"
        """,
        module("bureau", config),
    )
    assert "the-users-2" not in project.make("all", fails=True)
    [run] = project.runs("results")
    assert run["outcome"] == "finished" and "smollm2-135m" in run["weights"]
    assert project.events() == ["start", "error"]
    assert "P1" in (tmp_path / "results/report.html").read_text(encoding="utf-8")
    status, said = command(project, "verify")
    assert not status and "all agree" in said and "Note" not in said
    assert TRIAGE["text"] in command(project, "explain", TRIAGE["id"])[1]


MAKES_TASKS = 'rule tasks:\n    output: "tasks.jsonl"\n    shell: "false"\n'


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([module("a", {}, "prefix: 'sub'")], "module a: `prefix:` cannot move"),
        ([module("a", {}), module("b", {"policies": ["P1"]})], "module b: the module a writes"),
        ([module("a", {}), "workdir: 'sub'"], "module a: put `workdir:` before"),
        ([module("a", {}, snakefile="copy/Snakefile")], "job.smk is of another version"),
        ([module("a", {"tasks": "tasks.jsonl"}), MAKES_TASKS], "is read before any rule runs"),
    ],
    ids=["prefix", "folder", "workdir", "version", "tasks"],
)
def test_what_cannot_work_is_one_message(tmp_path, parts, message):
    write_tasks(tmp_path / "tasks.jsonl", TRIAGE)
    shutil.copytree(ROOT / "rules", tmp_path / "copy/rules")
    shutil.copy(SNAKEFILE, tmp_path / "copy")
    (tmp_path / "copy/rules/job.smk").write_text("")
    said = (
        Project(tmp_path)
        .write(*parts)
        .make("--forceall", "results/tasks/test/gold.jsonl", fails=True)
    )
    assert message in said.splitlines()[-1] and not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"input": "{sample}.csv"}, "take no wildcards"),
        ({"work": "<results>/work"}, "take no wildcards"),
        ({"output": "../../out.csv"}, "without `..`"),
    ],
)
def test_a_path_that_snakemake_would_misread_is_refused(change, message):
    with pytest.raises(BureauError, match=re.escape(message)):
        Plan(load_settings({"job": JOB | change}, []), is_module=True)


def test_a_source_that_is_replaced_by_an_older_file_changes_the_parameters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = Plan(load_settings({"job": JOB}, []), is_module=True).job
    save(tmp_path / "in.csv", ROWS)
    before = plan.settings()
    os.utime(save(tmp_path / "in.csv", ROWS[1:]), (0, 0))
    assert plan.settings() != before
