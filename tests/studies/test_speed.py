"""The speed benchmark, on the real 135M model."""

import json
from collections import Counter
from pathlib import Path

import pytest

from bureau.files.errors import BureauError
from bureau.models.engines import Settings
from bureau.studies.speed import race
from bureau.studies.speed.calls import Call
from bureau.studies.speed.engines import Course, run_bureau, run_loop
from bureau.studies.speed.server import serving
from bureau.studies.speed.table import speed_rows
from bureau.studies.speed.workloads import SOURCES, requests_of
from bureau.workflow.rules import build_peers
from bureau.workflow.speed_plan import workload
from folders import Folder

pytestmark = pytest.mark.slow


def requests(defaults, sandbox, name, count):
    return requests_of(name, json.loads(workload(defaults, name))["step"], count, sandbox)


@pytest.mark.parametrize("name", SOURCES)
def test_each_workload_has_32_different_requests(defaults, sandbox, name):
    asked = requests(defaults, sandbox, name, 32)
    assert len({json.dumps(each["messages"]) for each in asked}) == 32
    assert name != "repair" or all(" must give " in r["messages"][-1]["content"] for r in asked)


def test_the_long_workload_is_one_reply_and_the_server_tries_all_both_ways(defaults, sandbox):
    [asked] = requests(defaults, sandbox, "long", 32)
    assert asked["max_tokens"] > 100
    for name in defaults["speed"]["workloads"]:
        tried = Counter(
            each.replace(" --no-repack", "") for each in defaults["speed"]["server"][name]
        )
        assert set(tried.values()) == {2}


def test_a_peer_gets_the_same_work_and_gives_the_same_replies(defaults, sandbox, card):
    asked = requests(defaults, sandbox, "extract", 4)[1::2]
    question = [{"role": "user", "content": "What is the capital of France?"}]
    asked.append(
        {"id": "s", "messages": question, "prefill": "It is", "options": ["Rome", "Paris"]}
    )
    course = Course(asked, card, Settings(**defaults["engine"]), Path())
    ours, loop = run_bureau(course, ""), run_loop(course, "")
    assert ours["answers"][-1] == loop["answers"][-1] == "Paris"
    assert ours["read_tokens"] == loop["read_tokens"] < ours["prompt_tokens"]
    assert all(answer == "N/A" or answer[-1:].isdigit() for answer in loop["answers"][:2])


def test_speed_csv_has_a_row_for_each_engine(tmp_path):
    folder = Folder(tmp_path, ["speed"])
    folder.run("speed={models: [smollm2-135m], workloads: [score], requests: 2, rounds: 1}")
    table = folder.table("speed")
    assert list(table.engine) == ["bureau", "llama-server", "llama-loop"]
    assert table.read_tokens.nunique() == 1 and table.limit_tokens_per_s.notna().all()


def test_engines_take_turns_and_the_server_keeps_its_best_setting(monkeypatch):
    times = {"": [2, 9, 1], "-np 1": [8], "-np 4": [3, 4, 5]}

    def scripted(_, engine, setting, number):
        counts = {"read_tokens": 10, "written_tokens": 2, "prompt_tokens": 30, "load_seconds": 0}
        named = {"model": "m", "workload": "w", "threads": 2, "hardware": "h", "setting": setting}
        seconds = times[setting][number - 1]
        return counts | named | {"engine": engine, "seconds": seconds, "answers": ["a", engine]}

    monkeypatch.setattr(race, "_run", scripted)
    runs = list(race.race(None, {"bureau": [""], "llama-server": ["-np 1", "-np 4"]}, 3))
    assert "".join(run["engine"][0] for run in runs) == "blllbbl"
    ours, server = speed_rows(runs)
    assert ",".join(ours).startswith("model,workload,engine,seconds,tokens,speedup,")
    assert (ours["seconds"], ours["seconds_max"], ours["speedup"]) == (2, 9, 1)
    assert (server["setting"], server["speedup"], server["same_replies"]) == ("-np 4", 2, 1)


def test_missing_or_failing_peers_are_one_message(tmp_path):
    with pytest.raises(BureauError, match="has no llama-server"):
        build_peers.run({"peers": str(tmp_path)}, tmp_path / "peers.json")
    (tmp_path / "llama-server").write_text("#!/bin/sh\necho no such flag\nexit 1\n")
    (tmp_path / "llama-server").chmod(0o755)
    calls = [Call("t", [1], 1, [], "", {})]
    with (
        pytest.raises(BureauError, match="failed with `-np 1`: no such flag"),
        serving(tmp_path, "m.gguf", 1, ["-np", "1"], calls),
    ):
        pass
