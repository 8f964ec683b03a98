"""What users' programs were promised, used as they would use it. Add to these; never remove."""

import json
import shlex
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml

import bureau
from bureau.cli.arguments import parser
from bureau.cli.main import main
from bureau.files.shipped import CONFIG
from bureau.workflow.policies import load_policy
from bureau.workflow.settings import load_settings
from folders import Folder
from samples import TASKS
from tickets import labelled, save, tickets

COMMANDS = ["classify", "filter", "extract", "code", "sample", "run", "label", "reproduce"]
COMMANDS += ["explain", "verify", "cache", "worker"]
ROWS = labelled(tickets(200), 150)
RUNNING = "--workers 127.0.0.1:1 --work w --config tiny --limit 9 --max-time 2h -o out.csv"
READING = "in.xlsx --text text --sheet Sheet1 --encoding utf-8"
LABELLED = "--examples in.xlsx --corrections mine.jsonl --target 0.9"
TARGETS = "all table2 table2_break_even table2.png table3 table3_pairs table3.png table4 answers"
TARGETS += " compare speed hosts sections sections_sentences sections_sweep mbpp report.html"
JOB = {"format": 1, "input": "in.csv", "output": "out.csv", "work": "w", "text": "text"}
JOB |= {"models": ["default"], "limit": 9, "encoding": "utf-8", "like_input": True}
SERVER = {"url": "http://127.0.0.1:1/v1", "model": "m", "revision": "1", "key_variable": "KEY"}
SERVER |= {"concurrency": 2, "timeout_seconds": 9, "retries": 1, "billions": 3}


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    more = {"yes": "yes", "sum": "5", "asserts": "assert f() == 1"}
    rows = [row | more for row in ROWS]
    pd.DataFrame(rows).to_excel("in.xlsx", index=False)
    save(tmp_path / "in.csv", rows)
    Path("mine.jsonl").write_text(json.dumps({"bureau_id": "0", "label": None, "format": 1}))


@pytest.fixture(scope="module")
def released_config(tmp_path_factory):
    """The folder `config` as it was released: what a user's own copies look like."""
    folder = tmp_path_factory.mktemp("released")
    zipfile.ZipFile(Path(__file__).with_name("stored-2.zip")).extractall(folder)
    return folder / "config"


@pytest.mark.parametrize(
    "words",
    [
        f"classify --labels billing,outage --label delivery:parcels --question Why? {LABELLED}"
        " --gold label --embedder english --model none",
        f"filter --where late --where angry {LABELLED} --gold yes --embedder multilingual",
        f"extract --field sum:money:paid --question What? --locale en-US {LABELLED} --gold sum",
        "code --tests asserts --policy best",
        "classify --labels billing,outage --budget 500",
        "extract --list-field sums:money:paid --field day:date",
    ],
)
def test_a_job_takes_every_flag(files, capsys, words):
    assert not main(f"{words} {READING} {RUNNING} --dry-run".split())
    assert capsys.readouterr().out.startswith("9 rows, of which")


@pytest.mark.parametrize(
    "keys",
    [
        {"command": "classify", "labels": {"billing": "money", "outage": None}, "question": "Why?"},
        {"command": "classify", "gold": ["label"], "examples": ["in.xlsx"], "target": 0.9},
        {"command": "filter", "where": ["late"], "embedder": "english", "policy": "fast"},
        {"command": "extract", "fields": {"sum": {"type": "money", "description": "paid"}}},
        {"command": "extract", "fields": {"sum": "money"}, "locale": "pt-BR"},
        {"command": "extract", "fields": {"sums": {"type": "money", "list": True}}},
        {"command": "filter", "where": ["late"], "budget": 500},
        {"command": "code", "tests": "asserts"},
    ],
)
def test_a_job_file_takes_every_key(files, capsys, keys):
    Path("job.yaml").write_text(yaml.safe_dump({"job": JOB | keys}))
    assert not main(["run", "job.yaml", "--limit", "7", "--dry-run"])
    assert capsys.readouterr().out.startswith("7 rows, of which")


def test_a_sample_takes_every_flag(files):
    assert not main(f"sample {READING} -n 5 --field sum2 --seed 3 --output s.csv".split())
    assert list(pd.read_csv("s.csv").bureau_seed) == [3] * 5


