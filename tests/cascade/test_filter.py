"""The filter's policies and the seven elements, with scripted replies in place of a model's."""

from functools import partial
from math import log

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.cascade.kinds.filter.listing import blocks, is_list, words_in
from bureau.cascade.kinds.filter.reading import comparison
from bureau.studies.sections.elements import ELEMENTS, keeping
from samples import FILTER, yes

SMALL, MIDDLE, LARGE = "smollm2-360m", "granite3.3-2b", "smollm3-3b"
FIRST, BETWEEN, SECOND = "R1 to R6", "R4 to R9", "R7 to R12"


def size(large):
    return {"logprobs": {"small": log(1 - large), "large": log(large)}}


def scripted(lists, chief=0.99, large=0.99):
    """`lists` are the replies that are not "none", by block or by model and block."""

    def reply(model, request):
        part = request["part"]
        if " to " in part:
            return {"text": lists.get((model, part), lists.get(part, "none"))}
        if part.endswith("size"):
            return size(0.5 if "blank" in part else large)
        return yes(0.99 if part.endswith("lid") else chief)

    return reply


@pytest.fixture
def bureau(follow):
    def bureau(reply, without=""):
        """The answer, and what each element caught."""
        edit = partial(keeping, ELEMENTS.keys() - without.split())
        answer, decisions, _ = follow("design_bureau", FILTER, reply, edit=edit)
        caught = {name: sum(map(each.count, decisions)) for name, each in ELEMENTS.items()}
        return answer["answer"], {name: count for name, count in caught.items() if count}

    return bureau


def test_the_split_shows_a_model_its_block_alone(follow, bureau):
    answer, decisions, requests = follow("blocks", FILTER, scripted({FIRST: "r1", SECOND: "R10."}))
    assert (answer["answer"], answer["status"], len(decisions)) == (["R1", "R10"], "accepted", 12)
    assert [each["messages"][-1]["content"].count("Pot") for each in requests] == [6, 6]
    assert bureau(scripted({"R1 to R12": "R2", FIRST: "R3"}), "split")[0] == ["R2"]


def test_executors_outvote_the_largest_and_it_breaks_a_tie(follow, bureau):
    reply = scripted({FIRST: "R1", (LARGE, FIRST): "R2"})
    assert bureau(reply, "chief revision") == (["R1"], {"executors": 2})
    assert bureau(reply, "chief revision executors") == (["R2"], {})
    answer, *_ = follow("blocks", FILTER, reply, ensemble=[SMALL, LARGE])
    assert (answer["answer"], answer["reason"]) == (["R2"], "in doubt: R1, R2")


def test_an_id_from_outside_the_block_is_discarded(bureau):
    reply = scripted({FIRST: "R1, R12"})
    assert bureau(reply) == (["R1"], {"foreign_ids": 3})
    assert bureau(reply, "foreign_ids")[0] == ["R1", "R12"]


def test_overlapping_blocks_must_agree(bureau):
    reply = scripted({FIRST: "R4, R5", BETWEEN: "R4"}, chief=0.01)
    assert bureau(reply) == (["R4"], {"cross_review": 3, "chief": 1})
    assert bureau(reply, "cross_review") == (["R4", "R5"], {})


def test_format_control_voids_a_reply_that_is_no_list(bureau):
    reply = scripted({SECOND: "R11 does not match"}, chief=0.01)
    assert bureau(reply) == ([], {"format_control": 18, "chief": 3})
    assert bureau(reply, "format_control") == (["R11"], {})


def test_the_chief_settles_a_dispute_and_revision_what_the_chief_doubts(bureau):
    dispute = {(SMALL, FIRST): "R2"}
    assert bureau(scripted(dispute)) == (["R2"], {"executors": 1, "chief": 1})
    assert bureau(scripted(dispute), "chief revision")[0] == []
    unsure = scripted(dispute, chief=0.45)
    assert bureau(unsure) == (["R2"], {"executors": 1, "chief": 1, "revision": 1})
    assert bureau(unsure, "revision")[0] == []


def test_the_cascade_escalates_single_records(follow):
    def reply(model, request):
        item, subject = request["part"].split(": ")
        if subject != "size":
            return yes(0.9999)
        chances = {"R1": 0.9999, "R10": 0.8 if model == LARGE else 0.4, "(blank)": 0.5}
        return size(chances.get(item, 0.0001))

    answer, decisions, _ = follow("read_cascade", FILTER, reply)
    assert (answer["answer"], answer["status"]) == (["R1", "R10"], "accepted")
    assert [each["item"] for each in decisions if each["model"] == LARGE] == ["R10"]


def test_a_models_label_bias_is_taken_out(follow):
    def reply(_, request):
        item, subject = request["part"].split(": ")
        return size({"R1": 0.99, "(blank)": 0.9}.get(item, 0.7)) if subject == "size" else yes(0.9)

    assert follow("read", FILTER, reply)[0]["answer"] == ["R1"]


def test_a_list_that_was_cut_leaves_the_records_that_it_lacks_in_doubt(follow):
    cut = {"text": ", ".join(f"R{n}" for n in range(1, 11)), "finish": "length"}
    answer, *_ = follow("whole", FILTER, cut, ensemble=[LARGE])
    assert (len(answer["answer"]), answer["reason"]) == (10, "in doubt: R11, R12")


@pytest.mark.parametrize("model", [SMALL, LARGE])
def test_a_reply_that_names_no_record_confirms_no_absence(follow, model):
    answer, *_ = follow("blocks", FILTER, scripted({(model, SECOND): "10"}))
    assert (answer["answer"], answer["reason"]) == ([], "in doubt: R7, R8, R9, R10, R11, R12")


def test_a_record_too_long_for_the_model_is_left_for_review(follow):
    def reply(_, request):
        return {"error": "too long"} if request["part"] == "R3" else yes(0.01)

    answer, *_ = follow("rows", FILTER, reply)
    assert (answer["status"], answer["reason"]) == ("review", "in doubt: R3")


@pytest.mark.parametrize(
    ("condition", "wanted"),
    [
        ("the Team is SALES", ["sales"]),
        ("team is not sales", ["help or repair", "legal"]),
        ("its team is sales or legal.", ["sales", "legal"]),
        ("team = help or repair", ["help or repair"]),
        ("o team não é legal", ["sales", "help or repair"]),
        ("the team is late", ["Yes"]),
        ("is about a mortgage", ["Yes"]),
    ],
)
def test_a_condition_compares_a_field_or_is_a_yes_or_no(condition, wanted):
    assert comparison(condition, {"team": ["sales", "help or repair", "legal"]}).wanted == wanted


@given(st.integers(1, 40), st.integers(1, 20), st.integers(0, 19))
def test_blocks_are_consecutive_and_leave_out_no_record(count, size, overlap):
    overlap %= size
    cut = blocks(list(range(count)), size, overlap)
    assert all(len(block) == size for block in cut[:-1])
    assert cut[0] + [each for block in cut[1:] for each in block[overlap:]] == list(range(count))
    assert all(len(block) > overlap for block in cut[1:])


@given(
    st.lists(st.sampled_from(["T1", "T10", "a-1.2", "é"]), min_size=1), st.text("., \n", max_size=3)
)
def test_a_list_gives_back_its_ids_and_no_part_of_one(named, gap):
    known = {each.casefold() for each in named}
    assert words_in(f" {gap}".join(named)) == known
    assert is_list(", ".join(named), known) and not is_list(", ".join([*named, "T2"]), known)
