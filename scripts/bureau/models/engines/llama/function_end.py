"""Where a reply that is Python has finished the function that was asked for."""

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
    """It defines the function, and every name that it uses: a helper may still be to come."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = symtable.symtable(code, "reply", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    defined = {s.get_name() for s in module.get_symbols() if s.is_assigned() or s.is_imported()}
    return function in defined and _globals_read(module) <= defined | vars(builtins).keys()


def function_end(text: bytes, function: str, new_from: int) -> int | None:
    """The place before the first unindented line after it, among the bytes from `new_from` on."""
    for line in _UNINDENTED.finditer(text, max(0, new_from - 1)):
        if _is_whole(text[: line.start()].decode(errors="replace"), function):
            return line.end()
    return None
