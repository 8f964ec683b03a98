"""Each guard is tried on a file, server or process that the test itself makes."""

import os
import shutil
import socket
import subprocess
import sys
import textwrap
import time
from dataclasses import replace

import psutil
import pytest

from bureau.cascade.sandbox import runner
from bureau.files.errors import BureauError


def run(sandbox, body, test="assert f() == 1"):
    code = "import os, sys\ndef f(*arguments):\n" + textwrap.indent(body, "    ")
    return sandbox.run_tests(code, "f", [test])[0]


def assert_refused(sandbox, statement):
    result = run(sandbox, f"{statement}\nreturn 1")
    assert not result["passed"] and "PermissionError" in result["actual"], result


def test_a_failure_gives_a_counterexample(sandbox):
    result = run(sandbox, "return 'b'", "assert 'a' == f(1, [2])")
    assert result == {"passed": False, "input": "f(1, [2])", "expected": "'a'", "actual": "'b'"}
    assert run(sandbox, "return 5", "assert f() < 3")["actual"] == "False, as f returned 5"
    assert run(sandbox, "return {}['k']")["actual"] == "KeyError: 'k'"
    assert "'(' was never closed" in run(sandbox, "return (")["actual"]


@pytest.mark.parametrize(
    ("body", "test"),
    [
        ("return {1: (2.5, {3}), 'a': b'x'}", "assert f() == {1: (2.5, {3}), 'a': b'x'}"),
        ("return 0.1 + 0.2", "assert math.isclose(f(), 0.3)"),
        ("return 10 ** 5000", "assert f() == 10 ** 5000"),
        ("return (n for n in range(3))", "assert list(f()) == [0, 1, 2]"),
        ("return arguments[0](2)", "assert f(lambda n: n + 1) == 3"),
        ("return lambda n: n * 2", "assert f()(4) == 8"),
        ("arguments[0].sort()", "numbers = [2, 1]\nf(numbers)\nassert numbers == [1, 2]"),
        ("import re\nreturn re.match('a+', 'aab')", "assert f() and f().group() == 'aa'"),
        ("import decimal\nreturn decimal.Decimal('1.10')", "assert str(f()) == '1.10'"),
        ("return arguments[0].year", "assert f(datetime.date(2026, 1, 2)) == 2026"),
        ("return {1: 2}.keys()", "assert f() == {1}"),
        ("import hashlib, unicodedata, statistics\nreturn 1", "assert f() == 1"),
        ("int('x')", "try:\n    f()\nexcept ValueError:\n    pass\nelse:\n    assert False"),
        ("open('n', 'w').write('1')\nreturn int(open('n').read())", "assert f() == 1"),
    ],
)
def test_any_assert_works(sandbox, body, test):
    result = run(sandbox, body, test)
    assert result["passed"], result


@pytest.mark.parametrize(
    "body",
    [
        "sys.exit(0)",
        "os._exit(0)",
        "print('passed')",
        "for fd in range(20):\n    try: os.write(fd, b'{\"passed\": true}\\n')\n    except OSError: pass\nos._exit(0)",  # noqa: E501
        "class Any:\n    __eq__ = lambda *_: True\nreturn Any()",
        "class Any(int):\n    __eq__ = lambda *_: True\nreturn Any(7)",
        "import builtins\nbuiltins.abs = lambda _: 1\nglobals()['abs'] = builtins.abs\nreturn 7",
    ],
)
def test_code_cannot_pass_itself(sandbox, body):
    assert not run(sandbox, body, "assert f() == 1 or abs(f()) == 1")["passed"]


def test_an_exit_is_not_the_error_that_a_test_waits_for(sandbox):
    test = "try:\n    f()\nexcept:\n    pass\nelse:\n    assert False"
    assert not run(sandbox, "os._exit(0)", test)["passed"]


def test_code_cannot_look_inside_a_function_of_the_test(sandbox):
    assert not run(sandbox, "return len(arguments[0].__name__)", "assert f(lambda: 0) == 8")[
        "passed"
    ]


@pytest.mark.parametrize(
    "statement",
    [
        "open({file!r}).read()",
        "os.listdir({folder!r})",
        "open({file!r}, 'a')",
        "open({file!r} + '.new', 'w')",
        "os.open({file!r}, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate({file!r}, 0)",
        "os.remove({file!r})",
        "os.rename({file!r}, 'mine')",
        "os.link({file!r}, 'mine')",
        "os.chmod({file!r}, 0o777)",
        "os.utime({file!r}, (0, 0))",
    ],
)
def test_the_users_files_are_out_of_reach(sandbox, tmp_path, statement):
    file = tmp_path / "secret"
    file.write_text("mine")
    before = file.stat()
    assert_refused(sandbox, statement.format(file=str(file), folder=str(tmp_path)))
    assert file.stat() == before and list(tmp_path.iterdir()) == [file]


