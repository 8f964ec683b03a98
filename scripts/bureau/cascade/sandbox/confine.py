"""Dropping a process's own permissions irreversibly, without root."""

import ctypes
import os
import resource
import signal
import struct
import sys
from contextlib import suppress

from bureau.cascade.sandbox import seccomp

MOST_OPEN_FILES = 32

_SET_DEATH_SIGNAL, _SET_SECCOMP, _NO_NEW_PRIVILEGES, _SECCOMP_FILTER = 1, 22, 38, 2
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF, _PATH_BENEATH = 444, 445, 446, 1
# Landlock's file permissions. Its first version covers all the calls that seccomp allows.
_WRITE, _READ, _LIST, _REMOVE, _CREATE, _ALL_RIGHTS = 2, 4, 8, 32, 256, (1 << 13) - 1
_SYSTEM_PATHS = (
    "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share/zoneinfo", "/etc/ld.so.cache",
    "/dev/urandom",
)  # fmt: skip

_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, feature: str, *arguments: int | bytes) -> int:
    widened = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    result: int = getattr(_libc, function)(*widened)
    if result < 0:
        raise OSError(f"{feature} is not available: {os.strerror(ctypes.get_errno())}")
    return result


def limit(cpu_seconds: int, memory_bytes: int, file_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds + 1))
    resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
    resource.setrlimit(resource.RLIMIT_NOFILE, (MOST_OPEN_FILES, MOST_OPEN_FILES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
        _call("prctl", "prctl", _SET_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)


def isolate() -> None:
    """Restrict this process to computing, reading libraries and writing in the current folder."""
    machine = os.uname().machine
    if sys.platform != "linux" or machine not in seccomp.MACHINES:
        raise OSError(f"isolation needs Linux on x86-64 or Arm64, not {sys.platform} on {machine}")
    _call("prctl", "no_new_privs", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _restrict_files()
    program = seccomp.program(machine)
    buffer = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(buffer))
    _call("prctl", "seccomp", _SET_SECCOMP, _SECCOMP_FILTER, header, 0, 0)


def _restrict_files() -> None:
    # A Python from conda keeps the libraries that its modules link to beside its own.
    libraries = []
    with suppress(OSError):
        libraries = [e.path for e in os.scandir(f"{sys.base_prefix}/lib") if ".so" in e.name]
    rights = dict.fromkeys([*sys.path, *libraries, *_SYSTEM_PATHS], _READ | _LIST)
    rights[os.devnull] = _READ | _WRITE
    rights["."] = _READ | _LIST | _WRITE | _CREATE | _REMOVE

    ruleset = _call("syscall", "Landlock", _CREATE_RULESET, struct.pack("Q", _ALL_RIGHTS), 8, 0)
    for path, allowed in rights.items():
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue
        if not os.path.isdir(path):  # noqa: PTH112 (pathlib would slow every start)
            allowed &= _READ | _WRITE
        rule = struct.pack("=Qi", allowed, descriptor)
        _call("syscall", "Landlock", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        os.close(descriptor)
    _call("syscall", "Landlock", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
