"""An extraction in the app, from the first receipt to the output, in each browser."""

import pytest
from playwright.sync_api import expect

from labeller import BROWSERS, PATIENCE_MS, job_in, labelling
from papers import german, write_pdf
from tickets import Desk, load

pytestmark = pytest.mark.slow

TEXT = "🧾 Shop {}\nHigh Street\n18 APR 2018\nDue 05/03/18\nTea RM9.90\nTip 7.00\nTotal 7,838.80"
FIELDS = ("--field", "shop:text", "--field", "date:date", "--field", "total:money")


@pytest.mark.parametrize("browser", BROWSERS, indirect=True)
def test_fields_are_filled_by_pointing_pasting_and_typing(browser, tmp_path):
    rows = [{"text": TEXT.format(each)} for each in "ABCDEFG"]
    with labelling(job_in(tmp_path, rows, "extract", *FIELDS, "--target", 0.9), browser) as user:
        page, wanted = user.page, {}
        shop, day, total = (page.locator(f"#field-{n}") for n in range(3))

        def saved(*values):
            wanted[user.decide("Control+Enter")] = values

        text = user.row()
        user.press("Control+Enter")
        user.sees("Every field is empty")
        page.keyboard.type("aaaaaa")
        user.press("Escape")
        expect(shop).to_have_value("aaaaaa")
        user.press("Enter")
        expect(day).to_be_focused()
        page.click("#text", position={"x": 80, "y": 10})  # No line is a date.
        shop.click()
        page.click("#text", position={"x": 80, "y": 10})
        page.get_by_text("18 APR 2018").click()
        page.get_by_text("7,838.80").click()
        assert not user.events()
        saved(text.split("\n")[0], "2018-04-18", "7838.80")

        user.row()
        assert shop.evaluate("(input) => input.list.options[0].value") == text.split("\n")[0]
        page.get_by_text("7.00", exact=True).click()
        user.press("Control+z")
        day.fill("05/03/18")
        total.fill("RM9.90")
        user.press("Control+Enter")
        user.sees("Which is meant?")
        page.get_by_role("button", name="5 March 2018").click()
        saved("", "2018-03-05", "9.90")

        user.row()
        corner = page.locator("#text").bounding_box()
        page.mouse.move(corner["x"] + 1, corner["y"] + 38)
        page.mouse.down()
        page.mouse.move(corner["x"] + 41, corner["y"] + 38, steps=3)
        page.mouse.up()
        expect(shop).to_have_value("High")
        day.fill("18 April 2081")
        total.fill("7.00")
        user.press("Control+Enter")
        user.sees("2081-04-18 is not in the text")
        with user.deciding() as [text]:
            page.get_by_role("button", name="Save it anyway").click()
        wanted[text] = "High", "2081-04-18", "7.00"

        with user.deciding() as [text]:
            page.get_by_role("button", name="None of the fields is there").click()
        wanted[text] = "", "", ""

        for _ in range(3):
            user.row()
            for field, value in (shop, ""), (day, "18 APR 2018"), (total, "7,838.80"):
                field.fill(value)
            saved("", "2018-04-18", "7838.80")
        page.wait_for_selector("#written", timeout=PATIENCE_MS)
        user.sees("You can stop.", "main")
        output = user.output()
    assert {k: (x["shop"], x["date"], x["total"]) for k, x in output.items()} == wanted


@pytest.mark.parametrize("browser", BROWSERS[:1], indirect=True)
def test_an_invoices_page_is_shown_and_its_table_is_corrected(browser, tmp_path):
    desk = Desk(tmp_path)
    write_pdf(tmp_path / "bill.pdf", german())
    desk.run("extract", "bill.pdf", "--schema", "invoice", "--model", "none", "-o", "out.jsonl")
    [before] = load(tmp_path / "out.jsonl")
    with labelling(desk, browser, command=("label", "out.jsonl")) as user:
        page = user.page
        user.open("brenner")
        expect(page.get_by_alt_text("Page 1 of the document")).to_be_in_viewport()
        page.get_by_role("button", name="Show the text").click()
        page.get_by_label("Empty row 1").click()
        page.get_by_role("button", name="Add a row").click()
        page.keyboard.type("Holzwerk\n\n\n")
        page.locator("#text").get_by_text("162,36").click()
        user.decide("Control+Enter")
        user.go("Finish")
        page.wait_for_selector("#written", timeout=PATIENCE_MS)
    [after] = load(tmp_path / "out.jsonl")
    added = {"description": "Holzwerk", "quantity": None, "unit_price": None, "amount": 162.36}
    assert after["items"] == [*before["items"][1:], added] and len(before["items"]) > 1
    assert (after["status"], after["total"]) == ("given", before["total"])
