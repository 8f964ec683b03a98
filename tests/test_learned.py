"""The learned tier, on the real English embedder."""

import numpy as np
import pytest

from bureau.jobs.language import is_english
from bureau.models.engines.embedder.encoder import Encoder
from bureau.models.engines.embedder.store import obtain_embedder
from bureau.models.learners import kernel_ridge as classifier
from bureau.models.learners.kernel_ridge import Classifier, Settings
from tickets import TOPICS, tickets


@pytest.fixture(scope="module")
def encoder(defaults):
    return Encoder(obtain_embedder(defaults["embedders"]["english"]), 2)


def test_meaning_decides_what_is_near(encoder):
    texts = ["My bill is too high", "I was overcharged", "My hill is too high"]
    bill, overcharged, hill = encoder.encode(texts)
    assert (
        np.linalg.norm(bill) == pytest.approx(1) and bill @ overcharged > hill @ overcharged + 0.2
    )


def test_a_vector_does_not_depend_on_its_neighbours_and_no_end_is_cut(encoder):
    texts = [row["text"] for row in tickets(60)] + ["", "word " * 400, "word " * 399 + "volcano"]
    together = encoder.encode(texts)
    for index in (0, 17, 60, 62):
        assert together[index] == pytest.approx(encoder.encode([texts[index]])[0], abs=1e-6)
    assert not np.allclose(together[-1], together[-2], atol=1e-4)


@pytest.mark.parametrize("group_rows", [3000, 20])
def test_a_left_out_row_is_judged_without_its_label(encoder, monkeypatch, group_rows):
    monkeypatch.setattr(classifier, "GROUP_ROWS", group_rows)
    rows = tickets(60)
    texts = [row["text"] for row in rows]
    targets = np.array([[row["label"] == each for each in TOPICS] for row in rows], float)
    vectors, found = encoder.encode(texts), []
    for its_targets in (targets, np.vstack([np.roll(targets[0], 1), targets[1:]])):
        fitted = Classifier(texts, vectors, its_targets)
        fitted.fit(Settings())
        found.append(fitted.left_out())
    assert found[0][0] == pytest.approx(found[1][0]) and not np.allclose(*found, rtol=1e-3, atol=0)
    assert (found[0].argmax(1) == targets.argmax(1)).all()


def test_english_is_told_from_portuguese():
    assert is_english(row["text"] for row in tickets(20))
    assert not is_english(["O produto nao chegou no prazo", "Gostei muito do notebook"])
