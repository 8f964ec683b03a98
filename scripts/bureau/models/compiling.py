"""Bureau's C kernels for x86-64, compiled on first use into the shared folder of models."""

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

# NumPy asks the processor itself. A build's flags tell only of the machine that compiled it.
from numpy._core._multiarray_umath import __cpu_features__

from bureau.files.folders import models_folder
from bureau.files.records import replacing

# Contraction is off, because fusing a product in only one code path would change its rounding.
FLAGS = "-O2 -mavx2 -mfma -mf16c -ffp-contract=off -fno-strict-aliasing -pthread -fPIC -shared"
_VNNI_FLAGS = "-mavx512f -mavx512bw -mavx512vl -mavx512vnni"
FAILURES = (OSError, subprocess.CalledProcessError)


def _has(*features: str) -> bool:
    return all(map(__cpu_features__.get, features))


def suits_processor() -> bool:
    return platform.machine() == "x86_64" and _has("AVX2", "FMA3", "F16C")


def flags() -> str:
    has_vnni = _has("AVX512F", "AVX512BW", "AVX512VL", "AVX512VNNI")
    return f"{FLAGS} {_VNNI_FLAGS}" if has_vnni else FLAGS


def lacks_compiler() -> bool:
    """Return whether no C compiler is installed or named, as is usual for the base install."""
    return "CC" not in os.environ and not shutil.which("cc")


def compiled(folder: Path) -> Path:
    """Compile the folder's sources, and return the best shared library for this processor.

    The AVX2 library gives the same results. It is always built too, as a fallback, because other
    nodes that share the folder may have another processor and no compiler.
    """
    with suppress(*FAILURES):
        _built(folder, FLAGS)
    with suppress(*FAILURES):
        return _built(folder, flags())
    return _built(folder, FLAGS)


def _built(folder: Path, options: str) -> Path:
    sources = sorted(folder.glob("*.[ch]"))
    content = b"".join([options.encode(), *(source.read_bytes() for source in sources)])
    name = f"{platform.system()}-{hashlib.sha256(content).hexdigest()[:16]}.so"
    path = models_folder() / "kernels" / name
    if not path.exists():
        command = [*shlex.split(os.environ.get("CC", "cc")), *options.split()]
        with replacing(path) as draft:
            command += [*(str(each) for each in sources if each.suffix == ".c"), "-o", str(draft)]
            subprocess.run(command, check=True, capture_output=True)
    return path


def cause_of(failure: Exception) -> str:
    return (
        "the C compiler failed" if isinstance(failure, subprocess.SubprocessError) else f"{failure}"
    )
