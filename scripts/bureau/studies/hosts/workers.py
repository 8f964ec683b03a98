"""Workers on this machine: on loopback, or each in a network namespace behind a veth pair.

The namespaces have no names, so they end with their processes and leave nothing behind.
"""

import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bureau.files import processes
from bureau.files.errors import BureauError

LOCAL, LOOPBACK, NAMESPACES = "local", "loopback", "namespaces"
# In this namespace, creating links needs no privileges, and none reaches the machine's network.
OWN_NETWORK = ["unshare", "--user", "--map-root-user", "--net"]
_SUBNETS = "198.18"  # This address range is reserved for benchmarks.


@dataclass(frozen=True)
class Worker:
    address: str
    process: subprocess.Popen[str]


def _ip() -> str:
    return shutil.which("ip") or "/usr/sbin/ip"


def can_make_namespaces() -> bool:
    if not all(map(shutil.which, ("unshare", "nsenter", _ip()))):
        return False
    command = [*OWN_NETWORK, _ip(), "link", "add", "type", "veth"]
    return not subprocess.run(command, capture_output=True, check=False).returncode


def _configure(prefix: list[str], *commands: str) -> None:
    text = "\n".join(commands) + "\n"
    done = subprocess.run(
        [*prefix, _ip(), "-batch", "-"], input=text, text=True, capture_output=True, check=False
    )
    if done.returncode:
        raise BureauError(f"cannot link the namespaces: {' '.join(done.stderr.split())}")


def raise_loopback() -> None:
    """Bring up the loopback interface, which is down in a new network namespace."""
    _configure([], "link set lo up")


def _wire(number: int, process: int) -> str:
    """Connect a process's namespace to ours with a veth pair, and return its address."""
    subnet, name = f"{_SUBNETS}.{number}", f"to{process}"

    def raise_link(end: int) -> list[str]:
        return [f"address add {subnet}.{end}/24 dev {name}", f"link set {name} up"]

    pair = f"link add name {name} type veth peer name {name} netns {process}"
    _configure([], pair, *raise_link(1))
    _configure(["nsenter", "--net", "--target", str(process)], *raise_link(2))
    return f"{subnet}.2"


@contextmanager
def worker(number: int = 0, link: str = LOOPBACK, *flags: object) -> Iterator[Worker]:
    """Start a worker. Other users can reach it, unless this process runs under `OWN_NETWORK`."""
    command = [*processes.python("bureau"), "worker", "--port", 0, "--trust-local-users", *flags]
    if link == NAMESPACES:
        command = ["unshare", "--net", *command, "--host", "0.0.0.0"]
    with processes.child(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        said = ""
        for said in process.stdout or ():
            if listening := re.match(r"Listening on (\S+):(\d+)", said):
                host = _wire(number, process.pid) if link == NAMESPACES else listening[1]
                yield Worker(f"{host}:{listening[2]}", process)
                return
        raise BureauError(f"a worker did not start: {said.removeprefix('bureau: ').strip()}")
