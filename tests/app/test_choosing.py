"""Choosing labels in the app, in each browser. The tests of one browser share a job."""

import pytest
import requests
from playwright.sync_api import expect

from labeller import BROWSERS, DESKTOP, PHONE, Labeller, job_in, labelling
from samples import MARKUP
from tickets import TOPICS, labelled, tickets

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("browser", BROWSERS, indirect=True)]

NAMES = [*TOPICS, *["account", "fraud", "legal", "press", "sales", "staff"]]
VAGUE = [
    f"{MARKUP} 😀",
    "I don't know what to say",
    *(f"Note {n} on the weather" for n in range(30)),
]
ROWS = labelled(tickets(130), 60) + [
    {"id": f"v{n}", "text": x, "label": ""} for n, x in enumerate(VAGUE)
]


@pytest.fixture(scope="module")
def app(browser, tmp_path_factory):
    flags = ("--labels", ",".join(NAMES), "--label", "billing:money matters", "--gold", "label")
    with labelling(
        job_in(tmp_path_factory.mktemp("job"), ROWS, "classify", *flags), browser
    ) as app:
        yield app


@pytest.fixture
def user(app):
    app.page.set_viewport_size(DESKTOP)
    app.go("History")
    app.go("Label")
    return app


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_row_is_large_and_the_header_stays_in_view(user, size):
    page = user.page
    page.set_viewport_size(size)
    user.decide("1")
    user.row()
    for words in "If you stop now", "saved", "labelled":
        user.sees(words)
    expect(page.locator("#text")).to_be_in_viewport(ratio=1)
    assert page.evaluate("parseFloat(getComputedStyle(text).fontSize)") >= 20
    expect(page.locator("#choices")).to_contain_text("money matters")
    for view in "In bulk", "Labels", "History", "All rows":
        user.go(view)
        page.wait_for_selector(".sheet")
        assert page.evaluate("main.scrollWidth === main.clientWidth")
    page.get_by_role("button", name="Next").scroll_into_view_if_needed()
    user.sees("If you stop now")


def test_neither_typing_nor_a_double_press_labels_a_row_unseen(user):
    before, text = len(user.events()), user.row()
    user.page.keyboard.type("a sux 12 easy\n")
    user.sees("No label matches")
    user.press("Escape")
    assert user.row() == text and len(user.events()) == before
    # The page itself times the second press, so that a busy machine cannot delay it.
    user.page.evaluate(
        """() => new MutationObserver((_, observer) => {
            observer.disconnect();
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "2", bubbles: true }));
        }).observe(main.firstChild, { childList: true })"""
    )
    user.decide("2")
    user.row()
    assert [each["text"] for each in user.events()[before:]] == [text]


def test_an_undo_returns_to_the_row_and_the_queue_goes_on(user):
    first, skipped = user.decide("1"), user.decide("Alt+s")
    user.decide("Control+z")
    assert user.row() == skipped
    user.decide("Control+z")
    user.sees("Undone: billing")
    assert user.decide("2") == first and user.decide("Alt+s") == skipped
    assert user.row() not in (first, skipped)
    user.go("All rows")
    user.page.get_by_label("Status").select_option("skipped")
    expect(user.page.locator(".list")).to_contain_text(skipped)


def test_an_undo_of_a_correction_restores_the_earlier_label(user):
    row = next(each for each in ROWS if each["label"] == "outage")
    user.open(row["id"])
    expect(user.page.locator("#earlier")).to_contain_text("outage")
    assert not user.page.get_by_role("button", name="Skip").count()
    user.decide("3")
    expect(user.page.locator(".list b")).to_have_text("delivery")
    user.go("History")
    user.page.locator(".list").get_by_role("button", name="Undo").first.click()
    user.sees("Undone: delivery")
    user.open(row["id"])
    expect(user.page.locator("#earlier")).to_contain_text("outage")


def test_a_second_tab_is_told_of_a_conflict(user):
    text, other = user.row(), Labeller(user.desk, None, user.page.context.new_page())
    other.page.goto(f"{user.page.url.partition('#')[0]}#browse")
    assert other.open(f'"{text}"') == text
    other.decide("1")
    other.page.close()
    user.press("2")
    user.sees("It now has: billing")
    user.sees("Not saved", "#saved >> ..")
    assert user.events()[-1]["label"] == "billing"
    with user.deciding():
        user.page.get_by_role("button", name="Save mine instead").click()
    assert user.events()[-1]["label"] == "outage" and user.events()[-1]["replaces"]


