"""The workflow on a real Slurm of two nodes. `make test-cluster` starts one, and runs these."""

import itertools
import os
import re
import shutil
import signal
import subprocess
import time

import pytest
import yaml

from benchmarks.faults.workloads import write_scans
from bureau.files.shipped import ROOT
from bureau.jobs.labels.ledger import read_events
from bureau.models.engines.embedder.store import obtain_embedder
from bureau.models.engines.llama.store import download_originals, obtain
from bureau.workflow.settings import load_settings
from folders import Folder
from hubs import serving
from samples import CODE, EXTRACT, TRIAGE
from tickets import Desk, labelled, load, save, tickets

TASKS = [TRIAGE, TRIAGE | {"id": "t2", "text": "O site caiu."}, EXTRACT, CODE]
STUDY = ("policies=[P3]", "shards=2", "engine={threads: 1}")
ORIGINALS = ROOT / ".pytest_cache" / "originals-for-slurm"  # Bureau deletes its own copy.


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    """Ours, for a cluster with no accounting and no queue to wait in."""
    settings = yaml.safe_load((ROOT / "profiles/slurm/config.yaml").read_text())
    settings |= {"slurm-status-command": "squeue", "slurm-init-seconds-before-status-checks": 1}
    settings |= {"seconds-between-status-checks": 1, "slurm-no-account": True}
    folder = tmp_path_factory.mktemp("profile")
    (folder / "config.yaml").write_text(yaml.safe_dump(settings))
    return folder


@pytest.fixture
def hub(defaults, tmp_path, monkeypatch):
    """Gives a function that empties the folder of models. Only the login node can refill it."""
    model, embedder = defaults["models"]["smollm2-135m"], defaults["embedders"]["english"]
    files = {
        f"/{source['repo']}/resolve/{source['revision']}/{path.name}": path.read_bytes()
        for source, folder in ((model, ORIGINALS), (embedder, obtain_embedder(embedder)))
        for path in folder.glob("*.*")
    }
    with serving(files) as server:

        def empty():
            monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
            monkeypatch.setenv("BUREAU_MODELS", str(tmp_path / "models"))
            return server

        yield empty


def slurm_jobs(folder):
    """Those that were started from a folder, oldest first."""
    form = "%i|%T|%m|%l|%c|%N|%S|%e|%k|%Z"
    command = ["squeue", "--noheader", "--states=all", "--sort=i", f"--format={form}"]
    keys = ("id", "state", "memory", "limit", "cores", "node", "start", "end", "name", "folder")
    lines = subprocess.check_output(command, text=True).splitlines()
    jobs = [dict(zip(keys, line.split("|"), strict=True)) for line in lines]
    return [job for job in jobs if job["folder"].startswith(str(folder))]


def test_a_study_gives_the_local_results_with_models_at_work_side_by_side(profile, hub, tmp_path):
    local = Folder(tmp_path / "local").write(*TASKS)
    local.run("policies=[P3]")
    server, cluster = hub(), Folder(tmp_path / "na ação").write(*TASKS)
    cluster.run(*STUDY, "--profile", profile)
    assert cluster.table("answers").equals(local.table("answers"))
    same = ["correct", "audited_correct", "tokens", "accepted"]
    assert cluster.table("table3")[same].equals(local.table("table3")[same])
    assert any(name.endswith("model.safetensors") for name, _ in server.transfers)
    steps = [job for job in slurm_jobs(cluster.path) if "steps" in job["name"]]
    assert {(job["state"], job["cores"]) for job in steps} == {("COMPLETED", "1")}
    assert any(
        max(a["start"], b["start"]) < min(a["end"], b["end"])
        for a, b in itertools.combinations(steps, 2)
    )
    assert "all agree" in Desk(cluster.path).run("verify", cluster.results)


def test_a_job_gives_the_local_output(profile, hub, tmp_path):
    local, cluster = Desk(tmp_path / "local"), Desk(tmp_path / "cluster")
    save(tmp_path / "in.csv", labelled(tickets(300), 150))
    (tmp_path / "more.yaml").write_text("shards: 2\ncluster: {cores: 2}")
    job = ("classify", "../in.csv", "--gold", "label", "--target", "0.9", "--model", "none")
    assert "Promised" in local.run(*job, "-o", "out.csv")
    server = hub()
    cluster.run(*job, "-o", "out.csv", "--config", "../more.yaml", "--profile", profile)
    assert (cluster.path / "out.csv").read_bytes() == (local.path / "out.csv").read_bytes()
    assert len(server.transfers) == 3
    ledgers = (read_events(x.path / "out.csv.bureau/ledger.jsonl") for x in (local, cluster))
    ours, theirs = ([(x["event"], x.get("id"), x.get("label")) for x in its] for its in ledgers)
    assert ours == theirs and {"label", "audit"} <= {event for event, *_ in ours}
    learned = [job for job in slurm_jobs(cluster.path) if "run_learner" in job["name"]]
    assert [job["cores"] for job in learned] == ["2", "2"]


