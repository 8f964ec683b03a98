"""From a proposal of labels to the first labelled rows, in one page."""

import pandas as pd
import pytest
import yaml
from playwright.sync_api import expect

import bureau
from labeller import PATIENCE_MS, labelling
from tickets import Desk, save, tickets

pytestmark = pytest.mark.slow

PETS = [
    f"My {pet} {habit}"
    for pet in ("cat", "dog")
    for habit in ("sleeps all day", "chases birds", "hates baths")
]


def test_a_proposal_is_edited_and_labelling_starts_and_suggests_a_new_label(tmp_path, browser):
    desk, rows = Desk(tmp_path), [{"text": each["text"]} for each in tickets(90)]
    save(tmp_path / "in.csv", [*rows, *({"text": each} for each in PETS)])
    desk.run("discover", "in.csv", "-n", 10, "--model", "none")

    def labels_file():
        return yaml.safe_load((tmp_path / "labels.yaml").read_text())

    def names():
        return list(labels_file())

    with labelling(desk, browser, command=("label", "labels.yaml")) as user:
        page = user.page

        def edit(example, caption, labels, **values):
            name = next(each for each in names() if example in labels_file()[each])
            page.get_by_label(f"Edit {name}", exact=True).click()
            for name, value in values.items():
                page.get_by_label(name, exact=True).fill(value)
            with user.deciding(".sheet"):
                page.get_by_role("button", name=caption).click()
            assert len(names()) == labels

        edit("courier", "Rename", 10, Name="delivery")
        edit("parcel", "Rename", 9, Name="Delivery")
        edit("charged", "Split in two", 10)
        with user.deciding(".sheet"):
            page.get_by_role("button", name="Undo the last edit").click()
        edit("cat", "Drop", 8)
        assert "delivery" in names() and not list(tmp_path.glob("*.edited*"))
        page.fill("#output", "in.csv")
        page.get_by_role("button", name="Start labelling").click()
        user.sees("in.csv: exists")
        page.fill("#output", "out.csv")
        page.get_by_role("button", name="Start labelling").click()
        user.row()
        output = user.output()
        assert {x["answer"] for text, x in output.items() if "parcel" in text} == {"delivery"}
        assert "given" not in {each["status"] for each in output.values()}
        assert max(float(output[each]["confidence"]) for each in PETS) < 0.5
        user.go("Labels")
        page.get_by_role("button", name="Suggest labels").click()
        expect(page.locator("#proposals li")).to_have_count(len(PETS), timeout=PATIENCE_MS)
        page.get_by_label("New label").fill("pets")
        user.press("Enter")
        user.sees("Labelled 6 rows as")
        assert {(x["text"], x["label"]) for x in user.events()} == {(x, "pets") for x in PETS}
    edited = labels_file()
    assert "kept as labels.edited.yaml" in desk.run(
        "discover", "in.csv", "-n", 10, "--model", "none"
    )
    assert yaml.safe_load((tmp_path / "labels.edited.yaml").read_text()) == edited


def test_a_real_model_names_labels_that_classify_then_takes():
    frame = pd.DataFrame(tickets(45))
    labels = bureau.discover(frame, "text", config="tiny")
    assert list(labels.table.name) == list(labels) and labels.table.rows.sum() == len(frame)
    keyword_names = [" ".join(each[:3]) for each in labels.table.keywords]
    assert keyword_names != list(labels)
    # Names that say nothing leave only the examples to go by.
    for number, name in enumerate(list(labels)):
        labels[f"group {number}"] = labels.pop(name)
    answered = bureau.classify(frame, "text", labels.copy(), models="none")
    assert (answered.groupby("answer").label.nunique() == 1).mean() > 0.8
