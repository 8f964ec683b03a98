"""Pieces of GBNF, llama.cpp's language for constraining a reply."""

import re

from bureau.models.request import Request


def literal(text: str) -> str:
    escaped = (f"\\x{ord(c):02x}" if c in '"\\' or c < " " else c for c in text)
    return f'"{"".join(escaped)}"'


def one_of(candidates: list[str]) -> str:
    return "root ::= " + " | ".join(map(literal, candidates))


def span_rules(source: str) -> str:
    """Return a rule `span` that matches any run of the source's words and punctuation.

    Each gap between them becomes one space. A span starts at a word, and cannot hold a double quote
    or a backslash, which would end a string. In the source, a NUL separates two words that have no
    space between them.
    """
    pieces = list(re.finditer(r'[^\W\d]+|\d+|[^\w\s"\\\x00-\x1f]', source))
    rules, starts = [], []
    for index, piece in enumerate(pieces):
        rule = f"w{index} ::= {literal(piece[0])}"
        if index + 1 < len(pieces):
            gap = source[piece.end() : pieces[index + 1].start()].replace("\0", "")
            if not gap.strip():
                rule += f" ({literal(' ') if gap else ''} w{index + 1})?"
        rules.append(rule)
        if piece[0][0].isalnum() or piece[0] == "_":
            starts.append(f"w{index}")
    return "\n".join([f"span ::= {' | '.join(starts)}", *rules])


def grammar_of(request: Request) -> str:
    """Return the request's grammar, or an empty string if the reply is unconstrained."""
    grammar = one_of(request.candidates) if request.candidates else request.grammar
    return f"{grammar}\n{span_rules(request.source)}" if grammar and request.source else grammar
