"""Finding where a reply in Python has completed the requested function.

A helper that is defined later under the name of a built-in is lost.
"""

import builtins
import re
import symtable
import warnings

# A line that ends a block. A comment does not, however it is indented.
_UNINDENTED = re.compile(rb"\n(?=[^\s#])")


def _globals_read(table: symtable.SymbolTable) -> set[str]:
    own = {s.get_name() for s in table.get_symbols() if s.is_referenced() and s.is_global()}
    return own.union(*map(_globals_read, table.get_children()))


def _is_whole(code: str, function: str) -> bool:
    """Return whether the code defines the function and every global name that it uses."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = symtable.symtable(code, "reply", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    defined = {s.get_name() for s in module.get_symbols() if s.is_assigned() or s.is_imported()}
    return function in defined and _globals_read(module) <= defined | vars(builtins).keys()


def function_end(text: bytes, function: str, new_from: int) -> int | None:
    """Return the offset of the first unindented line after the complete function, or None.

    Only the bytes from `new_from` onwards are searched.
    """
    for line in _UNINDENTED.finditer(text, max(0, new_from - 1)):
        if _is_whole(text[: line.start()].decode(errors="replace"), function):
            return line.end()
    return None
