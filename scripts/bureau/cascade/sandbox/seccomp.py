"""A seccomp filter that allows what computing needs, and refuses every other system call.

So there is no socket, no new process or thread, no signal to another process, and no change
to a file's mode, owner or times.
"""

import errno
import os
import struct

# Each call's number on x86-64, and on 64-bit Arm where it exists there.
_ALLOWED = {
    "read": (0, 63), "write": (1, 64), "close": (3, 57), "stat": (4, None), "fstat": (5, 80),
    "lstat": (6, None), "poll": (7, None), "lseek": (8, 62), "mmap": (9, 222),
    "mprotect": (10, 226), "munmap": (11, 215), "brk": (12, 214), "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135), "rt_sigreturn": (15, 139), "pread64": (17, 67),
    "readv": (19, 65), "writev": (20, 66), "sched_yield": (24, 124), "mremap": (25, 216),
    "madvise": (28, 233), "dup": (32, 23), "nanosleep": (35, 101), "getpid": (39, 172),
    "exit": (60, 93), "fsync": (74, 82), "ftruncate": (77, 46), "getcwd": (79, 17),
    "unlink": (87, None), "gettimeofday": (96, 169), "getuid": (102, 174),
    "geteuid": (107, 175), "sigaltstack": (131, 132), "gettid": (186, 178),
    "time": (201, None), "futex": (202, 98), "getdents64": (217, 61),
    "restart_syscall": (219, 128), "clock_gettime": (228, 113), "clock_getres": (229, 114),
    "clock_nanosleep": (230, 115), "exit_group": (231, 94), "newfstatat": (262, 79),
    "unlinkat": (263, 35), "pselect6": (270, 72), "ppoll": (271, 73), "getrandom": (318, 278),
    "statx": (332, 291),
}  # fmt: skip
_FCNTL = (72, 25)
_OPENAT = (257, 56)
_AUDIT_ARCHITECTURES = (0xC000003E, 0xC00000B7)
MACHINES = ("x86_64", "aarch64")

_LOAD, _AND, _IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_ALLOW, _REFUSE, _KILL = 0x7FFF0000, 0x00050000 | errno.EACCES, 0x80000000
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
# These only duplicate a descriptor or use its flags. F_SETOWN could signal other processes.
_SAFE_FCNTL = (0, 1, 2, 3, 4, 1030)

_Instruction = tuple[int, int, int, int]


def _allow_any_of(values: tuple[int, ...]) -> list[_Instruction]:
    tests = [[(_IF_EQUAL, 0, 1, value), (_RETURN, 0, 0, _ALLOW)] for value in values]
    return [*(each for test in tests for each in test), (_RETURN, 0, 0, _REFUSE)]


def _allow_by_argument(
    call: int, argument: int, mask: int, values: tuple[int, ...]
) -> list[_Instruction]:
    body = [(_LOAD, 0, 0, _ARGUMENTS_AT + 8 * argument), (_AND, 0, 0, mask), *_allow_any_of(values)]
    return [(_IF_EQUAL, 0, len(body), call), *body]


def program(machine: str) -> bytes:
    column = MACHINES.index(machine)
    numbers = tuple(number for pair in _ALLOWED.values() if (number := pair[column]) is not None)
    # Before Linux 6.2, Landlock lets a file that is opened only for reading be truncated.
    safe_modes = (os.O_RDONLY, *(m | t for m in (os.O_WRONLY, os.O_RDWR) for t in (0, os.O_TRUNC)))
    instructions = [
        (_LOAD, 0, 0, _ARCHITECTURE_AT),
        (_IF_EQUAL, 1, 0, _AUDIT_ARCHITECTURES[column]),
        (_RETURN, 0, 0, _KILL),
        (_LOAD, 0, 0, _NUMBER_AT),
        *_allow_by_argument(_FCNTL[column], 1, 0xFFFFFFFF, _SAFE_FCNTL),
        *_allow_by_argument(_OPENAT[column], 2, os.O_ACCMODE | os.O_TRUNC, safe_modes),
        *_allow_any_of(numbers),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in instructions)
