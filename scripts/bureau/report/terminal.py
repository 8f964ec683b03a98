"""Formatting of a row's explanation for a terminal."""

from textwrap import indent

from bureau.report.story import Block, Chapter


def _block(block: Block) -> str:
    form, label, content = block
    if form == "line" and "\n" not in content:
        return f"{label}: {content}"
    if form == "shares":
        content = "\n".join(f"{share:.4f}  {name}" for name, share in content)
    elif form == "checks":
        content = "\n".join(f"{'passed' if ok else 'FAILED'}  {text}" for ok, text in content)
    elif form == "rows":
        lines = (f"{f'row {n}' if n else 'example'}, {its}: {text}" for n, its, text in content)
        content = "\n".join(" ".join(each.split()) for each in lines)
    elif form == "source":
        content = "".join(f"⟦{piece}⟧" if n % 2 else piece for n, piece in enumerate(content))
    # The bar keeps the lines of a quoted text from being mistaken for the explanation.
    return f"{label}:\n" + "\n".join(f"  │ {line}".rstrip() for line in content.split("\n"))


def tell(title: str, story: list[Chapter]) -> str:
    parts = [f"== {title}"]
    for heading, outcome, blocks in story:
        body = indent("\n".join(map(_block, blocks)), "  ")
        parts.append(f"{heading}{f' [{outcome}]' * bool(outcome)}\n{body}")
    return "\n\n".join(parts) + "\n"
