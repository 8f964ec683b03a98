"""Which conventions a column of labels follows. A spreadsheet may have saved it in its own."""

from collections.abc import Collection, Iterable

from bureau.cascade.values.conventions import read_span, shown_by, upheld
from bureau.cascade.values.readings import Span
from bureau.cascade.values.spans import spans_in


def conventions_of_labels(
    cells: Iterable[tuple[str, str, str]], conventions: Collection[str]
) -> list[str]:
    """Return the conventions of some labels, each given with its field's type and its row's text.

    Labels that can be read in one way only decide first. Then a label counts for the reading that
    its text contains, and last come the `conventions` of the texts.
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
