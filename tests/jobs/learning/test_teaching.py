"""With no labels: the budget, the learner that a model teaches, and acceptance by agreement."""

import re
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bureau
from bureau.cascade import learning
from bureau.cascade.kinds import label_words
from bureau.cascade.kinds.base import Attempt, Case, Context
from bureau.cascade.kinds.weighing import BY_THE_NAMES, OPINIONS, TEACHES
from bureau.cascade.step import ask, judge, tuned
from bureau.cascade.types import CAVEAT
from bureau.files.records import read_record, read_records
from bureau.jobs.learning import teaching
from bureau.jobs.learning.loop import Turn
from bureau.jobs.spec import Job
from bureau.models.learners import LABEL, Instance, neighbours
from bureau.models.learners.from_names import FromNames
from bureau.models.learners.saving import read_saved
from bureau.models.vectors import as_text
from bureau.workflow.policies import load_policy
from tickets import TOPICS, Desk, load, save, tickets

OPTIONS = ["a", "b"]
SHARED = {"options": OPTIONS, "conditions": [], "question": ""}
BRIEF = {"shared": SHARED}
JOB = Job("classify", "in.csv", "out.csv", labels=dict.fromkeys(OPTIONS, ""))
CLASSIFY = ("classify", "in.csv", "--labels", ",".join(TOPICS), "--config", "tiny")


@pytest.fixture(scope="module")
def teacher(defaults):
    return load_policy("job_classify", defaults, {"triage"})[0]


def turn(job, pool, read):
    annotations = {"step": [{"id": each, "outcome": "rejected"} for each in read]}
    return Turn(job, BRIEF | {"learned": "taught"}, pool, [], annotations)


def led_by(lead):
    return Attempt("a", 0, {"prior": {"a": lead, "b": 0}})


@given(st.lists(st.integers(1, 3000), max_size=40), st.integers(1, 3000), st.integers(1, 4))
def test_the_rounds_keep_to_the_budget_and_read_whole_what_it_covers(
    teacher, sizes, budget, rounds
):
    job = Job("classify", "", "", budget=budget)
    pool = [job.answer_type.task(f"{n} " + "x" * size) for n, size in enumerate(sizes)]
    costs = {task["id"]: teaching.tokens_of(task, SHARED, [teacher]) for task in pool}
    read, attempts = [], dict.fromkeys(costs, led_by(0))
    for left in range(rounds, -1, -1):
        schedule = {"teachers": [teacher], "rounds": left}
        read += [t["id"] for t in turn(job, pool, read).next_tasks(schedule, attempts, [])]
    assert len(read) == len({*read}) and sum(costs.get(each, 0) for each in read) <= budget
    assert ({*read} >= costs.keys()) == (sum(costs.values()) <= budget)


def test_a_later_round_takes_the_rows_in_most_doubt(teacher):
    job = Job("classify", "", "", budget=36)
    pool = [job.answer_type.task(f"row {n:04}") for n in range(9)]
    attempts = {task["id"]: led_by(abs(n - 4.2) / 10) for n, task in enumerate(pool)}
    schedule = {"teachers": [teacher], "rounds": 1}
    assert turn(job, pool, [pool[4]["id"]]).next_tasks(schedule, attempts, []) == [pool[5], pool[3]]


def answers(places, names, said, own=None):
    """The learner's attempts at rows that lie at these angles. `said` and `own` go by index."""
    tasks = [SHARED | {"id": str(n), "text": chr(0x4E00 + n)} for n in range(len(places) + 2)]
    angles = np.array([*places, *names])
    vectors = np.c_[np.cos(angles), np.sin(angles)]
    replies = [{"id": t["id"], "vector": as_text(v)} for t, v in zip(tasks, vectors, strict=True)]
    gold = [{"id": str(len(places) + n), "gold": x, "is_row": False} for n, x in enumerate(OPTIONS)]
    gold += [{"id": str(n), "gold": label, "is_row": True} for n, label in (own or {}).items()]
    said = {str(n): {label: 1.0} for n, label in said.items()}
    method = {"learner": learning.FROM_NAMES, "neighbours": 15}
    found = learning.fit(method, tasks, replies, gold, said)[1]
    return [found[str(n)] for n in range(len(places))]


