"""A cell that may hold a list."""

import ast
import json
import re
from contextlib import suppress

from bureau.files.sheets.sheet import as_text

_GAP = re.compile(r"""(?<=['"])\s+(?=['"])""")


def items_of(cell: object) -> list[object]:
    """A list comes as JSON, or as a saved frame has it. NumPy leaves out the commas."""
    if isinstance(cell, list):
        return cell
    if (text := as_text(cell).strip()).startswith(("[", "(", "{")):
        with suppress(ValueError, RecursionError):
            return items if isinstance(items := json.loads(text), list) else [cell]
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            items = ast.literal_eval(_GAP.sub(", ", text))
            if isinstance(items, list | tuple | set):
                return list(items)
    return [cell]
