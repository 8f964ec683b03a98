"""The report of real runs, in Chromium."""

import json
import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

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
VAGUE = [HOSTILE, "Hello there", "Hello there", "A question about Tuesday", "I don't know"]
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
        wanted = ["305", *(str(statuses.count(each)) for each in ("given", "likely", "review"))]
        expect(page.locator(".headlines b")).to_have_text(wanted)
        said = ("Nothing is promised", "likely rows are right", "rows for review", "Count to quote")
        for words in (*said, "bureau label out.csv"):
            expect(page.locator("#section-1").get_by_text(words).first).to_be_in_viewport()
        expect(page.locator("svg")).to_contain_text("Share of the unlabelled rows")
        expect(page.locator("tr", has_text="billing for delivery")).to_contain_text("6")
        links = counts_by_link(page)
        assert all(n and (not text.isdigit() or int(text) == n) for _, text, n in links)
        page.goto(f"{report.as_uri()}#status=likely")
        page.select_option("[name=label]", ODD_LABEL)
        page.select_option("[name=tier]", "learned")
        assert {*page.locator("#list b").all_inner_texts()} == {ODD_LABEL}
        assert not page.locator("#bold, img").count()


def test_a_row_has_one_confidence_a_reason_and_the_most_similar_labelled_rows(browser, job):
    rows = load(job[0].path / "out.csv")
    with opened(browser, job[1], "#status=likely&q=parcel") as page:
        page.click("#list button")
        expect(page.locator("#story")).to_contain_text("no promise covers it")
        assert page.locator("#story").inner_text().count("%") == 1
        similar = page.locator("#story .rows li").all_inner_texts()
        for label, number, text in (re.match(r"(.+) row (\d+): (.+)", x).groups() for x in similar):
            row = rows[int(number) - 1]
            assert (row["status"], row["answer"], row["text"]) == ("given", label, text)
        assert len(similar) == 3 and all("parcel" in each for each in similar)
        page.goto(f"{job[1].as_uri()}#correct=no")
        expect(page.locator("#list .tag").nth(1)).to_have_text("Bureau predicted otherwise")
    assert "The most similar labelled rows" in job[0].run("explain", "v3", "out.csv")


def test_the_report_is_read_only_and_finds_a_phrase_in_any_quotation_marks(browser, job):
    with opened(browser, job[1], "#status=review") as page:
        for query, count in (
            ("don\u2019t", 1),
            ("\u201cabout tuesday\u201d", 1),
            ('"tuesday about"', 0),
        ):
            page.fill("#search", query)
            expect(page.locator("#list li")).to_have_count(count)
        page.fill("#search", "hello")
        page.keyboard.type("\n1aes")
        expect(page.locator("#story .source")).to_have_text("Hello there")
        assert page.locator("input").count() == 1 and not page.evaluate("localStorage.length")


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
