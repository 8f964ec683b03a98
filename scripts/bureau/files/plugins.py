"""Finding the modules of a package by name, so that adding one takes no edit elsewhere."""

import importlib
import pkgutil
from typing import Any


def discover(package: str, attribute: str) -> dict[str, Any]:
    """Return the value of `attribute` in each module of the package that has it, by module name."""
    names = [each.name for each in pkgutil.iter_modules(importlib.import_module(package).__path__)]
    modules = {name: importlib.import_module(f"{package}.{name}") for name in names}
    return {name: getattr(m, attribute) for name, m in modules.items() if hasattr(m, attribute)}
