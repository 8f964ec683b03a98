"""`bureau label` on the real embedder, in a spreadsheet and in Chromium."""

import json
import signal
from contextlib import contextmanager

import openpyxl
import pytest
import requests
from playwright.sync_api import expect

from bureau.cli.labelling.session import Session
from bureau.cli.main import main
from bureau.files.records import read_record
from bureau.files.sheets.formats import read_sheet
from bureau.jobs.labels.importers.batches import import_batch
from bureau.jobs.labels.ledger import read_events
from samples import MARKUP
from tickets import TOPICS, Desk, load, save, tickets

pytestmark = pytest.mark.slow

ROWS = tickets(200)
TRUTH = {row["text"]: row["label"] for row in ROWS}
LABELS = ("--labels", ",".join(TOPICS))


def started(path, *words, rows=ROWS):
    desk = Desk(path)
    save(path / "in.csv", [{"id": row["id"], "text": row["text"]} for row in rows])
    said = desk.run(words[0], "in.csv", *words[1:], "--model", "none", "-o", "out.csv")
    assert "0 accepted" in said
    return desk, path / "out.csv.bureau"


def test_rounds_in_a_workbook_end_in_a_promise(tmp_path, capsys):
    desk, work = started(tmp_path, "classify", *LABELS, "--target", 0.85)
    path, purposes = tmp_path / "batch.xlsx", []
    export = ["label", str(tmp_path / "out.csv"), "--export", str(path)]
    while not main(export) and (page := (book := openpyxl.load_workbook(path)).active).max_row > 1:
        purposes.append("audit" in capsys.readouterr().out)
        assert [cell.value for cell in page[1]] == [
            "id",
            "text",
            "label",
            "bureau_id",
            "bureau_batch",
        ]
        [dropdown] = page.data_validations.dataValidation
        assert "C2" in dropdown.sqref and page["B2"].alignment.wrap_text
        for row in page.iter_rows(min_row=2):
            row[2].value = TRUTH[row[1].value].upper()
        book.save(path)
        assert main(export) == 1 and "may hold your labels" in capsys.readouterr().err
        said = desk.run("label", "out.csv", "--import", path)
    assert not purposes[0] and purposes[-1] and "at least 85% of the accepted rows" in said
    answered, promise = load(tmp_path / "out.csv"), read_record(work / "results/promise.json")
    assert [row["answer"] for row in answered] == list(TRUTH.values())
    assert promise["promised"] and 80 < promise["accepted"] == 200 - promise["given"]
    for count in load(work / "results/counts.csv"):
        true = list(TRUTH.values()).count(count["label"])
        assert int(count["ci_low"]) <= int(count["estimate"]) == true <= int(count["ci_high"])
    assert "corrected for errors" in (work / "results/report.html").read_text()
    assert "held-out rows" in (work / "results/report.html").read_text()
    before = (work / "ledger.jsonl").read_bytes()
    assert "all agree" in desk.run("verify", "out.csv")
    assert (work / "ledger.jsonl").read_bytes() == before


def test_two_people_label_a_job_whose_labels_change(tmp_path):
    desk, work = started(tmp_path, "classify", *LABELS, "--target", 0.99)
    first, second, third = TOPICS

    def said(*words):
        return desk.run("label", "out.csv", *words)

    def export(name, *flags):
        said("--export", f"{name}.csv", *flags)
        return load(tmp_path / f"{name}.csv")

    ana = export("ana", "--annotator", "Ana", "-n", 60, "--overall", 0.9)
    rui = export("rui", "--annotator", "Rui", "-n", 40, "--overlap", "25%")
    assert len({x["id"] for x in ana} & {x["id"] for x in rui}) == 10
    ana, rui = ([row | {"label": TRUTH[row["text"]]} for row in each] for each in (ana, rui))
    slip = next(x for x in ana if x["label"] == second and x["id"] not in {y["id"] for y in rui})
    slip["label"] = third
    assert "1 rows; `bureau label out.csv --recheck`" in said(
        "--import", save(tmp_path / "ana.csv", ana)
    )
    assert main(["label", str(work), "--rename", f"{first}=money", "--rename", "x=y"]) == 1
    assert "Renamed" in said("--rename", f"{first}=money")
    assert "10 of 10 shared rows" in said("--import", save(tmp_path / "rui.csv", rui))
    [row] = export("again", "--recheck")
    assert (row["id"], row["label"]) == (slip["id"], third)
    said("--import", save(tmp_path / "again.csv", [row | {"label": second}]))
    answered = load(tmp_path / "out.csv")
    assert [row["status"] for row in answered].count("given") == 90
    assert [row["answer"] for row in answered] == [
        x.replace(first, "money") for x in TRUTH.values()
    ]
    job = (work / "job.yaml").read_text()
    assert "money" in job and "overall: 0.9" in job and "target" not in job
    desk.run("classify", "in.csv", *LABELS, "--overall", 0.9, "--model", "none", "-o", "out.csv")
    assert load(tmp_path / "out.csv") == answered and "all agree" in desk.run("verify", "out.csv")


