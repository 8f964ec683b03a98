"""A job in a fork of the server behaves as one in a process of its own."""

import json
import os
import signal
import subprocess
import time

import psutil
import pytest

from bureau.files.processes import child, python
from bureau.files.records import read_record
from bureau.workflow.fork_server import Access, serving

CARD = {"name": "modelo ação", "pending": True}
WRITING = ("fetch_model", "job.log", "--model", json.dumps(CARD), "--card", "card.json")
READING = ("conclude_policy", "job.log", "--tasks", "in", "--decisions", "--answers", "out")


@pytest.fixture(scope="module")
def access():
    with serving() as access:
        yield access


def start(access, folder, words):
    command = [*python("bureau.workflow.rules"), "results", "code", os.getpid(), *words]
    return child(
        command, access.environment, stdin=access.stdin, cwd=folder, stderr=subprocess.PIPE
    )


def finish(access, folder, words):
    with start(access, folder, words) as job:
        errors = job.communicate(timeout=120)[1]
    return job.returncode, errors


def forks():
    [server] = (p for p in psutil.Process().children() if "fork_server" in p.cmdline()[-1])
    return [each for each in server.children() if each.cmdline() == server.cmdline()]


def waiting_fork(folder):
    """That of READING, which waits at a pipe once it has emptied its log."""
    deadline = time.monotonic() + 120
    while not (folder / "job.log").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    [fork] = forks()
    return fork


def test_a_job_writes_in_its_own_folder_and_reports_its_own_fault(access, tmp_path):
    (tmp_path / "in").write_text("no JSON\n")
    message = "bureau: in, line 1: damaged; delete the file and run again\n"
    assert finish(access, tmp_path, READING) == (1, message)
    assert (tmp_path / "job.log").read_text() == message
    assert finish(access, tmp_path, WRITING) == (0, "")
    assert read_record(tmp_path / "card.json") == CARD


@pytest.mark.parametrize(
    ("is_to_fork", "sent", "status"),
    [(False, signal.SIGINT, 130), (False, signal.SIGKILL, -9), (True, signal.SIGKILL, 137)],
)
def test_a_signal_ends_both_and_the_next_job_runs(access, tmp_path, is_to_fork, sent, status):
    os.mkfifo(tmp_path / "in")
    with start(access, tmp_path, READING) as job:
        fork = waiting_fork(tmp_path)
        (fork if is_to_fork else job).send_signal(sent)
        assert job.communicate(timeout=120)[1] == "" and job.returncode == status
    assert finish(access, tmp_path, WRITING) == (0, "") and not fork.is_running()


def test_a_job_that_inherits_the_variable_but_not_the_socket_runs_by_itself(access, tmp_path):
    assert finish(Access(environment=access.environment), tmp_path, WRITING) == (0, "")
    assert read_record(tmp_path / "card.json") == CARD


def test_a_job_says_so_if_the_server_has_died(tmp_path):
    others = psutil.Process().children()
    with serving() as access:
        [server] = (each for each in psutil.Process().children() if each not in others)
        server.kill()
        status, errors = finish(access, tmp_path, WRITING)
    assert status == 1 and errors.startswith("bureau: the process that starts jobs died")
