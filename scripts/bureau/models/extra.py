"""The extra `llm`, which runs language models on this machine. The base install lacks it."""

import shlex
import sys
from importlib.util import find_spec

from bureau.files.errors import BureauError

_MODULES = ("llama_cpp", "gguf")


def is_installed() -> bool:
    return all(map(find_spec, _MODULES))


def install_command() -> str:
    """Name this Python: in one that lacks Bureau, pip would fetch another package of that name."""
    return f"{shlex.quote(sys.executable)} -m pip install 'bureau[llm]'"


def way_to_default_model() -> str:
    """Return what to do in a job that began without the extra."""
    if is_installed():
        return "add --model default"
    return f"run `{install_command()}`, then add --model default"


def require(subject: str) -> None:
    if not is_installed():
        raise BureauError(f"{subject} needs Bureau's extra `llm`: run `{install_command()}`")