def test_search_finds_any_apostrophe_and_texts_stay_text(user):
    assert user.open("don\u2019t") == user.open("\u201cwhat to say\u201d") == VAGUE[1]
    assert user.open("onerror") == VAGUE[0] and not user.page.locator("img").count()


def test_a_page_is_confirmed_in_bulk_and_its_wrong_rows_are_asked_next(user):
    page, before = user.page, len(user.events())
    user.go("In bulk")
    with user.deciding(".bulk:not([aria-disabled])"):
        label, texts = page.inner_text("h1 bdi"), page.locator(".list .grows").all_text_contents()
        page.keyboard.type("2\n")
    stored = {each["text"]: each["label"] for each in user.events()[before:]}
    assert stored == dict.fromkeys(texts, label) | {texts[1]: None} and len(texts) == 10
    user.go("Label")
    assert user.row() == texts[1]
    user.press("Control+z")
    user.sees(f"Undone: {label}, for 9 of 10 rows")
    assert len(user.events("withdraw")) >= 10


def test_every_label_keeps_its_key_when_one_is_added_renamed_or_merged(user):
    page, _ = user.page, user.row()
    keys = {name: user.key_of(name) for name in NAMES}
    assert sorted(keys.values()) == list("123456789")
    page.keyboard.type("weather")
    added = user.decide("ArrowDown", "Enter")
    user.row()
    assert {name: user.key_of(name) for name in NAMES} == keys and user.key_of("weather") == "01"
    page.keyboard.type("fra")
    fraud = user.decide("Enter")
    user.go("Labels")
    page.get_by_label("Edit fraud").click()
    page.get_by_label("Merge into").select_option("legal")
    page.get_by_role("button", name="Merge", exact=True).click()
    user.sees("cannot be undone")
    page.get_by_role("button", name="Merge them").click()
    expect(page.locator("#message")).to_contain_text("Merged", timeout=120_000)
    page.get_by_label("Edit weather").click()
    page.get_by_label("Description").press_sequentially("rain or shine")
    user.press("Enter")
    expect(page.locator(".list")).to_contain_text("rain or shine", timeout=120_000)
    output = user.output()
    assert (output[added]["answer"], output[fraud]["answer"]) == ("weather", "legal")
    user.go("Label")
    user.row()
    assert all(user.key_of(name) == keys[name] for name in NAMES if name != "fraud")


def test_a_key_of_two_digits_that_begins_too_soon_is_ignored_whole(browser, tmp_path):
    names = [*NAMES, "cats", "dogs", "fish"]
    desk = job_in(tmp_path, tickets(20), "classify", "--labels", ",".join(names))
    with labelling(desk, browser) as user:
        user.row()
        # The page itself times the keys: "1" too soon and then "2", and "12" again.
        user.page.evaluate(
            """() => new MutationObserver((_, observer) => {
                observer.disconnect();
                const event = (key) => new KeyboardEvent("keydown", { key, bubbles: true });
                const press = (key) => document.body.dispatchEvent(event(key));
                press("1");
                setTimeout(() => ([..."212"].forEach(press), (document.title = "typed")), 300);
            }).observe(main.firstChild, { childList: true })"""
        )
        user.decide("1", "0")
        expect(user.page).to_have_title("typed")
        user.sees("came too soon")
        user.page.wait_for_timeout(1600)
        user.decide("1", "2")
        assert [each["label"] for each in user.events()] == [names[0], names[2]]


def test_only_the_page_itself_is_served(user):
    address = user.page.url.partition("#")[0]
    origin, undo = {"Origin": address.rsplit("/", 2)[0]}, f"{address}undo"
    with requests.Session() as client:
        client.trust_env = False
        refused = [
            client.get(f"{origin['Origin']}/app.js"),
            client.get(address, headers={"Host": "example.invalid"}),
            client.post(undo, json={}),
            client.post(undo, json={}, headers={"Origin": "http://example.invalid"}),
        ]
        assert [each.status_code for each in refused] == [403] * 4
        assert client.get(f"{address}%2e%2e%2fapi.py").status_code == 404
        for body in "[", "[]", "{}":
            assert client.post(undo, data=body, headers=origin).status_code == 400
