"""The steps of a discovery, on made-up embeddings and scripted replies."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.files.errors import BureauError
from bureau.jobs.discovery import naming, sampling
from bureau.jobs.discovery.groups import Group, Grouper
from bureau.jobs.discovery.proposal import Proposal, read_labels_file, write_labels_file
from bureau.jobs.discovery.sampling import is_non_answer, rows_of, sample
from bureau.jobs.language import language_of

SUBJECTS = ("parking", "noise", "hours", "books")


def grouper_of(texts, by_sentence=False):
    """A text lies near the axis of its first word."""
    found, chance = sample(texts, 0, by_sentence), np.random.default_rng(0)
    axes = [
        SUBJECTS.index(x) if (x := each["text"].split()[0]) in SUBJECTS else 9 for each in found
    ]
    vectors = np.eye(16)[axes] + chance.normal(0, 0.1, (len(found), 16))
    return Grouper(found, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def answers(each=20):
    return [f"{subject} remark {n}" for subject in SUBJECTS for n in range(each)]


def sizes(groups):
    return {each.name.split()[0]: each.rows for each in groups}


def test_copies_and_non_answers_distort_no_group():
    texts = [
        *answers(),
        *["parking remark 0", "parking REMARK 0!"] * 500,
        *["N/A", "-", "nothing"] * 9,
    ]
    wanted = {"parking": 1020, "noise": 20, "hours": 20, "books": 20}
    for count in 5, 0:
        *groups, last = grouper_of(texts).all_groups(count, 0)
        assert sizes(groups) == wanted
        assert last.is_non_answer and (last.rows, len(last.members)) == (27, 3)


def test_an_answer_counts_towards_each_of_its_subjects():
    both = [f"noise at night {n}. books are old {n}" for n in range(10)]
    groups = grouper_of([*answers(), *both], by_sentence=True).all_groups(4, 0)
    assert sizes(groups) == {"parking": 20, "noise": 30, "hours": 20, "books": 30}


def test_a_sample_repeats_with_its_seed_and_stands_for_the_whole_file(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_TEXTS", 400)
    texts = [*answers(1000), *["hours are short"] * 1000]
    drawn = sample(texts, 1, False)
    assert drawn == sample(texts[::-1], 1, False) != sample(texts, 2, False)
    assert len(drawn) == 400 and rows_of(drawn) == pytest.approx(5000, abs=1)
    assert rows_of([x for x in drawn if "hours" in x["text"]]) == pytest.approx(2000, rel=0.15)


@pytest.mark.parametrize(
    "text", ["n/a", "N.A.", "Nothing really.", "?", "Não sei", "no, nothing", "k.A."]
)
def test_a_non_answer_is_recognised(text):
    assert is_non_answer(text)


@pytest.mark.parametrize(
    "text", ["no parking", "Nothing works", "👍", "none of the staff helped", "5"]
)
def test_an_answer_is_not_taken_for_a_non_answer(text):
    assert not is_non_answer(text)


def test_too_few_texts_are_refused():
    with pytest.raises(BureauError, match="only 4 different texts"):
        grouper_of(answers(1) * 9).all_groups(5, 0)


def test_a_model_names_groups_and_those_that_mean_the_same_are_merged():
    groups = (grouper := grouper_of(answers())).all_groups(4, 0)
    said = [
        " Cars: Where to park.",
        " **cars**",
        " A; b: cut",
        " " + "word " * 9,
    ]
    replies = [{"id": str(n), "text": x, "finish": "length" * (n == 2)} for n, x in enumerate(said)]
    named = naming.named(groups, replies)
    assert [each.name for each in named] == ["Cars", "cars", "A b", groups[3].name]
    assert [each.description for each in named] == [
        "Where to park.",
        *(x.description for x in groups[1:]),
    ]
    for lead, rows in (-1, [20] * 4), (1, [40, 20, 20]), (5, [40, 40]):
        pairs = [{"id": x, "logprobs": {"Same": lead, "Different": 0}} for x in ("0 1", "2 3")]
        assert [each.rows for each in naming.merged(named, pairs, grouper)] == rows


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        (["The wifi is slow", "More books"], "English"),
        (["Não há lugar para estacionar", "É muito barulhento", "Mais livros"], "Portuguese"),
        (["Das Internet ist zu langsam", "Mehr Bücher für Kinder"], "German"),
        (["Internet działa zbyt wolno", "Więcej książek"], ""),
    ],
)
def test_the_texts_language_is_named_only_if_it_is_recognised(texts, language):
    assert language_of(texts) == language


WORDS = (
    st.text(min_size=1)
    .map(lambda text: " ".join(text.split()))
    .filter(str.isprintable)
    .filter(bool)
)


@given(
    st.dictionaries(WORDS | st.sampled_from(["no", "01", "1.0", "null"]), WORDS, min_size=1),
    st.text(),
)
def test_the_labels_file_reads_back_whatever_its_examples_hold(tmp_path_factory, labels, text):
    groups = [Group(k, v, 1, [text], [text, "a\u2028evil: label"]) for k, v in labels.items()]
    write_labels_file(path := tmp_path_factory.mktemp("x") / "labels.yaml", Proposal(groups, 1, {}))
    assert read_labels_file(path) == {k: v * (v not in ("null", "~")) for k, v in labels.items()}


@pytest.mark.parametrize(
    ("content", "read"),
    [
        ("no: a\n01:\n", {"no": "a", "01": ""}),
        ("- a\n- yes\n", {"a": "", "yes": ""}),
        ("a: [b]", None),
        ("", None),
    ],
)
def test_a_labels_file_written_by_hand_is_read_or_refused(tmp_path, content, read):
    (path := tmp_path / "labels.yaml").write_text(content)
    if read:
        assert read_labels_file(path) == read
    else:
        with pytest.raises(BureauError, match=r"labels\.yaml"):
            read_labels_file(path)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_label_keeps_its_examples_however_it_is_rewritten(tmp_path, newline):
    proposal = Proposal([Group(x, f"about {x}", 1, [x], [x]) for x in "abcde"], 5, {})
    write_labels_file(path := tmp_path / "labels.yaml", proposal)
    edits = {
        "a: about a": "A: reworded\nadded: above the comments of a",
        "b: about b": "new: about b",
        "c: about c": "both: changed",
        "d: about d": "",
        "e: about e": "e: about e\nlast: added too",
    }
    text = path.read_text("utf-8")
    for old, new in edits.items():
        text = text.replace(old, new)
    path.write_text(text, "utf-8", newline=newline)
    found = {each.name: each.members for each in proposal.edited(path).groups}
    assert found == {"A": ["a"], "added": [], "new": ["b"], "both": ["c"], "e": ["e"], "last": []}
