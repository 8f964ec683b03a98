"""Jobs that are labelled to their end in Chromium, through failures and a killed server."""

import signal

import pytest
from playwright.sync_api import expect

from bureau.cli.main import main
from bureau.files.records import read_record
from labeller import PATIENCE_MS, PHONE, job_in, labelling
from tickets import TOPICS, load, save, tickets

pytestmark = pytest.mark.slow

ROWS = tickets(150)
TRUTH = {row["text"]: row["label"] for row in ROWS}
TEXTS = [{"id": row["id"], "text": row["text"]} for row in ROWS]


def test_a_screening_survives_a_kill_and_ends_in_plain_words(tmp_path, browser):
    def relevance(text):
        return "Relevant" if "refund" in text else "Not relevant"

    known = [{"text": x["text"], "label": "refund" in x["text"]} for x in tickets(100, seed=1)]
    examples = save(tmp_path / "examples.csv", known)
    desk = job_in(
        tmp_path,
        TEXTS[:70],
        "filter",
        "--where",
        "asks for a refund",
        "--examples",
        examples,
        "--recall",
        "Yes=0.7",
    )
    with labelling(desk, browser, viewport=PHONE) as user:
        user.row()
        user.sees("asks for a refund", "#answer")
        with user.deciding() as [first]:
            user.page.get_by_role("button", name=relevance(first)).first.click()
        assert main(["label", str(tmp_path / "out.csv"), "--export", str(tmp_path / "b.csv")]) == 1
        second = user.row()
        user.server.kill()
        user.server.wait()
        user.press("1")
        user.sees("Not saved: Bureau has stopped")
        assert user.row() == second
        assert [(x["text"], x["label"] == "yes") for x in user.events()] == [
            (first, "refund" in first)
        ]
    with labelling(desk, browser) as user:
        user.sees("1 labelled")
        user.page.evaluate("window.isFirstPage = true")
        user.label_to_the_end(relevance)
        assert user.page.evaluate("window.isFirstPage")
        found = sum(each["label"] == "yes" for each in user.events())
        user.sees(f"You found {found} rows that are relevant", "main")
        user.sees("at least 70% of them.", "main")
        user.sees(str(tmp_path / "out.csv"), "main")
        user.server.send_signal(signal.SIGINT)
        assert "Promised" in user.server.communicate()[0] and not user.server.returncode
    assert all(
        (x["answer"] == "yes") == ("refund" in x["text"]) for x in load(tmp_path / "out.csv")
    )


def test_many_labels_are_audited_blind_and_the_files_follow_a_later_correction(tmp_path, browser):
    names = ",".join([*TOPICS, *(f"team {n}" for n in range(9))])
    desk = job_in(tmp_path, TEXTS, "classify", "--labels", names, "--target", 0.8)
    desk.run("label", "out.csv", "--export", "batch.csv", "-n", 60)
    batch = [row | {"label": TRUTH[row["text"]]} for row in load(tmp_path / "batch.csv")]
    desk.run("label", "out.csv", "--import", save(tmp_path / "batch.csv", batch))
    with labelling(desk, browser) as user:
        page = user.page
        while (text := user.row()) and not page.get_by_text("drawn at random to test").count():
            user.decide(*user.key_of(TRUTH[text]))
        expect(page.locator("#choices button")).to_have_count(12)
        user.go("In bulk")
        user.sees("Not during an audit", "main")
        user.go("All rows")
        page.get_by_label("Status").select_option("review")
        expect(page.locator(".list b")).to_have_count(0)
        user.go("Label")
        assert user.label_to_the_end(TRUTH.get) == {"audit"}
        user.sees("at least 80% of the", "main")
        promise = tmp_path / "out.csv.bureau/results/promise.json"
        accepted = read_record(promise)["accepted"]
        row = next(x for x in user.output().values() if x["status"] == "accepted")
        user.open(row["id"])
        page.keyboard.type("team 3")
        user.decide("Enter")
        expect(page.locator("#saved")).to_have_text("All saved", timeout=PATIENCE_MS)
    assert [x["answer"] for x in load(tmp_path / "out.csv") if x["id"] == row["id"]] == ["team 3"]
    assert read_record(promise)["accepted"] < accepted


def test_several_labels_are_ticked_and_a_failed_job_is_tried_again(tmp_path, browser):
    desk = job_in(
        tmp_path, TEXTS[:2], "classify", "--multi", "--labels", "pin,card,fee,loan", "--target", 0.9
    )
    with labelling(desk, browser) as user:
        page = user.page

        def untick():
            user.row()
            while (ticked := page.locator("[aria-pressed=true]")).count():
                ticked.first.click()
            page.focus("#text")

        untick()
        page.keyboard.type("12fe\n")
        first = user.decide("Enter")
        untick()
        page.keyboard.type("pin, card\n")
        (tmp_path / "in.csv").rename(tmp_path / "away.csv")
        second = user.decide("Enter")
        expect(page.locator("#fault")).to_contain_text("in.csv", timeout=PATIENCE_MS)
        user.sees("Your labels are saved, but the job failed")
        user.go("Labels")
        page.get_by_label("Edit loan").click()
        page.get_by_label("Name", exact=True).fill("credit")
        user.press("Enter")
        user.sees("Renamed")
        user.open(f'"{first}"')
        user.press("Enter")
        user.sees("Not saved: the job must first run")
        (tmp_path / "away.csv").rename(tmp_path / "in.csv")
        page.reload()
        output = user.output()
    assert [{*output[x]["answer"].split("; ")} for x in (first, second)] == [
        {"pin", "card", "fee"},
        {"pin", "card"},
    ]
