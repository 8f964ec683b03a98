"""Where the workflow's own files are: beside the package in a checkout, inside it in a wheel."""

import hashlib
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]
CONFIG = ROOT / "config"
_SOURCES = (".py", ".js", ".css", ".html", ".c", ".h")


def code_digest() -> str:
    """Return a digest of the package's source code.

    Snakemake does not notice an edit to an imported module, so the rules have this digest as a
    parameter. An edit then reruns the jobs, which the cache makes cheap.
    """
    paths = sorted(path for path in PACKAGE.rglob("*") if path.suffix in _SOURCES)
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
