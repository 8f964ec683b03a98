"""Checked answers from small local language models. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

from bureau.files.errors import BureauError

if TYPE_CHECKING:
    from bureau.cli.frames import classify, code, extract, filter
    from bureau.cli.loading import load

__all__ = ["BureauError", "classify", "code", "extract", "filter", "load"]


def __getattr__(name: str) -> object:
    """Every job of the workflow imports this package, and none should wait for pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'bureau' has no attribute {name!r}")
    return getattr(import_module(f"bureau.cli.{'loading' if name == 'load' else 'frames'}"), name)