@pytest.mark.parametrize("command", ["classify", "extract"])
def test_a_refit_in_the_process_predicts_what_the_workflow_then_writes(tmp_path, command):
    rows = [{"id": x["id"], "text": f"{x['text']} Total {n}.25"} for n, x in enumerate(ROWS[:90])]
    flags = LABELS if command == "classify" else ("--field", "total:money")
    desk, work = started(tmp_path, command, *flags, "--target", 0.99, rows=rows)
    column, path = "label" if command == "classify" else "total", tmp_path / "batch.csv"

    def fill():
        texts = [(row, row["text"].split(" Total ")) for row in load(path)]
        save(path, [row | {column: TRUTH[a] if column == "label" else b} for row, (a, b) in texts])

    desk.run("label", "out.csv", "--export", path, "-n", 35)
    fill()
    said = desk.run("label", "out.csv", "--import", path, "--export", path, "-n", 20)
    assert said.index("Wrote 20 rows") < said.index("35 given")
    fill()
    session = Session(work, {})
    import_batch(session.results, session.store, session.sheet, read_sheet(path, "bureau_id"))
    stale = session.results
    assert session.refit() and session.results.predictions != stale.predictions
    quick = session.results
    session.refresh()
    assert (quick.predictions, quick.left_out) == (
        session.results.predictions,
        session.results.left_out,
    )


@contextmanager
def labelling(desk, browser, *flags):
    with desk.start("label", "out.csv", *flags) as server, browser.new_context() as context:
        try:
            page, troubles = context.new_page(), []
            page.on("pageerror", lambda error: troubles.append(error))
            page.goto(server.stdout.readline().split()[-1])
            yield server, page
            assert not troubles
        finally:
            server.kill()


def press(page, key):
    """Gives the text that was on show, once the key's label is stored and the page has moved on."""
    text = page.locator("#story .source").inner_text()
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.keyboard.press(key(text) if callable(key) else key)
    expect(page.locator("#story .source", has_text=text)).to_have_count(0)
    return text


def test_a_filter_is_labelled_in_the_browser_through_a_kill_to_its_recall(tmp_path, browser):
    def digit(text):
        return "1" if TRUTH[text] == "billing" else "2"

    desk, work = started(tmp_path, "filter", "--where", "is about money")
    with labelling(desk, browser, "--recall", "Yes=0.8") as (server, page):
        expect(page.locator("#story")).to_contain_text("Condition: is about money")
        texts = [press(page, digit) for _ in range(3)]
        press(page, "u")
        page.reload()
        expect(page.locator(".headlines b").first).to_have_text("2")
        assert press(page, digit) == texts[2]
        assert main(["label", str(work), "--export", str(tmp_path / "batch.csv")]) == 1
        server.kill()
        server.wait()
        page.keyboard.press("1")
        expect(page.locator("#saved")).to_contain_text("Not saved")
    events = [each for each in read_events(work / "ledger.jsonl") if "id" in each]
    assert [each.get("text") for each in events] == [*texts, None, texts[2]]
    with labelling(desk, browser) as (server, page):
        was_audited, done = False, page.locator(".verdict.good")
        while True:
            expect(page.locator("#story .source").or_(done)).to_be_visible(timeout=300_000)
            if done.count():
                break
            said = page.locator("#section-1").inner_text()
            if "a start" in said and int(page.locator(".headlines b").first.inner_text()) > 50:
                # No person labels so fast that the first fit is not ready by now.
                page.wait_for_timeout(1000)
                page.reload()
                continue
            if "audit" in said:
                was_audited = True
                assert (
                    not page.locator("meter").count() + page.get_by_text("Keep", exact=True).count()
                )
                data = json.loads(page.locator("#data").text_content())
                assert not any(data["confidence"]) and data["review"]["open"]["0"][1] is None
            press(page, digit)
        assert was_audited
        expect(done).to_contain_text("at most 20% of the rows that truly have 'yes'")
        page.select_option("[name=status]", "accepted")
        page.click("#list button")
        changed = press(page, "x")
        server.send_signal(signal.SIGINT)
        assert "Promised" in server.communicate()[0] and not server.returncode
    answered = load(tmp_path / "out.csv")
    assert [row["text"] for row in answered if row["status"] == "review"] == [changed]
    assert all((row["answer"] == "yes") == (TRUTH[row["text"]] == "billing") for row in answered)


