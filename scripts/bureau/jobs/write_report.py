"""Write the report on whatever the folder holds."""

from pathlib import Path

from bureau.audit.stored import Stored
from bureau.files.records import replacing
from bureau.page.assembly import render


def run(page: Path) -> None:
    html = render(Stored(page.parent))
    with replacing(page) as draft:
        draft.write_text(html, encoding="utf-8")
