"""`bureau explain`, `bureau verify`, provenance and Snakemake's own report, on a real run."""

import json
import shutil
import zipfile
from dataclasses import asdict, replace

import pytest

from bureau.cli.main import main
from bureau.files.records import file_digest, read_record, read_records, write_records
from bureau.report.stored import Stored
from bureau.report.story import Trail
from bureau.report.terminal import tell
from bureau.workflow.verify.replay import verify_files
from folders import Folder
from samples import CODE, FILTER, TRIAGE, function

pytestmark = pytest.mark.slow

STEP = "policies/P3/1-answer/shard-0"
LISTING = {"ask": "list", "prompt": "filter_list", "checks": {"usable": True}}


@pytest.fixture
def command(capsys):
    def command(*words):
        status = main(list(map(str, words)))
        return status, "".join(capsys.readouterr())

    return command


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def named(output):
    lines = [line for line in output.splitlines()[:-1] if not line.startswith("Note: ")]
    return [line.partition(": ")[0].partition("final/")[2] for line in lines]


def test_explain_gives_every_prompt_reply_and_reason(studied, command):
    status, output = command("explain", "x1", studied.results, "--policy", "P4")
    assert not status and output.count("== x1") == 1
    steps = studied.results / "policies/P4"
    for name, keys in {"replies": ("prompt", "text"), "decisions": ("reason",)}.items():
        records = [r for r in read_records(*steps.glob(f"*/*/{name}.jsonl")) if r["id"] == "x1"]
        parts = [part for r in records for key in keys for part in r[key].split("\n")]
        assert parts and all(piece.strip() in output for p in parts for piece in p.split("; "))
    assert command("explain", "x1", studied.results)[1].count("== x1") == 8
    assert "⟦1.200,50⟧" in command("explain", "x1", studied.results, "--policy", "best")[1]


