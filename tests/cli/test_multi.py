"""`classify --multi`: any number of labels for a row, on the real embedder and in Chromium."""

import random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import bureau
from bureau.cascade.kinds.label_sets import joined, parted, weigh, yes_bias
from bureau.cli.main import main
from bureau.files.errors import BureauError
from bureau.files.records import read_record
from bureau.jobs.labels.importers.batches import read_typed
from bureau.jobs.labels.store import Store
from bureau.jobs.labels.warnings import joined_warnings
from bureau.jobs.learning.tuning import tune
from bureau.jobs.spec import make_job
from samples import TRIAGE, yes
from tickets import ENDINGS, TOPICS, Desk, labelled, load, save
from workspace import Workspace, made_rows

PLAIN = {"command": "classify", "input": "in.csv", "output": "out.csv"}
NAMED = make_job(PLAIN | {"multi": True, "labels": ["staff", "Timeliness", "7"]})


def remark(number):
    chance = random.Random(number)
    labels = [label for label in TOPICS if chance.random() < 0.4]
    sentences = [chance.choice(TOPICS[label]) for label in labels] or ["Thanks for the chat"]
    text = f"{'. '.join(sentences)} {chance.choice(ENDINGS)}, ref {number}"
    return {"text": text, "label": "; ".join(sorted(labels)) or "-"}


ROWS = list(map(remark, range(400)))


@given(st.lists(st.text("abAB ,/é", min_size=1).map(str.strip).filter(bool)), st.randoms())
def test_a_set_has_one_spelling_which_reads_back(labels, chance):
    assert joined(labels) == joined(chance.sample(labels * 2, 2 * len(labels)))
    assert sorted(parted(joined(labels))) == sorted({*labels})


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        ("timeliness;STAFF ; staff;", "staff; Timeliness"),
        (["Timeliness", 7], "7; Timeliness"),
        ("['staff', 'timeliness']", "staff; Timeliness"),
        ("['staff' 'timeliness']", "staff; Timeliness"),
        ("('staff',)", "staff"),
        (7.0, "7"),
        ("-", "-"),
        ("'-", "-"),
        ([], "-"),
    ],
)
def test_a_label_is_read_as_people_and_programs_save_it(cell, label):
    assert NAMED.answer_type.read_label([cell], []) == label


@pytest.mark.parametrize(
    ("cell", "cause"), [("staff, 7", "not among"), (";", "write - for none"), ([""], "write - for")]
)
def test_a_label_that_cannot_be_read_is_refused(cell, cause):
    with pytest.raises(BureauError, match=cause):
        NAMED.answer_type.read_label([cell], [])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"multi": True, "labels": ["a;b", "c"]}, "no label may hold"),
        ({"multi": True, "labels": ["-", "c"]}, "no label may hold"),
        ({"multi": True, "command": "filter", "where": "x"}, "'multi' does not go with filter"),
        ({"command": "multi", "labels": ["a", "b"]}, "is not a job's command"),
    ],
)
def test_a_job_that_cannot_be_is_refused(keys, cause):
    with pytest.raises(BureauError, match=cause):
        make_job(PLAIN | keys)


def test_an_answer_is_right_only_with_all_labels_and_no_other():
    answers = ["7; staff", "staff", "7; staff; Timeliness", "-", None]
    assert [NAMED.answer_type.is_right(each, "staff; 7") for each in answers] == [1, 0, 0, 0, 0]
    assert [NAMED.answer_type.is_right(each, "-") for each in answers] == [0, 0, 0, 1, 0]


@pytest.mark.parametrize("multi", [True, False])
def test_a_held_out_label_counts_in_any_spelling(tmp_path, multi):
    """Or a recall would be tested on the rows of one spelling alone."""
    rows = made_rows(200)
    rows = [row | {"label": ["Fee", "fee.", "Fee", "down"][n % 4]} for n, row in enumerate(rows)]
    keys = {"labels": [], "target": 0, "gold": "label", "recall": {"Fee": 0.9}, "multi": multi}
    space = Workspace(tmp_path, rows, **keys).run()
    assert space.results.plan["certifying"]
    assert {each["answer"] for each in space.verdicts} == {"Fee", "down"}


def test_a_labeller_adds_one_label_among_others():
    options = ["staff", "timeliness"]
    assert read_typed(Store(NAMED), ["Staff; +price"], options, []) == "price; staff"
    assert options == ["staff", "timeliness", "price"]
    causes = {"staff; timelines": "a typo for 'timeliness'", ";": "holds no label"}
    causes |= dict.fromkeys(["staff; ?", "staff, price"], "is not one label")
    for cell, cause in causes.items():
        with pytest.raises(BureauError, match=cause):
            read_typed(Store(NAMED), [cell], options, [])


