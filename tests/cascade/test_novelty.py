"""A row that is unlike the labelled ones gets a caveat, and an ordinary row seldom does."""

import csv
from pathlib import Path

import numpy as np
import pytest

from bureau.cascade import learning
from bureau.cascade.learning import FAMILIARITY
from bureau.cascade.types import CAVEAT
from bureau.models.engines.embedder.encoder import Encoder
from bureau.models.engines.embedder.store import obtain_embedder
from bureau.models.learners import Instance, novelty
from bureau.models.learners.saving import load_learner, save_learner
from bureau.models.vectors import as_text
from bureau.studies.invoices import make_invoices
from tickets import TOPICS, tickets

MEANING, WORDS, LENGTH = novelty.REASONS
RIDGE = {"learner": "kernel_ridge", "shortlists": False, "is_fixed": False}
LABELLED = [(row["text"], row["label"]) for row in tickets(100)]
# Its words are all in the labelled rows, and so only the embedding can tell.
SCRAMBLED = "The morning gives so."


@pytest.fixture(scope="module")
def embedded(defaults):
    encoder = Encoder(obtain_embedder(defaults["embedders"]["english"]), 1)

    def embedded(texts, **keys):
        tasks = [{"id": text, "text": text, **keys} for text in dict.fromkeys(texts)]
        vectors = zip(tasks, encoder.encode([task["text"] for task in tasks]), strict=True)
        return tasks, [{"id": task["id"], "vector": as_text(vector)} for task, vector in vectors]

    return embedded


@pytest.fixture(scope="module")
def fit(embedded):
    def fit(labelled, others=(), names=(), method=RIDGE, **keys):
        """Return the learner, and the facts about each text."""
        gold = [{"id": text, "gold": label, "is_row": True} for text, label in labelled]
        gold += [{"id": text, "gold": label, "is_row": False} for text, label in names]
        keys.setdefault("options", sorted({label for _, label in labelled}))
        tasks, replies = embedded([*(each["id"] for each in gold), *others], **keys)
        learner, attempts = learning.fit(method, tasks, replies, gold)
        assert not any(attempts[text].doubt for text in others), "an audit may still accept them"
        return learner, {text: attempt.facts for text, attempt in attempts.items()}

    return fit


def test_a_row_with_a_quoted_history_is_unlike_rows_that_have_none(fit):
    with (Path(__file__).parents[1] / "cases/quoted-unseen.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    quoting = [row["text"] for row in rows if not row["label"]]
    _, facts = fit([(row["text"], row["label"]) for row in rows if row["label"]], quoting)
    assert len(quoting) == 12 and all(CAVEAT in facts[text] for text in quoting)


@pytest.mark.parametrize("keys", [{}, {"multi": True, "may_have_none": True}])
def test_each_distance_names_its_cause_and_ordinary_rows_pass(fit, keys):
    ordinary = [row["text"] for row in tickets(100, seed=987654)]
    odd = {
        SCRAMBLED: MEANING,
        "I was charged twice today, ref 1-2, vielen herzlichen Dank": WORDS,
        "I was charged twice today, ref 1-2. " * 6: LENGTH,
    }
    _, facts = fit(LABELLED, [*ordinary, *odd], **keys)
    assert {text: facts[text].get(CAVEAT) for text in odd} == odd
    assert not any(CAVEAT in facts[text] for text in ordinary)
    assert all(facts[a][FAMILIARITY] < 0 < facts[b][FAMILIARITY] for a in odd for b in ordinary)


def test_a_training_row_is_measured_without_itself():
    """Or the labelled rows would never look like a random sample of the others."""
    vectors = np.random.default_rng(0).normal(size=(len(LABELLED) + 1, 8))
    texts = [text for text, _ in LABELLED] + ["The volcano is down"]
    instances = [
        Instance(t, v / np.linalg.norm(v), {}) for t, v in zip(texts, vectors, strict=True)
    ]
    left_out, others = novelty.fit(instances), novelty.fit(instances[:-1])
    others["vectors"] = np.array([each.vector for each in instances[:-1]])
    assert novelty.measure(left_out, None)[-1] * left_out["novelty"]["limits"] == pytest.approx(
        novelty.measure(others, instances[-1:])[0] * others["novelty"]["limits"]
    )


def test_the_names_of_labels_do_not_widen_the_limits(fit):
    names = [(f"{each} {word}", each) for each in TOPICS for word in ("zebra", "quartz", "violin")]
    assert CAVEAT in fit(LABELLED, [SCRAMBLED], names)[1][SCRAMBLED]
    assert FAMILIARITY not in fit(LABELLED[:29], [SCRAMBLED], names)[1][SCRAMBLED]


def test_a_saved_learner_keeps_its_limits_and_an_older_one_has_none(fit, embedded, tmp_path):
    learner, facts = fit(LABELLED, [SCRAMBLED])
    save_learner(tmp_path / "learner.npz", "kernel_ridge", learner)
    loaded = load_learner(tmp_path / "learner.npz")
    asked = embedded([SCRAMBLED], options=sorted(TOPICS))
    assert learning.predict(loaded, RIDGE, *asked)[SCRAMBLED].facts[CAVEAT] == MEANING
    older = type(loaded)({k: v for k, v in loaded.state.items() if not k.startswith("novelty")})
    found = learning.predict(older, RIDGE, *asked)[SCRAMBLED].facts
    assert found["label"] == facts[SCRAMBLED]["label"] and not {CAVEAT, FAMILIARITY} & found.keys()


def test_a_document_of_a_new_layout_is_unlike_the_labelled_ones():
    known, [*_, other] = make_invoices("dev", 66), make_invoices("test", 10)
    shared = {"options": [], "fields": {"issuer": "tax_id"}, "conventions": []}
    tasks = [{"id": str(n), "text": r["text"], **shared} for n, r in enumerate([*known, other])]
    gold = [
        {"id": str(n), "gold": {"issuer": row["issuer"]}, "is_row": True}
        for n, row in enumerate(known[:60])
    ]
    attempts = learning.fit(RIDGE | {"learner": "span_ranker"}, tasks, [], gold)[1]
    assert [attempts[str(n)].facts.get(CAVEAT) for n in range(60, 67)] == [None] * 6 + [WORDS]
