"""Checked answers from small local language models. docs/python.md describes these names."""

from importlib import import_module

TYPE_CHECKING = False  # Each test of generated code imports this twice, and `typing` is slow.
if TYPE_CHECKING:
    from bureau.cli.frames import classify, code, discover, extract, filter
    from bureau.cli.loading import load
    from bureau.files.errors import BureauError

__all__ = ["BureauError", "classify", "code", "discover", "extract", "filter", "load"]
_MODULES = {"BureauError": "files.errors", "load": "cli.loading"}


def __getattr__(name: str) -> object:
    """Every job of the workflow imports this package, and none should wait for pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'bureau' has no attribute {name!r}")
    return getattr(import_module(f"bureau.{_MODULES.get(name, 'cli.frames')}"), name)
