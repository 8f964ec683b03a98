"""Write the report on all the results in the folder."""

from pathlib import Path

from bureau.files.records import replacing
from bureau.report.page.assembly import render
from bureau.report.stored import Stored


def run(page: Path) -> None:
    html = render(Stored(page.parent))
    with replacing(page) as draft:
        draft.write_text(html, encoding="utf-8")
