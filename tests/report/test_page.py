"""The report of real runs, in Chromium."""

import json
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from bureau.files.shipped import ROOT
from bureau.report.page import packing
from bureau.report.page.assembly import render
from bureau.report.stored import Stored
from bureau.report.story import Row
from folders import Folder
from samples import MARKUP, PROBLEM, TRIAGE, write_tasks
from tickets import Desk, labelled, load, save, tickets

pytestmark = pytest.mark.slow

HOSTILE = f"{MARKUP} <!-- {{{{ 7*7 }}}} $x^$ 😀 ação"
ODD_LABEL = '<b id="bold">out"age'
VAGUE = [HOSTILE, "Hello there", "Hello there", "A question about Tuesday", "Nothing much"]
CLASSIFY = ("classify", "in <b>.csv", "--gold", "label", "--model", "none", "-o", "out.csv")


@contextmanager
def opened(browser, path, address="", width=1280):
    """No page may fetch anything, fail or open a dialog."""
    with browser.new_context(viewport={"width": width, "height": 800}, offline=True) as context:
        page, troubles = context.new_page(), []
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: troubles.append(message.text))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or troubles.append(r.url))
        page.goto(path.as_uri() + address)
        yield page
        assert not troubles


def counts_by_link(page):
    """For each link to rows: its text, and how many rows following it shows."""
    return page.evaluate(
        """() => [...document.querySelectorAll("section a")].map((link) => {
            location.hash = link.getAttribute("href") ?? link.getAttribute("xlink:href");
            dispatchEvent(new HashChangeEvent("hashchange"));
            const count = document.getElementById("count").textContent.split(" ").at(-2);
            const column = link.closest("table")?.rows[0].cells[link.closest("td").cellIndex];
            return [column?.textContent ?? "", link.textContent.trim(), Number(count)];
        })"""
    )


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("job"))
    rows = labelled(tickets(300), 200)
    rows = [row | {"label": row["label"].replace("outage", ODD_LABEL)} for row in rows]
    for row in [row for row in rows if row["label"] == "billing"][:6]:
        row["label"] = "delivery"
    rows += [{"id": f"v{n}", "text": text, "label": ""} for n, text in enumerate(VAGUE)]
    save(desk.path / CLASSIFY[1], rows)
    desk.run(*CLASSIFY)
    return desk, desk.path / "out.csv.bureau/results/report.html"


def test_a_study_leads_with_its_tables_beside_the_published_ones(browser, studied):
    table = studied.table("table3").set_index("policy")
    with opened(browser, studied.results / "report.html") as page:
        cells = page.locator("tr", has_text="P5b").first.locator("td").all_inner_texts()
        assert cells[:3] == ["P5b", f"{table.correct['P5b']}/4", "29/30"]
        expect(page.locator("svg").first).to_contain_text("Published")
        page.locator("svg a").first.click()
        expect(page.locator("#list li")).to_have_count(int(table.correct["P1"]))
        links = counts_by_link(page)
    counted = [each for each in links if each[0].lower().endswith(("correct", "accepted", "ours"))]
    assert len(counted) > 50 and all(int(text.split("/")[0]) == n for _, text, n in counted)


def test_a_row_has_its_whole_story_as_text(browser, studied):
    replies = studied.records("replies")
    with opened(browser, studied.results / "report.html", "#policy=P3&q=onerror") as page:
        page.click("#list button")
        story = page.locator("#story")
        expect(story.locator(".source")).to_contain_text(MARKUP)
        expect(story).to_contain_text("Raw probabilities")
        prompts = story.locator("details pre").all_text_contents()
        assert prompts and {*prompts} <= {r["prompt"] for r in replies if r["id"] == "=t2"}
        assert not page.locator("img").count()
        page.fill("#search", "PRESTADO servico")
        page.select_option("[name=policy]", "best")
        page.click("#list button")
        expect(story.locator("mark")).to_have_text(["12.345.678/0001-95", "1.200,50"])


def test_a_job_leads_with_its_outcome_and_each_count_leads_to_its_rows(browser, job):
    desk, report = job
    statuses = [row["status"] for row in load(desk.path / "out.csv")]
    with opened(browser, report) as page:
        expect(page.locator("h1")).to_have_text("Classify: in <b>.csv")
        wanted = [
            str(statuses.count(status)) for status in ("accepted", "likely", "review", "given")
        ]
        expect(page.locator(".headlines b")).to_have_text(wanted)
        expect(page.locator(".verdict")).to_contain_text("Nothing is promised")
        expect(page.locator("svg")).to_contain_text("Accuracy of those rows")
        expect(page.locator("tr", has_text="delivery → billing")).to_contain_text("6")
        links = counts_by_link(page)
        assert all(n and (not text.isdigit() or int(text) == n) for _, text, n in links)
        page.goto(f"{report.as_uri()}#status=likely")
        page.select_option("[name=label]", ODD_LABEL)
        page.select_option("[name=tier]", "learned")
        assert {*page.locator("#list b").all_inner_texts()} == {ODD_LABEL}
        assert not page.locator("#bold, img").count()


