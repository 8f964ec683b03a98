"""Benchmarks that count the keys, clicks and drags of a scripted user labelling in Chromium."""

import json
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, quantiles
from typing import TYPE_CHECKING

from benchmarks.drawing import partly_labelled
from benchmarks.harness import FOLDER, run, shuffled_rows
from bureau.cascade.comparing import comparable
from bureau.cascade.values.spans import spans_in
from bureau.files.errors import BureauError
from bureau.files.records import Record

if TYPE_CHECKING:
    from playwright.sync_api import Page, ViewportSize

_PATIENCE_MS = 300_000
_VIEWPORT: "ViewportSize" = {"width": 1280, "height": 800}
_READY = "#answer:not([aria-disabled])"
# Measures the time from a row's last key press until the next row has been drawn.
_STOPWATCH = """
window.waits = [];
let [pressed, text] = [0, null];
addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
new MutationObserver(() => {
  const now = document.getElementById("text");
  if (!now || now === text) return;
  const since = pressed;
  if (text) requestAnimationFrame(() => waits.push(performance.now() - since));
  text = now;
}).observe(document, { childList: true, subtree: true });
"""
_SETTLED = "(panel) => !panel.isConnected || !document.getElementById('message').hidden"
_IS_ALL_SEEN = """document.querySelector("li:last-child").getBoundingClientRect().bottom
  <= main.getBoundingClientRect().bottom + 1"""
_SELECT = """([start, end]) => {
  const walker = document.createTreeWalker(document.getElementById("text"), NodeFilter.SHOW_TEXT);
  const range = new Range();
  for (let node, at = 0; (node = walker.nextNode()); at += node.length) {
    if (at <= start && start < at + node.length) range.setStart(node, start - at);
    if (at < end && end <= at + node.length) range.setEnd(node, end - at);
  }
  getSelection().removeAllRanges();
  getSelection().addRange(range);
  document.getElementById("text").dispatchEvent(new MouseEvent("mouseup", { bubbles: true }));
}"""


