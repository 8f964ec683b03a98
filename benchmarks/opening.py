"""A benchmark of how long a report takes to open and respond in Chromium."""

import shutil
import time
from pathlib import Path
from statistics import median

from bureau.files.errors import BureauError
from bureau.files.records import Record

_TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def report(file: Path, runs: int = 5, search: str = "card") -> Record:
    """Time opening a report, searching it and opening a row, each time in a new browser."""
    # Imported here because only `make install` installs it.
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        raise BureauError("this benchmark needs chromium")
    seconds: dict[str, list[float]] = {"open": [], "search": [], "story": []}
    with sync_playwright() as playwright:
        for _ in range(runs):
            page = (browser := playwright.chromium.launch(executable_path=chromium)).new_page()
            for name, times in seconds.items():
                started = time.perf_counter()
                if name == "open":
                    page.goto(file.resolve(strict=True).as_uri())
                elif name == "search":
                    page.fill("#search", search)
                else:
                    page.click("#list button")
                page.wait_for_selector("#story p" if name == "story" else "#list button")
                page.evaluate(_TWO_FRAMES)
                times.append(round(time.perf_counter() - started, 2))
            left_out = page.locator(".omission").all_inner_texts()
            browser.close()
    figures = {name: {"median": median(its), "most": max(its)} for name, its in seconds.items()}
    return figures | {"megabytes": round(file.stat().st_size / 1e6, 1), "left_out": left_out}