PLACES = np.r_[np.linspace(-0.2, 0.2, 100), np.linspace(1.3, 1.7, 100)]
TRUTH = ["a"] * 100 + ["b"] * 100
EVERY_THIRD = {n: TRUTH[n] for n in range(0, 200, 3)}


def test_the_names_alone_answer_and_are_never_enough():
    found = answers(PLACES, (0.3, 1.2), {})
    assert [each.answer for each in found] == TRUTH and all(each.doubt for each in found)


def test_an_answer_is_free_of_doubt_only_if_the_names_and_the_model_both_give_it():
    agreeing, misnamed = (answers(PLACES, n, EVERY_THIRD) for n in ((0.3, 1.2), (1.2, 0.3)))
    assert [each.answer for each in agreeing] == [each.answer for each in misnamed] == TRUTH
    assert not any(each.doubt for each in agreeing) and all(each.doubt for each in misnamed)


@pytest.mark.parametrize(("angle", "label"), [(1.2, "a"), (1.55, "b")])
def test_an_option_with_no_name_takes_the_texts_that_are_far_from_the_others(angle, label):
    tasks = [SHARED | {"id": name, "text": name} for name in ("row", "name")]
    vectors = np.array([[np.cos(angle), np.sin(angle)], [1, 0]])
    replies = [{"id": t["id"], "vector": as_text(v)} for t, v in zip(tasks, vectors, strict=True)]
    gold = [{"id": "name", "gold": "a", "is_row": False}]
    found = learning.fit({"learner": learning.FROM_NAMES}, tasks, replies, gold)[1]
    assert found["row"].answer == label


@pytest.mark.parametrize(("length", "is_doubted"), [(2000, False), (2001, True)])
def test_a_filters_no_on_a_long_text_that_no_model_read_is_doubted(length, is_doubted):
    names = {"yes": "a fee", "no": "anything else"}
    texts = [chr(0x4E00 + n) * length for n in range(len(PLACES))] + [*names.values()]
    shared = {"options": list(names), "conditions": ["a fee"]}
    tasks = [shared | {"id": str(n), "records": {"row": text}} for n, text in enumerate(texts)]
    angles = np.array([*PLACES, 0.3, 1.2])
    vectors = map(as_text, np.c_[np.cos(angles), np.sin(angles)])
    replies = [{"id": task["id"], "vector": v} for task, v in zip(tasks, vectors, strict=True)]
    gold = [{"id": str(200 + n), "gold": name, "is_row": False} for n, name in enumerate(names)]
    said = {str(n): {"yes" if label == "a" else "no": 1.0} for n, label in EVERY_THIRD.items()}
    found = learning.fit({"learner": learning.FROM_NAMES}, tasks, replies, gold, said)[1]
    assert (found["1"].answer, found["1"].doubt) == (True, "")
    assert (found["199"].answer, bool(found["199"].doubt)) == (False, is_doubted)


def test_a_rare_label_stays_rare_where_the_model_shows_it():
    places = np.r_[np.linspace(0, 0.9, 190), np.linspace(1.5, 1.6, 10)]
    truth = ["a"] * 190 + ["b"] * 10
    alone = answers(places, (0, 1.2), {})
    taught = answers(places, (0, 1.2), {n: truth[n] for n in range(0, 200, 2)})
    assert sum(each.answer == "b" for each in alone) > 50
    assert 10 <= sum(each.answer == "b" for each in taught) < 20


def test_a_row_that_leans_to_one_name_takes_the_label_of_the_rows_that_it_lies_among():
    clusters = np.repeat(np.arange(12), 16)
    truth, axes = clusters % 2, np.eye(14)
    leanings = np.where(np.arange(len(truth)) % 16, truth, 1 - truth)
    rows = [Instance("", each, {}, "none") for each in 0.3 * axes[leanings] + axes[2 + clusters]]
    names = [Instance("", each, {}, "name") for each in axes[:2]]
    targets = [{LABEL: each} for each in np.eye(2 + len(rows), 2)]
    for most, expected in (0, leanings), (15, truth):
        learner = FromNames.fit(names + rows, targets, [])
        learner.link(names + rows, most)
        assert [each[LABEL].argmax() for each in learner.predict(rows)] == list(expected)