def test_a_job_that_a_language_model_teaches_gives_the_local_output(profile, tmp_path):
    local, cluster = Desk(tmp_path / "local"), Desk(tmp_path / "cluster")
    save(tmp_path / "in.csv", tickets(30))
    (tmp_path / "more.yaml").write_text("shards: 2\nrounds: 2\ncluster: {cores: 1}")
    job = ("classify", "../in.csv", "--labels", "billing,outage,delivery", "--budget", "300")
    job += ("--config", "tiny", "--config", "../more.yaml", "-o", "out.csv")
    assert "of 30 texts" in local.run(*job)
    cluster.run(*job, "--profile", profile)
    assert (cluster.path / "out.csv").read_bytes() == (local.path / "out.csv").read_bytes()


def test_labels_are_discovered_and_scans_are_read_on_the_nodes(profile, tmp_path):
    local, cluster = Desk(tmp_path / "local"), Desk(tmp_path / "cluster")
    save(tmp_path / "in.csv", tickets(30))
    write_scans(tmp_path)
    (tmp_path / "more.yaml").write_text("cluster: {cores: 1}")
    shared = ("--model", "none", "--config", "tiny", "--config", "../more.yaml")
    discovery = ("discover", "../in.csv", "-n", 3, *shared)
    local.run(*discovery)
    cluster.run(*discovery, "--profile", profile)
    assert len({(each.path / "labels.yaml").read_bytes() for each in (local, cluster)}) == 1
    cluster.run(
        "extract", "../scans", "--schema", "invoice", "-o", "out.csv", *shared, "--profile", profile
    )
    assert [row["total"] for row in load(cluster.path / "out.csv")] == ["14.50", "24.50"]
    names = " ".join(job["name"] for job in slurm_jobs(cluster.path))
    assert "cluster_texts" in names and "read_scans" in names


def test_a_job_that_is_killed_for_memory_gets_more(profile, tmp_path):
    # Slurm measures a job's memory once a second, so the model must work for several seconds.
    tasks = (CODE | {"id": f"c{n}", "text": f"Tarefa {n}. {CODE['text']}"} for n in range(24))
    folder = Folder(tmp_path).write(*tasks)
    folder.run("policies=[P1]")
    answers = folder.table("answers")
    shutil.rmtree(folder.results)
    shutil.rmtree(tmp_path / "cache")
    scanty = ("policies=[P1]", "cluster={memory_factor: 0.1, cores: 1}")
    # With `auto`, the engine would keep within Slurm's grant.
    scanty += ("engine={memory_mib: 2750}",)
    folder.run(*scanty, "--profile", profile, "--set-resources", "score_policy:mem_mb=1000")
    first, *_, last = [job for job in slurm_jobs(tmp_path) if "steps" in job["name"]]
    assert first["state"] != "COMPLETED" == last["state"]
    assert int(re.sub(r"\D", "", last["memory"])) >= 2 * int(re.sub(r"\D", "", first["memory"])) - 1
    logs = "".join(path.read_text() for path in tmp_path.glob(".snakemake/slurm_logs/**/*.log"))
    assert "exceeded memory limit" in logs.lower()
    assert folder.table("answers").equals(answers)


def test_the_jobs_of_a_killed_run_are_cancelled_by_the_next(profile, tmp_path):
    folder = Folder(tmp_path).write(TRIAGE)
    words = ("policies=[P1]", "cluster={cores: 1}", "--profile", profile)
    subprocess.run(["scontrol", "update", "PartitionName=main", "State=DOWN"], check=True)
    try:
        with folder.start(*words, start_new_session=True) as first:
            next(line for line in first.stdout if "has been submitted" in line)
            time.sleep(1)  # Snakemake notes the job's number just after it has printed it.
            os.killpg(first.pid, signal.SIGKILL)
        second = folder.start(*words)
        assert any("Cancelling the Slurm jobs" in line for line in second.stdout)
    finally:
        subprocess.run(["scontrol", "update", "PartitionName=main", "State=UP"], check=True)
    output = second.communicate()[0]
    assert not second.returncode, output
    orphan, *others = slurm_jobs(tmp_path)
    assert orphan["state"] == "CANCELLED" and {job["state"] for job in others} == {"COMPLETED"}


if __name__ == "__main__":
    settings = load_settings({}, [])
    obtain(model := settings["models"]["smollm2-135m"])
    obtain_embedder(settings["embedders"]["english"])
    download_originals(model["repo"], model["revision"], ORIGINALS)