@contextmanager
def _app(name: str, command: str, rows: list[Record], *flags: str) -> Iterator["Page"]:
    # Imported here because only `make install` installs it.
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        raise BureauError("this benchmark needs chromium")
    output = FOLDER / f"{name}-answers.jsonl"
    shutil.rmtree(f"{output}.bureau", ignore_errors=True)
    output.unlink(missing_ok=True)
    run(name, command, rows, "--model", "none", *flags)
    words = [sys.executable, "-m", "bureau", "label", str(output)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as app, sync_playwright() as p:
        try:
            assert app.stdout
            page = p.chromium.launch(executable_path=chromium).new_page(viewport=_VIEWPORT)
            page.set_default_timeout(_PATIENCE_MS)
            page.add_init_script(_STOPWATCH)
            page.goto(app.stdout.readline().split()[-1])
            yield page
        finally:
            app.kill()


def _next_row(page: "Page") -> tuple[int, str]:
    """Wait until a row can be labelled, and return its index and the reason why it was chosen."""
    page.wait_for_selector(_READY)
    about = page.locator(".row .note").first.inner_text()
    return int(about.split()[1]) - 1, about


def labels(file: Path, start: int = 1500, rows: int = 200, seed: int = 0) -> Record:
    """Count the keys per row and time the wait for the next, after `start` labelled rows."""
    truth = shuffled_rows(file, ["text", "label"], seed)
    shown = [{"text": each["text"]} for each in truth[: len(truth) - start]]
    examples = FOLDER / "app-examples.jsonl"
    FOLDER.mkdir(parents=True, exist_ok=True)
    examples.write_text("".join(f"{json.dumps(each)}\n" for each in truth[len(shown) :]))
    names = [f"--label={each}" for each in sorted({row["label"] for row in truth})]
    flags = [*names, "--target", "0.95", *["--examples", str(examples)] * bool(start)]
    keys, all_rows = defaultdict(list), [{"text": each["text"]} for each in truth]
    with _app("app", "classify", all_rows, *flags) as page:
        for _ in range(rows):
            number, about = _next_row(page)
            label, row = (
                page.get_by_text(truth[number]["label"], exact=True),
                page.query_selector(_READY),
            )
            choice = page.locator("#choices button", has=label)
            is_active = "active" in (choice.get_attribute("class") or "")
            presses = ["Enter"] if is_active else list(choice.locator("kbd").inner_text())
            for key in presses:
                page.keyboard.press(key)
            assert row
            row.wait_for_element_state("hidden")
            keys["audit" if "at random to test" in about else "training"].append(len(presses))
        waits = page.evaluate("waits")
    cuts = quantiles(waits, n=20)
    actions = {
        k: {"rows": len(its), "actions_a_row": round(fmean(its), 2)} for k, its in keys.items()
    }
    return actions | {
        "wait_ms": {"median": round(cuts[9]), "95%": round(cuts[18]), "most": round(max(waits))},
        "waits_over_100_ms": sum(each > 100 for each in waits),
    }


def bulk(file: Path, labels: int = 1000, pages: int = 0, scope: str = "", seed: int = 0) -> Record:
    """Count the actions per row in bulk review. Without a number of pages, all are reviewed."""
    truth = shuffled_rows(file, ["text", "label"], seed)
    right = {row["text"]: row["label"] for row in truth}
    seen = wrong = done = scrolls = 0
    with _app("bulk", "classify", partly_labelled(truth, labels, seed), "--gold", "label") as page:
        page.click("text=In bulk")
        page.get_by_label("Rows", exact=True).select_option(scope)
        page.wait_for_timeout(1000)
        while not pages or done < pages:
            sheet = page.wait_for_selector(".sheet:not([aria-disabled])")
            if not (texts := page.locator(".list .grows").all_text_contents()):
                break
            label = page.locator("h1 bdi").inner_text()
            keys = [str((n + 1) % 10) for n, text in enumerate(texts) if right[text] != label]
            for key in keys:
                page.keyboard.press(key)
            # Enter scrolls while some rows have not been on the screen.
            while not page.evaluate(_IS_ALL_SEEN):
                page.keyboard.press("Enter")
                scrolls += 1
            page.keyboard.press("Enter")
            assert sheet
            sheet.wait_for_element_state("hidden")
            seen, wrong, done = seen + len(texts), wrong + len(keys), done + 1
    actions = wrong + done + scrolls
    return {"rows": seen, "unticked": wrong, "actions_a_row": round(actions / seen, 3)}


def _fill(page: "Page", number: int, value: str, text: str) -> int:
    """Correct one field, and return how many actions that takes."""
    field = page.locator(f"#field-{number}")
    start = text.replace("\n", " ").index(value)
    is_active = page.locator(f".field.active #field-{number}").count()
    if not is_active:
        field.click()
    page.evaluate(_SELECT, [start, start + len(value)])
    return 1 + (not is_active)


def fields(file: Path, names: str = "company,date,total", rows: int = 50, seed: int = 0) -> Record:
    """Count the actions per receipt after the first ten, if its labels occur in its text."""
    kinds = {
        each: {"date": "date", "total": "money"}.get(each, "text") for each in names.split(",")
    }
    truth = shuffled_rows(file, ["text", *kinds], seed)
    truth = [x for x in truth if all(x[k] and x[k] in x["text"].replace("\n", " ") for k in kinds)]
    flags = [f"--field={name}:{kind}" for name, kind in kinds.items()]
    counts, texts = [], [{"text": each["text"]} for each in truth]
    with _app("fields", "extract", texts, *flags, "--target", "0.9") as page:
        for done in range(rows):
            # A real user spends seconds on a receipt, which gives the refit time to finish.
            page.wait_for_timeout(1500 * (done < 30))
            row, panel, actions = truth[_next_row(page)[0]], page.query_selector(_READY), 1
            for number, (name, kind) in enumerate(kinds.items()):
                if not _is_same(kind, page.input_value(f"#field-{number}"), row[name]):
                    actions += _fill(page, number, row[name], row["text"])
            assert panel
            page.keyboard.press("Control+Enter")
            while page.wait_for_function(_SETTLED, arg=panel) and panel.is_visible():
                question = page.locator(".reading button, #message button").first
                (question if question.count() else page.get_by_text("Skip")).click()
                actions += 1
                if page.locator("#message.bad").count():
                    page.keyboard.press("Control+Enter")
                    actions += 1
                page.wait_for_timeout(300)
            counts.append(actions)
    later = counts[10:]
    return {"receipts": len(later), "mean": round(fmean(later), 1), "counts": counts}


def _is_same(kind: str, shown: str, right: str) -> bool:
    if kind == "text" or not shown:
        return comparable("text", shown) == comparable("text", right)
    readings = (next(iter(span.readings.values())) for span in spans_in(right, kind))
    return any(comparable(kind, each) == comparable(kind, shown) for each in readings)