@given(st.integers(0, 1000), st.integers(3, 40), st.integers(2, 5))
def test_spreading_keeps_shares_whole_and_within_their_own_cluster(seed, size, labels):
    random = np.random.default_rng(seed)
    angles = np.r_[random.uniform(0, 0.3, size), random.uniform(2, 2.3, size)]
    rows, shares = np.c_[np.cos(angles), np.sin(angles)], np.zeros((2 * size, labels + 1))
    shares[:size, :-1], shares[size:, -1] = random.dirichlet(np.ones(labels), size), 1
    mixed = neighbours.around(rows, rows, neighbours.spread(rows, shares, 2), 3)
    assert mixed.sum(1) == pytest.approx(1) and mixed[:, -1] == pytest.approx(shares[:, -1])
    assert mixed[:size, 0].std() < shares[:size, 0].std()


def test_the_first_of_many_equal_rows_are_the_nearest():
    found = neighbours.around(np.ones((1, 1)), np.ones((500, 1)), np.eye(500), 16)
    assert list(np.flatnonzero(found)) == list(range(16))


def test_a_persons_labels_outrank_more_of_a_models():
    other = {"a": "b", "b": "a"}
    said = {n: other[TRUTH[n]] for n in range(1, 200, 8)}
    found = answers(PLACES, (0.75, 0.75), said, {n: TRUTH[n] for n in range(0, 200, 10)})
    assert [each.answer for each in found[2::10]] == TRUTH[2::10]


def test_a_copy_of_a_labelled_text_gets_the_persons_label_and_a_doubt_if_the_tiers_differ():
    copy = answers(PLACES, (0.3, 1.2), EVERY_THIRD, {1: "b"})[1]
    assert copy.answer == "b" and copy.doubt


@pytest.mark.parametrize(
    ("by_names", "chance_of_a", "logit_of_a", "outcome"),
    [
        ("a", 0.9, 9, "accepted"),
        ("b", 0.9, 9, "rejected"),
        ("a", 0.45, 30, "rejected"),
        ("a", 0.999, -1, "rejected"),
        ("a", 0.6, 1, "rejected"),
    ],
)
def test_a_row_that_the_model_read_is_accepted_only_if_all_agree_and_are_sure(
    teacher, sandbox, by_names, chance_of_a, logit_of_a, outcome
):
    read, unread = map(JOB.answer_type.task, ("read", "unread"))
    facts = {"prior": {"a": chance_of_a, "b": 1 - chance_of_a}, "label": "ba"[chance_of_a > 0.5]}
    learned = {"id": read["id"], "item": "", "step": "0-learned", "outcome": "rejected"}
    learned |= {"model": "learned", "answer": facts["label"], "merit": 0.5, "facts": facts}
    learned |= {"doubt": "read", "compute": 0}
    facts[OPINIONS] = {BY_THE_NAMES: by_names}
    trial = {teacher["name"]: [learned | {"facts": {"logits": {"a": 0, "b": 0}}}]}
    tuning = teaching.tuning_of(JOB, BRIEF, [learned], trial, {}) | BRIEF
    step, tasks = tuned(teacher, [read, unread], [tuning])
    reply = {"id": read["id"], "part": "from 0", "model": step["models"][0]}
    reply["logprobs"] = {"a": logit_of_a, "b": 0}
    [decision] = judge(step, tasks, [learned], [reply], Context(sandbox))
    assert decision["outcome"] == outcome


