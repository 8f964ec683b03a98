"""Pieces of GBNF, llama.cpp's language for constraining a reply."""


def literal(text: str) -> str:
    escaped = (f"\\x{ord(c):02x}" if c in '"\\' or c < " " else c for c in text)
    return f'"{"".join(escaped)}"'


def one_of(candidates: list[str]) -> str:
    return "root ::= " + " | ".join(map(literal, candidates))