def test_a_label_is_added_and_only_the_page_itself_is_served(tmp_path, browser):
    desk, work = started(
        tmp_path, "classify", *LABELS, rows=[*ROWS[:5], {"id": "", "text": MARKUP}]
    )
    with labelling(desk, browser) as (_, page):
        expect(page.locator("#list li")).to_have_count(6)
        page.keyboard.press("e")
        expect(page.locator("#correcting input")).to_be_focused()
        page.keyboard.type("+bill")
        press(page, "Enter")
        press(page, "4")
        assert not page.locator("img").count()
        address = page.url.partition("#")[0]
        origin = address.rsplit("/", 2)[0]
        change = {"event": "skip", "id": read_events(work / "ledger.jsonl")[-1]["id"]}
        with requests.Session() as client:
            client.trust_env = False
            refused = [
                client.get(f"{origin}/"),
                client.get(address, headers={"Host": "example.invalid"}),
                client.post(address, json=change),
                client.post(address, json=change, headers={"Origin": "http://example.invalid"}),
            ]
            assert [each.status_code for each in refused] == [403] * 4
            assert client.post(address, data="[", headers={"Origin": origin}).status_code == 400
    events = read_events(work / "ledger.jsonl")
    assert [each.get("label") for each in events if "id" in each] == ["bill", "bill"]


def test_the_last_runs_target_holds_though_that_run_had_nothing_to_do(tmp_path):
    desk, work = started(tmp_path, "classify", *LABELS, rows=ROWS[:40])
    desk.run("run", work / "job.yaml", "--target", 0.85)
    (work / "job.yaml").touch()
    assert "is up to date" in desk.run("run", work / "job.yaml", "--target", 0.85)
    assert Session(work, {}).results.job.target == 0.85
    assert "is older than" not in desk.run("verify", "out.csv")


def test_fields_are_labelled_in_a_spreadsheet(tmp_path):
    rows = [{"id": n, "text": f"Fee {n}.10, total {n + 50}.25"} for n in range(1, 46)]
    desk, _ = started(tmp_path, "extract", "--field", "total:money", rows=rows)
    desk.run("label", "out.csv", "--export", "batch.csv", "-n", 40)
    batch = [row | {"total": f"{int(row['id']) + 50},25"} for row in load(tmp_path / "batch.csv")]
    desk.run("label", "out.csv", "--import", save(tmp_path / "batch.csv", batch))
    assert "imported before" in desk.run("label", "out.csv", "--import", "batch.csv")
    answered = load(tmp_path / "out.csv")
    assert [row["total"] for row in answered] == [f"{n + 50}.25" for n in range(1, 46)]
    assert [row["status"] for row in answered].count("given") == 40


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["label", "none.csv"], "no job has written this"),
        (["label", "none.csv", "-n", "5"], "-n goes with --export"),
        (["label", "none.csv", "--overlap", "0.2"], "goes with --export and --annotator"),
        (["label", "none.csv", "--annotator", " "], "needs a name"),
        (["filter", "in.csv", "--where", "x", "--recall", "0.9", "--dry-run"], "as yes=0.95"),
        (["filter", "in.csv", "--where", "x", "--recall", "maybe=0.9", "--dry-run"], "yes or no"),
    ],
)
def test_a_fault_gets_one_message(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    assert main(words) == 1 and cause in capsys.readouterr().err