def test_corrections_by_keyboard_are_labels_in_the_next_run(browser, job, tmp_path):
    desk = Desk(shutil.copytree(job[0].path, tmp_path / "copy"))
    before = [row for row in load(desk.path / "out.csv") if row["id"].startswith("v")]
    assert {row["status"] for row in before} == {"review"}
    with opened(browser, job[1], "#status=review&q=v") as page:
        page.fill("#search", "v0")
        page.keyboard.press("Enter")
        page.keyboard.press("3")
        expect(page.locator("#story .source")).to_have_text(HOSTILE)
        page.keyboard.press("/")
        page.fill("#search", "hello")
        for key in ("Enter", "a", "k", "u", "e"):
            page.keyboard.press(key)
        expect(page.locator("#correcting input")).to_be_focused()
        page.keyboard.type("BILL\n")
        expect(page.locator("#list .tag")).to_have_text(["corrected"] * 2)
        with page.expect_download() as download:
            page.keyboard.press("s")
        download.value.save_as(desk.path / "mended.jsonl")
        page.reload()
        expect(page.locator("#saved")).to_have_text("2 corrected")
    summary = desk.run(*CLASSIFY, "--corrections", "mended.jsonl", "--target", "0.8")
    after = [(r["status"], r["answer"]) for r in load(desk.path / "out.csv") if r["id"][0] == "v"]
    assert after[:3] == [("given", "delivery"), ("given", "billing"), ("given", "billing")]
    assert "3 by your corrections" in summary and "Promised" in summary
    report = desk.path / "out.csv.bureau/results/report.html"
    with opened(browser, report, "#role=corrected") as page:
        expect(page.locator("svg")).to_contain_text("Target, 80%")
        page.keyboard.type("j2")
        with page.expect_download() as download:
            page.keyboard.press("s")
        saved = [
            json.loads(line)["label"] for line in download.value.path().read_text().splitlines()
        ]
        download.value.save_as(desk.path / "later.jsonl")
    assert saved == ["billing", "billing"]
    # The second file says which label it changes, so it does not conflict with the first.
    assert "conflict" not in desk.run(*CLASSIFY, "--corrections", "later.jsonl")
    assert {r["answer"] for r in load(desk.path / "out.csv") if r["id"] in ("v0", "v1")} == {
        "billing"
    }


def labels_saved(page):
    with page.expect_download() as download:
        page.click("#save")
    expect(page.locator("#saved")).to_contain_text(download.value.suggested_filename)
    return [json.loads(line)["label"] for line in download.value.path().read_text().splitlines()]


def test_no_slip_of_the_hand_labels_a_row_or_loses_a_label(browser, job):
    with opened(browser, job[1], "#status=review&q=v") as page:
        count = page.locator("#saved")
        page.click("#list button")
        page.get_by_role("button", name="billing").last.dblclick(delay=100)
        expect(count).to_have_text("1 corrected")
        page.keyboard.press("u")
        expect(count).to_have_text("0 corrected")
        page.locator("#filters select").first.press("1")
        page.click("#list button")
        expect(count).to_have_text("0 corrected")
        # Whatever the model said, Keep leaves each of two corrections as it is.
        for digit, label in (("2", "billing"), ("3", "delivery")):
            page.click("#list button")
            page.keyboard.type(f"{digit}ka")
            expect(page.locator("#list li").nth(1).locator("[aria-current]")).to_have_count(1)
            assert labels_saved(page) == [label]


def test_corrections_outlive_a_second_tab_and_a_rerun(browser, job, tmp_path):
    desk = Desk(shutil.copytree(job[0].path, tmp_path / "copy"))
    desk.run(*CLASSIFY)
    report = desk.path / "out.csv.bureau/results/report.html"

    def correct(page, name, digit):
        page.fill("#search", name)
        page.keyboard.press("Enter")
        page.keyboard.press(digit)
        expect(page.locator("#list .tag").first).to_have_text("corrected")

    with opened(browser, report) as page:
        (other := page.context.new_page()).goto(report.as_uri())
        correct(page, "v0", "2")
        correct(other, "v3", "3")
        with other.expect_download() as download:
            other.click("#save")
        download.value.save_as(desk.path / "mended.jsonl")
        correct(page, "v4", "3")
        rerun = ("run", "out.csv.bureau/job.yaml", "--corrections", "mended.jsonl")
        desk.run(*rerun, "--limit", 303, "--target", 0.8)
        (page := page.context.new_page()).goto(report.as_uri())
        expect(page.locator("#saved")).to_have_text("1 corrected")
        assert sorted(labels_saved(page)) == ["billing", "delivery", "delivery"]
        expect(page.locator("#saved")).to_contain_text("--gold label --target 0.8 --corrections")


