"""The real 135M model over workers on loopback, and in namespaces of their own."""

import socket
import subprocess
import time
from contextlib import ExitStack
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.cli.main import main
from bureau.files import processes
from bureau.files.errors import BureauError
from bureau.files.records import write_records
from bureau.models.engines import Settings
from bureau.models.engines.llama.split import split_layers
from bureau.models.replies import reply_to
from bureau.models.request import Request
from bureau.studies.hosts.relay import delayed
from bureau.studies.hosts.workers import OWN_NETWORK, can_make_namespaces, worker
from bureau.workflow.rules import time_hosts
from bureau.workflow.settings import load_settings, workers_of
from folders import Folder
from tickets import Desk, load, save, tickets

pytestmark = pytest.mark.slow

SETTINGS = Settings(memory_mib=1500, sequences=4, threads="auto", gpu_layers=0, kernels="llama.cpp")
REQUESTS = [
    Request([{"role": "user", "content": f"Count up from {n}."}], max_tokens=8) for n in range(3)
] + [Request([{"role": "user", "content": "Is ice cold?"}], options=["Yes", "No"])]


@pytest.fixture(scope="module")
def addresses():
    with ExitStack() as stack:
        yield [stack.enter_context(worker()).address for _ in range(2)]


def ask(card, cache, requests=REQUESTS, **settings):
    return reply_to(requests, card, replace(SETTINGS, **settings), cache)


def content(replies):
    return [(each["text"], each["logprobs"], each["written_logprob"]) for each in replies]


def test_workers_give_the_local_replies_and_are_cached_apart(card, addresses, tmp_path):
    here, split = ask(card, tmp_path), ask(card, tmp_path, workers=addresses)
    assert content(split) == content(here) and not any(each["cached"] for each in split)
    assert split[0]["hardware"].endswith("2 workers")
    assert all(each["cached"] for each in ask(card, tmp_path, workers=addresses[:1]))


def test_a_budget_too_small_for_a_worker_is_named(card, addresses, tmp_path):
    with pytest.raises(BureauError, match=r"engine\.worker_mib allows 128, and this model needs"):
        ask(card, tmp_path, workers=addresses, worker_mib=128)


def test_an_unreachable_or_silent_worker_is_named(card, addresses, tmp_path):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(BureauError, match=f"cannot reach worker {address}"):
            ask(card, tmp_path, workers=[addresses[0], address])
        held.listen()
        desk = Desk(tmp_path / "desk")
        save(desk.path / "in.csv", tickets(2))
        words = ("classify", "in.csv", "--labels", "a,b", "-o", "out.csv", "--config", "tiny")
        errors = desk.start(*words, "--workers", address).communicate()[1]
    assert f"worker {address} does not answer" in errors and "Traceback" not in errors


def test_a_lost_worker_is_named_and_finished_replies_are_kept(addresses, tmp_path):
    desk = Desk(tmp_path)
    save(tmp_path / "in.csv", tickets(40))
    words = ("classify", "in.csv", "--labels", "bill,fault", "-o", "out.csv", "--config", "tiny")
    words += ("--policy", "job_classify")  # So that the first replies are the language model's.
    with worker() as doomed:
        run = desk.start(*words, "--workers", f"{addresses[0]},{doomed.address}")
        while not desk.cached() and run.poll() is None:
            time.sleep(0.01)
    errors, kept = run.communicate()[1], desk.cached()
    assert run.returncode and errors.count("bureau:") == 1 and "Traceback" not in errors
    assert errors.splitlines()[-1].startswith(f"bureau: lost worker {doomed.address}.")
    desk.run(*words, "--workers", ",".join(addresses))
    lines = [line for path in tmp_path.rglob("*.segment") for line in path.read_text().splitlines()]
    assert 0 < kept < len(lines) == len({line[:64] for line in lines})
    assert len(load(tmp_path / "out.csv")) == 40


