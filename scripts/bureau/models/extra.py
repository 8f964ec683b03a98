"""The extra `llm`, which runs language models on this machine. The base install lacks it."""

import shlex
import sys
from importlib.metadata import distributions
from importlib.util import find_spec

from bureau.files.errors import BureauError
from bureau.files.shipped import ROOT

_MODULES = ("llama_cpp", "gguf")


def is_installed() -> bool:
    return all(map(find_spec, _MODULES))


def install_command() -> str:
    """Return the command that adds the extra to this Python, with only the parts that are used."""
    parts = shlex.quote(f"CMAKE_PROJECT_INCLUDE={ROOT / 'envs' / 'llama.cmake'}")
    # Where Bureau is not installed, pip would fetch another package of that name.
    package = "bureau" if any(distributions(name="bureau")) else ROOT
    pip = shlex.join([sys.executable, "-m", "pip", "install", f"{package}[llm]"])
    return f"SKBUILD_CMAKE_DEFINE={parts} {pip}"


def way_to_default_model() -> str:
    """Return the instructions for adding the default model to a job that began without it."""
    naming = "add --model default, or set `models` in Python or a job file"
    return (
        naming
        if is_installed()
        else f"{naming}, after this command, which needs a C++ compiler: {install_command()}"
    )


def require(subject: str) -> None:
    if not is_installed():
        raise BureauError(
            f"{subject} needs Bureau's extra `llm`. docs/install.md has ways round its C++ "
            f"compiler; with one, run: {install_command()}"
        )
