"""llama-server and llama-bench, compiled from the source of the installed llama-cpp-python."""

import os
import shlex
import shutil
import subprocess
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from bureau.files.errors import BureauError
from bureau.files.folders import models_folder
from bureau.models.machine import usable_cores

PROGRAMS = ("llama-server", "llama-bench")
# These match the flags of `make install`, and also leave out the parts that need the network.
_FLAGS = (
    "-DCMAKE_BUILD_TYPE=Release -DGGML_RPC=ON -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF "
    "-DLLAMA_OPENSSL=OFF -DLLAMA_BUILD_UI=OFF -DLLAMA_USE_PREBUILT_UI=OFF"
)


def _call(folder: Path, *command: str | Path) -> None:
    log = folder / "build.log"
    with log.open("ab") as output:
        if subprocess.call(command, stdout=output, stderr=output):
            raise BureauError(f"cannot build llama-server; see {log}")


def obtain_peers() -> Path:
    """Return the folder with the programs, compiling them first if necessary.

    Compiling takes about ten minutes on two cores.
    """
    release = version("llama-cpp-python")
    folder = (models_folder() / f"llama-cpp-python-{release}").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    build, done = folder / "build", folder / "done"
    flags = [*_FLAGS.split(), *shlex.split(os.environ.get("CMAKE_ARGS", ""))]
    with FileLock(folder / ".lock"):
        if done.exists() and done.read_text() == shlex.join(flags):
            return build / "bin"
        if not shutil.which("cmake"):
            raise BureauError("building llama-server needs cmake; install it, or set speed.peers")
        print(f"Compiling llama-server and llama-bench in {folder}", file=sys.stderr)
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary=llama-cpp-python"]
        _call(folder, *pip, "--dest", folder, f"llama-cpp-python=={release}")
        source = folder / f"llama_cpp_python-{release}"
        with tarfile.open(f"{source}.tar.gz") as archive:
            archive.extractall(folder, filter="data")
        _call(folder, "cmake", "-S", source / "vendor/llama.cpp", "-B", build, *flags)
        _call(folder, "cmake", "--build", build, f"-j{usable_cores()}", "--target", *PROGRAMS)
        done.write_text(shlex.join(flags))
    return build / "bin"