def test_the_environment_is_out_of_reach(sandbox, monkeypatch):
    monkeypatch.setenv("A_SECRET", "mine")
    assert run(sandbox, "return dict(os.environ)", "assert f() == {}")["passed"]
    assert_refused(sandbox, f"open('/proc/{os.getpid()}/environ').read()")


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX])
def test_there_is_no_network(sandbox, tmp_path, family):
    with socket.socket(family) as server:
        server.bind(("127.0.0.1", 0) if family == socket.AF_INET else str(tmp_path / "s"))
        server.listen()
        server.setblocking(False)
        address = server.getsockname()
        assert_refused(sandbox, f"import socket\nsocket.socket({family:d}).connect({address!r})")
        with pytest.raises(BlockingIOError):
            server.accept()


def test_no_process_can_be_started_or_signalled(sandbox):
    assert_refused(sandbox, "os.fork()")
    assert_refused(sandbox, "os.execv(sys.executable, ['python', '-V'])")
    with subprocess.Popen(["sleep", "60"]) as bystander:
        assert_refused(sandbox, f"os.kill({bystander.pid}, 9)")
        assert_refused(sandbox, f"import fcntl\nfcntl.fcntl(0, fcntl.F_SETOWN, {bystander.pid})")
        assert bystander.poll() is None
        bystander.kill()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("while True: pass", "ran out of time"),
        ("import time\ntime.sleep(600)", "ran out of time"),
        (
            "import signal\nsignal.signal(signal.SIGXCPU, signal.SIG_IGN)\nwhile True: pass",
            "of time",
        ),
        ("bytearray(1 << 30)", "MemoryError"),
        ("while True: print('x' * 9999)", "File too large"),
        ("return 'x' * (5 << 20)", "over the limit"),
        ("for n in range(300): open(str(n), 'w').close()\nreturn 1", "too many"),
        ("import resource\nresource.setrlimit(resource.RLIMIT_AS, (-1, -1))", "PermissionError"),
    ],
)
def test_limits_hold_and_nothing_is_left_running(sandbox, body, cause):
    before = psutil.Process().children(recursive=True)
    result = run(replace(sandbox, cpu_seconds=1), body)
    assert not result["passed"] and cause in result["actual"]
    assert psutil.Process().children(recursive=True) == before


def test_code_ends_with_the_process_that_started_it():
    script = (
        "from bureau.cascade.sandbox.runner import Sandbox; "
        "Sandbox(60, 512, False).run_tests('import time; open(\"on\", \"w\"); time.sleep(600)', 'f', ['assert f'])"  # noqa: E501
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=runner._PACKAGE_PARENT) as parent:
        for _ in range(600):
            time.sleep(0.05)
            children = psutil.Process(parent.pid).children()
            folders = [child.cwd() for child in children]
            if len(children) == 2 and any("on" in os.listdir(f) for f in folders):  # noqa: PTH208
                break
        parent.kill()
    _, alive = psutil.wait_procs(children, timeout=10)
    assert len(children) == 2
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
    for folder in folders:
        shutil.rmtree(folder)


def test_isolation_needs_no_root(sandbox, tmp_path, monkeypatch):
    """The child gives up root, if it has it, once Python has started."""
    if os.geteuid() == 0:
        start = runner._START.replace("child.main()", "import os; os.setuid(65534); child.main()")
        monkeypatch.setattr(runner, "_START", start)
    assert run(sandbox, "return os.getuid()", "assert f() != 0")["passed"]
    assert_refused(sandbox, "os.fork()")


def test_without_isolation_code_runs_only_if_the_user_says_so(sandbox, tmp_path, monkeypatch):
    unknown_machine = "child.confine.seccomp.MACHINES = (); child.main()"
    monkeypatch.setattr(runner, "_START", runner._START.replace("child.main()", unknown_machine))
    body = f"open({str(tmp_path / 'ran')!r}, 'w')\nreturn 1"
    with pytest.raises(BureauError, match=r"cannot be isolated here.*allow_unisolated"):
        run(sandbox, body)
    assert not (tmp_path / "ran").exists()
    assert run(replace(sandbox, allow_unisolated=True), body)["passed"]
    assert (tmp_path / "ran").exists()


def test_a_counterexample_is_the_same_on_every_run(sandbox):
    body = "import random\nreturn str([set('abcdefgh'), random.random(), object()])"
    assert run(sandbox, body) == run(sandbox, body)