def test_explain_names_what_it_cannot_find(studied, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words, cause in {
        ("x9", studied.results): "no task has the id",
        ("x1", studied.results, "--policy", "P44"): "did you mean 'P4'",
        ("x1",): "no finished results are here",
        ("x1", "nowhere"): "nowhere: no such file",
    }.items():
        status, output = command("explain", *words)
        assert status == 1 and cause in output and output.count("\n") == 1


def told(task, decisions):
    trail = Trail([])
    trail.decisions = lambda _: decisions
    return tell("", trail.chapters(task))


def test_a_story_has_the_diff_of_a_repair_and_each_vote(follow):
    story = told(CODE, follow("P4", CODE, function("n + 2"), function("n * 2"))[1])
    assert "│ -    return n + 2\n    │ +    return n * 2" in story
    assert "Why not accepted: 1 of 4 tests pass; dobro(0) should give 0" in story
    voting = {"steps": [{"name": "a", "model": "ensemble", "filter": LISTING}]}
    replies = [{"text": text} for text in ("R1", "R1, R2", "R2")]
    story = told(FILTER, follow("whole", FILTER, *replies, edit=lambda _: voting)[1])
    votes = story.partition("Answer for R1: yes")[2].split("\n")[1:4]
    assert [vote.rpartition(": ")[2] for vote in votes] == ["yes", "yes", "no"]


def test_a_run_records_its_config_inputs_weights_versions_and_hardware(studied, card):
    [run] = Stored(studied.results).runs()
    tasks = "minhas tarefas.jsonl"
    assert run["outcome"] == "finished" and run["config"]["tasks"] == tasks
    assert run["inputs"][tasks] == file_digest(studied.path / tasks)
    assert run["weights"]["smollm2-135m"] == card["sha256"] and "minilm-23m" in run["weights"]
    assert all(run["versions"][name] for name in ("python", "snakemake", "llama-cpp-python"))
    assert all(run["hardware"].values())


def test_verify_needs_no_model_and_a_sample_asks_it_again(
    studied, small, command, tmp_path, monkeypatch
):
    with monkeypatch.context() as without:
        without.setattr("bureau.workflow.rules.generate_replies.reply_to", None)
        status, output = command("verify", studied.results)
    assert not status and "all agree" in output
    status, output = command("verify", small, "--sample", 4)
    assert not status and "4 replies asked again" in output and "tokens/s" in output
    assert "report.html: is older than a table" in output and not (tmp_path / "cache").exists()


@pytest.fixture(scope="module")
def one_policy(studied, tmp_path_factory):
    """The files of the other policies lie beside its own."""
    folder = Folder(shutil.copytree(studied.path, tmp_path_factory.mktemp("one") / "policy"))
    folder.run("policies=[P3]")
    return folder.results


@pytest.fixture
def small(one_policy, tmp_path):
    return shutil.copytree(one_policy, tmp_path / one_policy.name)


@pytest.mark.parametrize(
    ("name", "old", "new", "others"),
    [
        ("table3.csv", "P3,", "P3,1", []),
        ("answers.csv", "P3,t1", "P3,t7", []),
        (
            "policies/P3/scores.jsonl",
            '"correct": false',
            '"correct": true',
            ["table3.csv", "answers.csv"],
        ),
        (f"{STEP}/replies.jsonl", '"A": -', '"A": -9', [f"{STEP}/decisions.jsonl"]),
        (f"{STEP}/replies.jsonl", '"logprobs"', '"gone"', [f"{STEP}/decisions.jsonl"]),
    ],
)
def test_verify_names_an_edited_file_and_what_no_longer_follows(
    small, command, name, old, new, others
):
    edit(small / name, old, new)
    before = {path: path.read_bytes() for path in small.rglob("*.*") if path.is_file()}
    status, output = command("verify", small)
    assert status == 1 and named(output) == [name, *others]
    assert before == {path: path.read_bytes() for path in before}


def forge(results, name):
    """As one would who also mends the receipt."""
    for path in (results / "provenance/jobs").rglob("*.json"):
        if name in (receipt := read_record(path))["outputs"]:
            receipt["outputs"][name] = file_digest(results / name)
            write_records(path, [receipt])


def test_a_forged_receipt_hides_neither_a_figure_nor_a_reply(small, command):
    edit(small / "table3.csv", "P3,", "P3,1")
    forge(small, "table3.csv")
    edit(small / STEP / "replies.jsonl", '"finish": "scored"', '"finish": "end"')
    forge(small, f"{STEP}/replies.jsonl")
    status, output = command("verify", small, "--sample", 99)
    assert status == 1 and "table3.csv: line 2 differs from the recomputed result" in output
    assert "replies.jsonl, line 1: has finish 'end', and the model gives" in output
    assert "; 1 differ." in output


def test_a_replay_that_breaks_is_named_and_not_counted(small, monkeypatch):
    whole = verify_files(Stored(small), False)
    monkeypatch.setattr("bureau.workflow.rules.conclude_policy.run", lambda: None)
    broken = verify_files(Stored(small), False)
    assert broken.recomputed == whole.recomputed - 1
    assert broken.faults["policies/P3/answers.jsonl"].startswith("cannot be recomputed")


def test_verify_names_a_missing_file_and_one_with_no_receipt(small, command):
    (small / "policies/P3/costs.json").unlink()
    (small / f"provenance/jobs/generate_replies/{STEP}.json").unlink()
    output = command("verify", small)[1]
    assert "costs.json: is missing" in output and "replies.jsonl: has no receipt" in output


def test_a_receipt_cannot_make_verify_write_over_a_file(small, command, tmp_path):
    (precious := tmp_path / "precious.csv").write_text("mine")
    receipt = Stored(small).makers["table3.csv"]
    arguments = receipt.arguments | {"table4": str(precious)}
    inputs = receipt.inputs | {str(precious): file_digest(precious)}
    changed = asdict(replace(receipt, arguments=arguments, inputs=inputs))
    write_records(small / "provenance/jobs/tabulate_policies.json", [changed])
    command("verify", small)
    assert precious.read_text() == "mine"


def test_verify_sees_that_the_tasks_have_changed(again, command):
    again.run("policies=[P1]", "shards=2")
    again.write(TRIAGE)
    assert "tarefas.jsonl: has changed since the run read it" in command("verify", again.results)[1]


def test_snakemakes_own_report_holds_the_tables_and_needs_none_of_ours(again, tmp_path):
    (again.results / "report.html").unlink()
    again.targets = ()
    again.run("--report", tmp_path / "report.zip")
    names = json.dumps(zipfile.ZipFile(tmp_path / "report.zip").namelist())
    assert "table3.csv" in names and "table4.csv" in names
