"""A person at the labelling app, and the job behind it."""

from contextlib import contextmanager

from playwright.sync_api import expect

from bureau.jobs.labels.ledger import read_events
from tickets import Desk, load, save

BROWSERS = ("chromium", "firefox-esr")
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 720}
PATIENCE_MS = 120_000  # A run of the workflow may share the cores with other tests.
READY = "#answer:not([aria-disabled])"
expect.set_options(timeout=20_000)


def job_in(path, rows, command, *flags):
    desk = Desk(path)
    save(path / "in.csv", rows)
    desk.run(command, "in.csv", *flags, "--model", "none", "-o", "out.csv")
    return desk


class Labeller:
    def __init__(self, desk, server, page):
        self.desk, self.server, self.page = desk, server, page
        self.press = page.keyboard.press

    def row(self):
        """Wait until a row can be decided, and return its text."""
        self.page.wait_for_selector(READY, timeout=PATIENCE_MS)
        return self.page.locator("#text").text_content()

    @contextmanager
    def deciding(self, selector=READY):
        """Yield the text on show. Afterwards, wait until the page has moved on."""
        panel = self.page.wait_for_selector(selector, timeout=PATIENCE_MS)
        yield self.page.locator("#text").all_text_contents()
        self.page.wait_for_function("(panel) => !panel.isConnected", arg=panel)

    def decide(self, *keys):
        with self.deciding() as [text]:
            for key in keys:
                self.press(key)
        return text

    def key_of(self, label):
        choice = self.page.locator("#choices button", has=self.page.get_by_text(label, exact=True))
        return choice.locator("kbd").text_content()

    def label_to_the_end(self, label_of):
        """Return the stages that were passed."""
        page, stages = self.page, set()
        while page.wait_for_selector(f"{READY}, #written", timeout=PATIENCE_MS):
            if page.locator("#written").count():
                return stages
            if page.get_by_text("drawn at random to test").count():
                stages.add("audit")
                assert not page.get_by_text("suggested").count()
            self.decide(*self.key_of(label_of(self.row())))
        raise AssertionError

    def go(self, view):
        self.page.locator("nav").get_by_text(view, exact=True).click()
        expect(self.page.locator("nav [aria-current]")).to_have_text(view)

    def open(self, query):
        self.go("All rows")
        self.page.get_by_label("Search").fill(query)
        expect(self.page.locator("#found")).to_have_text("1 row")
        self.page.click(".list a")
        return self.row()

    def sees(self, text, place="header"):
        expect(self.page.locator(place).get_by_text(text).first).to_be_in_viewport(ratio=1)

    def events(self, kind="label"):
        events = read_events(self.desk.path / "out.csv.bureau/ledger.jsonl")
        return [each for each in events if each["event"] == kind and not each.get("by_run")]

    def output(self):
        """Return the output's rows by their texts, once it has every label."""
        self.go("Finish")
        self.page.wait_for_selector("#written", timeout=PATIENCE_MS)
        return {row["text"]: row for row in load(self.desk.path / "out.csv")}


@contextmanager
def labelling(desk, browser, *flags, viewport=DESKTOP, command=("label", "out.csv")):
    """The page may neither fail nor ask any other address for anything."""
    with desk.start(*command, *flags) as server, browser.new_context(viewport=viewport) as context:
        try:
            address = next(line for line in server.stdout if "http://" in line).split()[-1]
            page, troubles = context.new_page(), []
            page.on("pageerror", lambda error: troubles.append(error))
            page.on("request", lambda x: x.url.startswith((address, "data:")) or troubles.append(x))
            page.goto(address)
            yield Labeller(desk, server, page)
            assert not troubles
        finally:
            server.kill()
