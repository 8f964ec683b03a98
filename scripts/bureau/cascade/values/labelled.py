"""Inferring the number and date formats of a label column, which a spreadsheet may have changed."""

from collections.abc import Collection, Iterable

from bureau.cascade.values.conventions import read_span, shown_by, upheld
from bureau.cascade.values.readings import Span
from bureau.cascade.values.spans import spans_in


def conventions_of_labels(
    cells: Iterable[tuple[str, str, str]], conventions: Collection[str]
) -> list[str]:
    """Return the conventions of some labels, each given with its field's type and its row's text.

    Unambiguous labels decide first. Next, an ambiguous label votes for the reading that occurs in
    its text. The `conventions` of the texts are the fallback.
    """
    clear, matched = list[Span](), list[Span]()
    for cell, kind, text in cells:
        for span in spans_in(cell, kind):
            if len(span.readings) == 1:
                clear.append(span)
                continue
            printed = {read_span(each, conventions)[0] for each in spans_in(text, kind)}
            readings = {key: value for key, value in span.readings.items() if value in printed}
            matched.append(Span(0, 0, readings))
    by_texts = [*shown_by(matched), *upheld(conventions, matched)]
    return list(dict.fromkeys([*shown_by(clear), *upheld(by_texts, clear)]))