def test_fields_are_corrected_in_a_form(browser, tmp_path):
    desk, source = Desk(tmp_path), ROOT / "data/examples/receipts.jsonl"
    extract = ("extract", source, "--field", "total:money", "--field", "date:date")
    extract += ("-o", "out.jsonl", "--config", "tiny", "--target", "0.9", "--locale", "pt-BR")
    desk.run(*extract)
    with opened(browser, tmp_path / "out.jsonl.bureau/results/report.html") as page:
        expect(page.locator("figcaption")).to_contain_text("cannot be plotted without labels")
        page.keyboard.type("je")
        expect(page.locator("#correcting input").first).to_be_focused()
        total, day = page.locator("#correcting input").all()
        for amount, date in [("1.250", "2026-02-01"), ("1", "01/02/26"), ("1", "2026-02-30")]:
            total.fill(amount)
            day.fill(date)
            page.keyboard.press("Enter")
            expect(page.locator("#correcting input:invalid")).to_have_count(1)
            expect(page.locator("#saved")).to_have_text("0 corrected")
        total.fill("15,90")
        day.fill("2026-02-01")
        page.get_by_role("button", name="Keep").click()
        expect(page.locator("#saved")).to_have_text("1 corrected")
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / "mended.jsonl")
    desk.run(*extract, "--corrections", "mended.jsonl")
    first = load(tmp_path / "out.jsonl")[0]
    assert (first["status"], first["total"], first["date"]) == ("given", 15.9, "2026-02-01")


def test_a_phone_needs_no_sideways_scroll_and_shows_a_story_whole(browser, job, studied):
    for report in (job[1], studied.results / "report.html"):
        with opened(browser, report, width=360) as page:
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            page.click("#list button")
            expect(page.locator("#story .source")).to_be_visible()
            assert page.locator("#panel").bounding_box()["width"] == 360
            page.click("#close")
            expect(page.locator("#panel")).to_be_hidden()


def test_a_large_job_says_what_it_leaves_out(browser, job, tmp_path, monkeypatch):
    for name, limit in {"ROWS": 250, "TEXT_CHARACTERS": 5000, "STORY_BYTES": 1}.items():
        monkeypatch.setattr(packing, f"MOST_{name}", limit)
    (tmp_path / "cut.html").write_text(render(Stored(job[1].parent)), encoding="utf-8")
    with opened(browser, tmp_path / "cut.html", "#status=likely") as page:
        said = ["250 of 305 rows", "first 20 characters", "250 rows have no story"]
        expect(page.locator(".omission")).to_contain_text(said)
        page.click("#list button")
        expect(page.locator("#story")).to_contain_text("bureau explain")


def test_long_stories_are_kept_within_the_limit(monkeypatch):
    monkeypatch.setattr(packing, "MOST_STORY_BYTES", 2000)
    texts = [row["text"] * 2 + str(hash((n, 1))) for n, row in enumerate(tickets(150))]
    rows = [Row(("1",), "", "", None, {"status": "review"}, lambda t=t: [t]) for t in texts]
    packed = packing.pack(rows)
    assert 0 < sum(map(len, packed.bundles)) <= 2000 and -1 in packed.columns["story"]


def test_the_report_builds_no_table_and_follows_those_that_are_built(browser, again, tmp_path):
    empty = Folder(tmp_path / "empty", ["report.html"])
    empty.run()
    assert "No table has been built" in (empty.results / "report.html").read_text()
    again.targets = ["report.html"]
    table = (again.results / "table3.csv").stat().st_mtime_ns
    again.write(TRIAGE).run("policies=[P1]")
    assert (again.results / "table3.csv").stat().st_mtime_ns == table
    again.targets = ["compare"]
    again.run("compare={prompts: [triage_letter]}")
    again.targets = ["report.html"]
    again.run()
    with opened(browser, again.results / "report.html") as page:
        expect(page.locator(".verdict")).to_contain_text("table3.csv is older than its tasks")
        expect(page.locator("h2")).to_have_text(["The cascade", "Comparison", "Rows"])
        expect(page.locator("#count")).to_have_text("1 row")


def test_all_builds_every_study_and_each_figure_has_rows(browser, disk):
    folder = Folder(disk / "all", ["all"]).write(TRIAGE)
    off = ("foreign_ids", "cross_review", "format_control", "chief", "revision", "executors")
    settings = {
        "policies": ["P1", "P2"],
        "sections": {"tasks": 1, "methods": ["blocks"], "elements": dict.fromkeys(off, False)},
        "sweep": {"sizes": [6]},
        "mbpp": {"tasks": 1, "policies": ["one_try", "best_of_n"], "budget": 50},
        "table2": {"layers": 3, "width": 256, "steps": 2, "delays_ms": [0, 5], "in_flight": 2},
    }
    settings["sections"]["fit_tasks"] = 6
    settings["mbpp"]["source"] = str(write_tasks(disk / "mbpp.jsonl", PROBLEM))
    folder.run(*(f"{key}={json.dumps(value)}" for key, value in settings.items()))
    with opened(browser, folder.results / "report.html") as page:
        assert len(page.locator("h2").all()) == 7 and page.locator("figure img").count() == 4
        links = counts_by_link(page)
    named = [each for each in links if each[0].lower() in ("model", "method", "measure", "first")]
    assert len(named) > 40 and all(count for *_, count in named)
    assert all(int(text[0]) == n for column, text, n in links if column == "Solved")
    assert "all agree" in Desk(folder.path).run("verify", folder.results)
