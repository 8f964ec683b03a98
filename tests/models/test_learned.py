"""The learned tier, on the real English embedder."""

import numpy as np
import pytest

from bureau.files.errors import BureauError
from bureau.jobs.language import is_english
from bureau.models.engines.embedder.encoder import Encoder
from bureau.models.engines.embedder.store import obtain_embedder
from bureau.models.learners import LABEL, Instance, Learner, Option, kernel_ridge
from bureau.models.learners.kernel_ridge import KernelRidge
from bureau.models.learners.saving import load_learner, save_learner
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


def instances_and_targets(encoder, rows):
    vectors = encoder.encode([row["text"] for row in rows])
    options = {LABEL: [Option(each, {}) for each in TOPICS]}
    instances = [Instance(row["text"], v, options) for row, v in zip(rows, vectors, strict=True)]
    return instances, [{LABEL: np.array([r["label"] == t for t in TOPICS], float)} for r in rows]


def matrix(shares):
    return np.array([each[LABEL] for each in shares])


@pytest.mark.parametrize("group_rows", [3000, 20])
@pytest.mark.parametrize("way", [KernelRidge.out_of_fold, Learner.out_of_fold])
def test_a_left_out_row_is_judged_without_its_label(encoder, monkeypatch, group_rows, way):
    monkeypatch.setattr(kernel_ridge, "GROUP_ROWS", group_rows)
    instances, targets = instances_and_targets(encoder, tickets(60))
    changed = [{LABEL: np.roll(targets[0][LABEL], 1)}, *targets[1:]]
    found = [
        matrix(way(KernelRidge.fit(instances, each, [False] * 60), instances, each))
        for each in (targets, changed)
    ]
    assert found[0][0] == pytest.approx(found[1][0]) and not np.allclose(*found, rtol=1e-3, atol=0)
    assert (found[0].argmax(1) == matrix(targets).argmax(1)).all()


def test_sure_rows_of_two_labels_keep_their_order_when_rounded(encoder):
    """A recall reads them in that order."""
    instances, targets = instances_and_targets(encoder, tickets(120))
    two = [{LABEL: np.array([each[LABEL][0], 1 - each[LABEL][0]])} for each in targets]
    fitted = KernelRidge.fit(instances[:60], two[:60], [False] * 60)
    assert matrix(fitted.predict(instances[60:])).round(6).max() < 1


def test_a_saved_learner_predicts_the_same(encoder, tmp_path):
    fitted = KernelRidge.fit(*instances_and_targets(encoder, tickets(40)), [True] * 40)
    save_learner(path := tmp_path / "learner.npz", "kernel_ridge", fitted)
    new, right = instances_and_targets(encoder, tickets(20, seed=1))
    found = matrix(load_learner(path).predict(new))
    assert (found == matrix(fitted.predict(new))).all()
    assert (found.argmax(1) == matrix(right).argmax(1)).all()


@pytest.mark.parametrize(
    ("header", "cause"),
    [(b'{"format": 2}', "needs a newer Bureau"), (np.array([{}], object), "damaged")],
)
def test_a_newer_or_pickled_learner_is_refused(tmp_path, header, cause):
    np.savez(path := tmp_path / "learner.npz", header=header)
    with pytest.raises(BureauError, match=cause):
        load_learner(path)


def test_english_is_told_from_portuguese():
    assert is_english(row["text"] for row in tickets(20))
    assert not is_english(["O produto nao chegou no prazo", "Gostei muito do notebook"])