def taught_by(step, task, prior, sandbox, prefer):
    """The requests about a row, and the decision, if each option gets `prefer(line, place)`."""
    facts = {"prior": prior, "label": max(prior, key=prior.get)}
    facts[OPINIONS] = {BY_THE_NAMES: facts["label"]}
    learned = {"id": task["id"], "item": "row" * ("records" in task), "step": "0-learned"}
    learned |= {"outcome": "rejected", "model": "learned", "answer": facts["label"], "merit": 0.5}
    learned |= {"facts": facts, "doubt": "read", "compute": 0}
    tuning = {"steps": {step["name"]: {TEACHES: True}}, "shared": {}}
    step, tasks = tuned(step, [task], [tuning])
    requests = ask(step, tasks, [learned])
    for each in requests:
        lines = re.findall(r"^([A-E])\. (.*)", each["messages"][-1]["content"], re.MULTILINE)
        each["logprobs"] = {letter: prefer(line, n) for n, (letter, line) in enumerate(lines)}
        assert each["options"] == [*each["logprobs"]] and "prefill" not in each
    replies = [each | {"model": step["models"][0]} for each in requests]
    return requests, judge(step, tasks, [learned], replies, Context(sandbox))[0]


MANY = {"options": [f"label_{n:02}" for n in range(13)], "descriptions": {"label_03": "the one"}}


def test_a_teacher_reads_a_shortlist_in_both_orders_and_its_place_does_not_count(teacher, sandbox):
    task = JOB.answer_type.task("a row") | SHARED | MANY
    prior = dict.fromkeys(MANY["options"][2:7], 0.2)
    requests, decision = taught_by(
        teacher, task, prior, sandbox, lambda line, n: 2 * (line == "label 03: the one") - 5 * n
    )
    assert len(requests) == 2 and decision["answer"] == "label_03"
    assert decision["facts"]["logits"] == dict.fromkeys(prior, -10) | {"label_03": -8}


def test_a_prompt_of_the_users_own_still_has_the_words_scored(teacher):
    own = teacher["methods"]["triage"] | {"prompt": {"name": "mine", "user": "{{ text }}"}}
    task = JOB.answer_type.task("a row") | SHARED | MANY
    learned = {"facts": {"prior": dict.fromkeys(MANY["options"][:2], 0.5), OPINIONS: {}}}
    [question] = label_words.questions(Case(task, "", own, learned, learned=learned)).values()
    assert question.options == ["label 00", "label 01"] and not question.message
    cheap = teaching.tokens_of(task, task, [teacher | {"methods": {"triage": own}}])
    assert teaching.tokens_of(task, task, [teacher]) > 2 * cheap
    costs = [teaching.tokens_of(task, task | {"question": q}, [teacher]) for q in ("", "é" * 200)]
    assert costs[1] - costs[0] == 100


def test_neither_an_embedder_nor_another_way_of_asking_gets_the_letters(defaults):
    embedding = defaults | {"ensemble": ["minilm-23m"]}
    assert "by_letter" not in str(load_policy("job_classify", embedding, {"triage"}))

    def by_reading(policy):
        method = {"ask": "read", "prompt": "job_filter", "checks": {"usable": True}}
        return {"steps": [policy["steps"][0] | {"filter": method}]}

    assert "by_letter" not in str(load_policy("job_filter", defaults, {"filter"}, by_reading))


@pytest.mark.parametrize(("lead", "answer"), [(4, True), (-4, False)])
def test_a_teacher_reads_each_condition_in_both_orders(defaults, sandbox, lead, answer):
    [step] = load_policy("job_filter", defaults, {"filter"})
    task = {"id": "t", "kind": "filter", "records": {"row": "x"}, "conditions": ["a fee", "a pet"]}
    leads, prior = {"a fee": 9, "a pet": lead, "something else": 0}, {"yes": 0.5, "no": 0.5}
    requests, decision = taught_by(step, task, prior, sandbox, lambda x, n: leads[x] - 20 * n)
    assert len(requests) == 4 and decision["answer"] is answer
    assert decision["facts"]["conditions"]["a pet"] == pytest.approx(1 / (1 + np.exp(-lead)), 1e-3)