@pytest.mark.parametrize(
    "words",
    [
        f"run job.yaml --input a --gold g --corrections c --target 0.9 {RUNNING} --model m"
        " --policy fast --profile slurm --encoding utf-8 --like-input --dry-run",
        "classify in.csv --like-input --profile slurm",
        *(f"reproduce {each} --config tiny --profile slurm" for each in ("all", "report", "speed")),
        *(f"reproduce {each}" for each in ("table2", "table3", "table4", "compare", "hosts")),
        *(f"reproduce {each}" for each in ("sections", "sections_sentences", "sections_sweep")),
        "reproduce mbpp",
        "explain t1 results --policy P4",
        "verify results --sample 3 --seed 1 --config tiny",
        "cache prune --older-than 30d --max-size 2G --dry-run",
        "worker --host 127.0.0.1 --port 0 --threads 1",
    ],
)
def test_the_other_commands_take_every_flag(words):
    assert parser().parse_args(words.split()).command == words.split()[0]


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_each_help_ends_with_an_example_that_is_taken(command, capsys):
    with pytest.raises(SystemExit):
        main([*command.split(), "--help"])
    words = shlex.split(capsys.readouterr().out.splitlines()[-1])
    assert words[0] == "bureau" and parser().parse_args(words[1:]).command == (command or "label")


@pytest.mark.slow
def test_the_functions_take_every_argument(files, monkeypatch):
    frame, jobs = pd.DataFrame(ROWS), []
    labelled_by = {"gold": "label", "examples": frame, "corrections": "mine.jsonl", "target": 0.9}
    running = {"models": "none", "policy": "job_classify", "work": "w", "max_seconds": 600}
    running["config"] = "tiny"
    answered = bureau.classify(
        frame=frame, text="text", labels=(), question="Why?", **labelled_by, **running
    )
    assert list(answered)[3:] == ["answer", "status", "confidence", "model"]
    kept = {"accepted", "review", "given", "pending", "accepted_by", "promised", "summary"}
    assert answered.attrs["bureau"].keys() >= kept and Path("w/results/report.html").exists()

    def stop(config, *_, **__):
        jobs.append(load_settings(config, [])["job"]["command"])
        raise bureau.BureauError("The other commands' own tests run them.")

    monkeypatch.setattr("bureau.cli.frames.run_job", stop)
    for function, arguments in {
        bureau.filter: {"where": ["late"], **labelled_by},
        bureau.extract: {"fields": {"sum": "money"}, "locale": "en-US", **labelled_by},
        bureau.code: {"tests": "asserts"},
    }.items():
        with pytest.raises(bureau.BureauError, match="own tests"):
            function(frame=frame, text="text", **arguments, **running)
    assert jobs == ["filter", "extract", "code"]


def test_every_config_key_and_overlay_is_taken(released_config):
    for path in released_config.glob("*.yaml"):
        given = yaml.safe_load(path.read_text())
        settings = load_settings(given, [path])
        assert given.keys() <= settings.keys() and (CONFIG / path.name).exists()
    given = yaml.safe_load((released_config / "config.yaml").read_text())
    assert given["models"].keys() <= load_settings({}, [])["models"].keys()
    models = {"a": SERVER, "b": {"path": "m.gguf", "template_options": {"thinking": False}}}
    assert load_settings({"models": models}, [])["models"].items() >= models.items()


def test_every_policy_and_prompt_is_taken(released_config, defaults):
    folders = {"policy_folder": "policies", "prompt_folder": "prompts"}
    theirs = defaults | {key: str(released_config / name) for key, name in folders.items()}
    for path in (released_config / "policies").iterdir():
        first = yaml.safe_load(path.read_text())["steps"][0]
        kinds = {key for key, value in first.items() if isinstance(value, dict)}
        assert load_policy(path.stem, theirs, kinds) and load_policy(path.stem, defaults, kinds)
    assert all((CONFIG / "prompts" / p.name).exists() for p in released_config.glob("prompts/*"))


@pytest.mark.slow
def test_every_target_can_be_planned(tmp_path):
    folder = Folder(tmp_path, TARGETS.split()).write(*TASKS)
    assert "total" in folder.run("compare={seeds: [1]}", "--dry-run")