def test_hosts_csv_compares_each_link_with_the_local_run(tmp_path):
    folder = Folder(tmp_path, ["hosts"])
    small = "model: smollm2-135m, delays_ms: [1], sequences: [2], tokens: 3"
    folder.run(f"hosts={{{small}, trust_local_users: true}}")
    table = folder.table("hosts")
    assert list(table.link) == ["local", "loopback", "namespaces"][: 2 + can_make_namespaces()]
    assert {*table.same_replies} == {2} and table.peak_mib[1] < table.peak_mib[0]


def test_a_worker_listens_on_loopback_and_says_why_it_cannot(addresses, capsys):
    host, _, port = addresses[0].partition(":")
    assert host == "127.0.0.1" and main(["worker", "--port", port, "--trust-local-users"]) == 1
    assert f"cannot listen on {addresses[0]}: Address already in use" in capsys.readouterr().err


def test_a_worker_starts_only_if_the_machines_users_are_trusted(addresses, capsys):
    assert main(["worker", "--port", addresses[0].partition(":")[2]]) == 1
    assert "Add --trust-local-users" in capsys.readouterr().err


def test_the_benchmark_opens_no_port_to_other_users_unasked(card, tmp_path, monkeypatch, capsys):
    write_records(tmp_path / "card", [card])
    timed = []
    monkeypatch.setattr(time_hosts, "time_run", lambda run: timed.append(run) or {"seconds": 1})
    for can_hide, is_trusted in ((True, False), (False, False), (False, True)):
        monkeypatch.setattr(time_hosts, "can_make_namespaces", lambda can=can_hide: can)
        settings = {"delays_ms": [0], "sequences": [1], "trust_local_users": is_trusted}
        time_hosts.run(tmp_path / "card", "loopback", settings, tmp_path / "runs")
    assert [run["has_own_network"] for run in timed] == [True, False]
    assert "hosts.trust_local_users" in capsys.readouterr().err


@pytest.mark.skipif(not can_make_namespaces(), reason="needs user namespaces and ip")
def test_a_worker_beyond_loopback_warns():
    command = [*OWN_NETWORK, *processes.python("bureau"), "worker", "--host", "0.0.0.0"]
    command.append("--trust-local-users")
    with processes.child(command, stderr=subprocess.PIPE) as process:
        assert "no authentication" in process.stderr.readline()


def test_the_relay_holds_data_back_and_keeps_it_whole():
    data = bytes(range(256)) * 300
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with delayed(f"127.0.0.1:{listener.getsockname()[1]}", 200) as address:
            near = socket.create_connection(("127.0.0.1", int(address.partition(":")[2])))
            far, started = listener.accept()[0], time.monotonic()
        with near, far:
            near.sendall(data)
            assert far.recv(len(data), socket.MSG_WAITALL) == data
            assert time.monotonic() - started >= 0.1


@given(st.lists(st.integers(1, 1000), min_size=2, max_size=60), st.integers(1, 15))
def test_every_layer_goes_to_one_worker_and_none_gets_much_more_than_its_share(sizes, workers):
    split = split_layers(sizes, workers)
    assert (len(split.counts), sum(split.counts)) == (workers, len(sizes))
    assert sum(sizes) / workers <= split.most_bytes <= sum(sizes) / workers + max(sizes)


def test_workers_are_found_by_model_then_tier_then_for_all():
    listed = {"all": ["a:1"], "tier2": ["b:1"], "smollm3-3b": [], "tier3": ["c:1"]}
    settings = load_settings({"workers": listed}, [])
    found = [workers_of(model, settings) for model in settings["tiers"].values()]
    assert found == [[], ["a:1"], ["b:1"], []]


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ({"tier9": ["a:1"]}, "is not a tier or model"),
        ({"tier0": ["a:1"]}, "takes no workers"),
        ({"tier2": ["a"]}, "with a port"),
        ({"tier2": ["a:70000"]}, "with a port"),
        ({"tier2": ["a:1", "a:1"]}, "each given once"),
    ],
)
def test_a_bad_list_of_workers_is_refused(listed, message):
    with pytest.raises(BureauError, match=message):
        load_settings({"workers": listed}, [])
