"""Bureau's C kernels for x86-64, compiled on first use into the shared folder of models."""

import hashlib
import os
import platform
import shlex
import subprocess
from pathlib import Path

from llama_cpp._ggml import libggml

from bureau.files.folders import models_folder
from bureau.files.records import replacing

# No contraction: a compiler that fused a product in one path alone would round it differently.
FLAGS = "-O2 -mavx2 -mfma -mf16c -ffp-contract=off -fno-strict-aliasing -pthread -fPIC -shared"
_VNNI_FLAGS = "-mavx512f -mavx512bw -mavx512vl -mavx512vnni"
FAILURES = (OSError, subprocess.CalledProcessError)


def suits_processor() -> bool:
    features = (libggml.ggml_cpu_has_avx2, libggml.ggml_cpu_has_fma, libggml.ggml_cpu_has_f16c)
    return platform.machine() == "x86_64" and all(has() for has in features)


def flags() -> str:
    return f"{FLAGS} {_VNNI_FLAGS}" if libggml.ggml_cpu_has_avx512_vnni() else FLAGS


def compiled(folder: Path) -> Path:
    """The shared library of this folder's sources."""
    sources = sorted(folder.glob("*.[ch]"))
    content = b"".join([flags().encode(), *(source.read_bytes() for source in sources)])
    name = f"{platform.system()}-{hashlib.sha256(content).hexdigest()[:16]}.so"
    path = models_folder() / "kernels" / name
    if not path.exists():
        command = [*shlex.split(os.environ.get("CC", "cc")), *flags().split()]
        with replacing(path) as draft:
            command += [*(str(each) for each in sources if each.suffix == ".c"), "-o", str(draft)]
            subprocess.run(command, check=True, capture_output=True)
    return path


def cause_of(failure: Exception) -> str:
    return (
        "the C compiler failed" if isinstance(failure, subprocess.SubprocessError) else f"{failure}"
    )