@pytest.mark.parametrize("negates", [False, True])
def test_a_teachers_answer_to_a_negated_condition_has_a_caveat(defaults, sandbox, negates):
    [step] = load_policy("job_filter", defaults, {"filter"})
    task = {"id": "t", "kind": "filter", "records": {"row": "x"}, "conditions": ["a fee"]}
    task, prior = task | {"negates": negates}, {"yes": 0.9, "no": 0.1}
    decision = taught_by(step, task, prior, sandbox, lambda line, _: 9 * (line == "a fee"))[1]
    assert (decision["answer"], decision["outcome"]) == (True, "accepted")
    assert ("negation" in decision["facts"].get(CAVEAT, "")) == negates


@pytest.mark.parametrize(("labels", "budget"), [(2, 20_000), (60, 30_000), (500, 40_000)])
def test_many_labels_get_a_larger_budget_unless_the_job_has_its_own(labels, budget):
    brief = {"budget": teaching.usual_budget(list(map(str, range(labels))))}
    assert teaching.budget_of(JOB, brief) == budget
    assert teaching.budget_of(Job("classify", "", "", budget=7), brief) == 7


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("taught"))
    save(desk.path / "in.csv", tickets(150))
    return desk, desk.run(*CLASSIFY, "--budget", "1200", "-o", "out.csv")


@pytest.mark.slow
def test_a_real_model_teaches_in_rounds_and_the_learner_answers_the_rest(taught):
    desk, summary = taught
    results, rows = desk.path / "out.csv.bureau/results", load(desk.path / "out.csv")
    rounds = [read_records(path) for path in results.glob("job_[tr]*/*/*/*/replies.jsonl")]
    read = read_record(results / "job_fit/tuning.json")["read"]
    assert len(rounds) == 3 and all(rounds) and sum(map(len, rounds)) == len(read) + 1 < 75
    assert all(r["cached"] for r in read_records(*results.glob("job/classify/*/*/replies.jsonl")))
    assert f"read {len(read)} of 150 texts" in summary and "Nothing is promised" in summary
    assert sum(row["model"] == "learned" for row in rows) == 150 - len(read)
    assert sum(row["answer"] == row["label"] for row in rows) > 120
    assert {row["status"] for row in rows} <= {"likely", "review"}
    assert "all agree" in desk.run("verify", "out.csv")
    assert "Label by the names" in desk.run("explain", "1", "out.csv")


@pytest.mark.slow
def test_a_stopped_job_answers_from_what_the_model_has_read(taught, tmp_path):
    desk = Desk(shutil.copytree(taught[0].path, tmp_path / "copy"))
    (desk.path / "stop.yaml").write_text("cached_only: true")
    summary = desk.run(*CLASSIFY, "--config", "stop.yaml", "--budget", "1800", "-o", "out.csv")
    rows = load(desk.path / "out.csv")
    assert 0 < sum(row["status"] == "pending" for row in rows) < 20
    assert "has not labelled all its rows" in summary
    assert all(row["answer"] or row["status"] == "pending" for row in rows)


@pytest.mark.slow
def test_the_taught_learner_is_the_one_that_loads(taught):
    assert "spread" in read_saved(taught[0].path / "out.csv.bureau/results/job_fit/learner.npz")[1]
    rows = [row for row in load(taught[0].path / "out.csv") if row["model"] == "learned"]
    with pytest.warns(UserWarning, match="too few labels"):
        found = bureau.load(taught[0].path / "out.csv").predict(row["text"] for row in rows)
    assert list(found.confidence) == pytest.approx([float(r["confidence"]) for r in rows], abs=1e-3)


@pytest.mark.slow
def test_a_dry_run_gives_the_budget_and_with_no_model_nothing_is_accepted(taught):
    desk = taught[0]
    assert "to teach the learned tier: 900 tokens" in desk.run(
        *CLASSIFY, "--budget", "900", "--dry-run"
    )
    assert "every text" in desk.run(*CLASSIFY, "--dry-run")
    desk.run(*CLASSIFY, "--model", "none", "-o", "names.csv")
    rows = load(desk.path / "names.csv")
    assert all(row["status"] == "review" and row["answer"] == row["label"] for row in rows)