@pytest.mark.parametrize(
    ("label", "is_joined"),
    [
        ("staff; timeliness", True),
        ("staff|food", True),
        ("Staff, price", True),
        ('["staff"]', True),
        ("price, fees or charges", False),
    ],
)
def test_labels_that_look_joined_get_a_warning(label, is_joined):
    lines = joined_warnings(["staff", "price", label], [], False)
    assert ["--multi" in line and repr(label) in line for line in lines] == [True] * is_joined
    assert not joined_warnings(["staff", "price", label], [label], False)


@pytest.mark.parametrize(("chance", "outcome"), [(0.99, "accepted"), (0.6, "rejected")])
def test_a_model_is_asked_about_each_label_and_one_doubt_is_enough(follow, chance, outcome):
    task = TRIAGE | {"options": ["a", "b", "c"], "multi": True}
    _, [decision], requests = follow("job_multi", task, yes(0.99), yes(0.01), yes(chance))
    assert (decision["answer"], decision["outcome"], len(requests)) == ("a; c", outcome, 3)


def test_a_model_that_says_yes_to_all_is_corrected_by_its_own_logits(follow):
    task = TRIAGE | {"options": ["a", "b", "c"], "multi": True}
    _, tried, _ = follow("job_multi", task, yes(0.99), yes(0.6), yes(0.7))
    [tuning] = tune(NAMED, {"learned": "none"}, [], [], {"step": tried})["steps"].values()
    assert [tried[0]["answer"], weigh(tried[0]["facts"], tuning)["label"]] == ["a; b; c", "a"]
    assert yes_bias([-12, -11, -6, -5]) == 0


@pytest.fixture(scope="module")
def certified(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("multi"))
    save(desk.path / "in.csv", labelled(ROWS, 260))
    claims = ("--target", 0.9, "--recall", "outage=0.8", "--model", "none")
    return desk, desk.run(
        "classify", "in.csv", "--multi", "--gold", "label", *claims, "-o", "out.csv"
    )


@pytest.mark.slow
def test_sets_are_learned_certified_and_counted(certified):
    desk, summary = certified
    assert [row["answer"] for row in load(desk.path / "out.csv")] == [row["label"] for row in ROWS]
    results = desk.path / "out.csv.bureau/results"
    promise = read_record(results / "promise.json")
    assert promise["promised"] and promise["accepted"] > 100 and "Warning" not in summary
    counts = {each["label"]: int(each["estimate"]) for each in load(results / "counts.csv")}
    assert counts == {label: sum(label in row["label"] for row in ROWS) for label in TOPICS}
    new = ["The site is down. I was charged twice", "Thanks for the chat"]
    assert list(bureau.load(results).predict(new).answer) == ["billing; outage", "-"]
    assert main(["verify", str(results)]) == 0


@pytest.mark.slow
def test_the_report_filters_by_one_label(certified, browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((certified[0].path / "out.csv.bureau/results/report.html").as_uri())
        page.select_option("[name=label]", "outage")
        expect(page.locator("#count")).to_contain_text(
            f"{sum('outage' in r['label'] for r in ROWS)} rows"
        )


@pytest.mark.slow
def test_the_names_alone_find_most_labels():
    frame = pd.DataFrame(ROWS[:120])
    answered = bureau.classify(frame, "text", list(TOPICS), multi=True, models="none", wide=True)
    for label in TOPICS:
        assert (answered[label] == answered.answer.str.contains(label)).all()
        # Always saying no would be right for under two thirds of the rows.
        assert (answered[label] == frame.label.str.contains(label)).mean() > 0.75
    assert {*answered.status} == {"review"}


@pytest.mark.slow
def test_a_strange_text_is_not_accepted_as_having_no_label():
    rows = [row for row in ROWS[:80] if row["label"] != "-"]
    frame = pd.DataFrame([*rows, {"text": "Zebras graze by a lake", "label": ""}])
    answered = bureau.classify(frame, "text", multi=True, gold="label", models="none")
    assert list(answered.iloc[-1][["answer", "status"]]) == ["-", "review"]


@pytest.mark.slow
def test_a_real_model_is_asked_from_python():
    frame = pd.DataFrame(ROWS[:2])
    answered = bureau.classify(frame, "text", list(TOPICS), multi=True, config="tiny")
    assert {*answered.model} == {"smollm2-135m"}
    assert all({*parted(answer)} <= TOPICS.keys() for answer in answered.answer)
