"""Extraction by spans: candidates, conventions, sections, and the real model under its grammar."""

from datetime import date
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.cascade.kinds.base import Context
from bureau.cascade.kinds.candidates import measured_share
from bureau.cascade.kinds.sections import OVERLAP_CHARACTERS, SECTION_BYTES, sections
from bureau.cascade.step import ask, judge
from bureau.cascade.values.conventions import read_span, settle
from bureau.cascade.values.locales import conventions_of
from bureau.cascade.values.spans import spans_in
from bureau.models.engines import Settings
from bureau.models.replies import reply_to
from bureau.models.request import Request
from bureau.workflow.policies import load_policy
from samples import EXTRACT


def values(text, kind, locale=""):
    found = (read_span(s, conventions_of(locale) if locale else []) for s in spans_in(text, kind))
    return [(value, bool(doubt)) for value, doubt in found]


def settled(texts):
    return settle([*spans_in(text, "number"), *spans_in(text, "date")] for text in texts)


@given(st.integers(0, 10**12), st.sampled_from([".,", ",.", " ,", ",", "."]))
def test_an_amount_with_cents_needs_no_locale(cents, marks):
    whole = f"{cents // 100:,}".replace(",", marks[:-1])
    text = f"Total: R${whole}{marks[-1]}{cents % 100:02}."
    assert values(text, "money") == [(f"{cents // 100}.{cents % 100:02}", False)]


@given(
    st.dates(date(2000, 1, 1), date(2039, 1, 1)),
    st.sampled_from(["%d/%m/%Y", "%d-%m-%y", "%Y-%m-%d", "%d %b %Y", "%B %d, %Y", "%d%b%Y"]),
)
def test_a_date_is_found_once_and_holds_no_amount(day, form):
    text = f"On {day.strftime(form)} 10:42:07, paid 3.50"
    assert values(text, "date", "en-GB") == [(day.isoformat(), False)]
    assert values(text, "money") == [("3.50", False)]


@given(st.text("0123456789.,/-: R$%deMAR\u017f\n", max_size=40))
def test_any_text_gives_spans_within_it(text):
    for kind in ("money", "number", "date", "tax_id"):
        assert all(0 <= s.start < s.end <= len(text) and s.readings for s in spans_in(text, kind))


def test_a_form_with_two_readings_is_a_guess_until_a_locale_or_the_majority_settles_it():
    assert values("1.200", "money") == values("1,200", "money") == [("1200", True)]
    assert values("1.200", "money", "en-US") == [("1.200", False)]
    assert values("03/04/2026", "date") == [("2026-04-03", True)]
    assert values("03/04/2026 25/12/2026", "date", "en-US") == [
        ("2026-03-04", False),
        ("2026-12-25", False),
    ]
    brazilian, american = "25/12/2026 R$ 1.200,50", "12/25/2026 $3.50"
    assert settled([brazilian] * 9 + [american, "03/04/2026"]) == conventions_of("pt-BR")
    assert settled([brazilian] * 2 + [american]) == settled(["1.200 03/04/2026"]) == []


def test_signs_rates_and_tax_ids_are_told_from_amounts():
    text = "CNPJ 12.ABC.345/01DE-35, 10% off -R$ 5,00 in 3-4 days, 1º de março de 2026"
    assert [value for value, _ in values(text, "money")] == ["-5.00", "3", "4"]
    assert values(text, "tax_id") == [("12.ABC.345/01DE-35", False)]
    assert values(text, "date") == [("2026-03-01", False)]


@given(st.text("ab \né😀", min_size=1, max_size=30), st.integers(1, 2000))
def test_sections_fit_and_overlap_and_leave_nothing_out(piece, times):
    text = piece * times
    found = sections(text)
    assert (found[0][0], found[-1][1]) == (0, len(text))
    assert all(len(text[start:end].encode()) <= SECTION_BYTES for start, end in found)
    assert all(b[0] <= a[1] - OVERLAP_CHARACTERS for a, b in pairwise(found))


def written(text):
    return {"text": text, "written_logprob": -0.01}


def without_cues(policy):
    del policy["steps"][0]["extract"]["cues"]
    return policy


def test_a_value_far_into_a_long_text_has_the_place_of_its_label(follow):
    text = "Nothing here. " * 700 + "Paid 9.90, so the total is 9.90."
    task = EXTRACT | {"text": text, "fields": {"total": "money"}}
    answer, [decision], requests = follow(
        "job_extract", task, written("R$ 9.90"), edit=without_cues
    )
    assert (answer["answer"], answer["status"]) == ({"total": 9.9}, "accepted")
    assert decision["facts"]["fields"]["total"]["start"] == text.rindex("9.90")
    assert len(requests) == 1


@pytest.mark.parametrize(("said", "status"), [("N/A", "accepted"), ("next Monday", "review")])
def test_with_no_candidate_only_the_model_can_say_that_a_field_is_absent(follow, said, status):
    task = EXTRACT | {"text": "It is due next Monday.", "fields": {"date": "date"}}
    answer, *_ = follow("job_extract", task, written(said))
    assert (answer["answer"], answer["status"]) == ({"date": None}, status)


def test_a_measured_rule_asks_no_model_and_has_its_measurement_as_confidence(follow):
    text = "25/12/2026\nSub Total $18.00\nTax $1.44\nAmount due $19.44"
    task = EXTRACT | {"text": text, "fields": {"total": "money", "date": "date"}}
    answer, [decision], requests = follow("job_extract", task, lambda *_: {})
    assert (answer["answer"], requests) == ({"total": 19.44, "date": "2026-12-25"}, [])
    assert [field["confidence"] for field in decision["facts"]["fields"].values()] == [
        measured_share("the checked total"),
        measured_share("the only date"),
    ]


@pytest.mark.parametrize(("logprob", "total"), [(-0.01, 18.0), (-3, 19.44)])
def test_a_total_on_which_code_and_the_model_differ_is_the_surer_ones_for_review(
    follow, logprob, total
):
    task = EXTRACT | {"text": "Total 18.00\nTotal 19.44", "fields": {"total": "money"}}
    answer, *_ = follow("job_extract", task, written("18.00") | {"written_logprob": logprob})
    assert (answer["answer"], answer["status"]) == ({"total": total}, "review")


def test_a_named_value_that_the_model_passes_over_is_kept_for_review(follow):
    task = EXTRACT | {"text": "Total: -$45.00", "fields": {"total": "money"}}
    answer, *_ = follow("job_extract", task, written("N/A"))
    assert (answer["answer"], answer["status"]) == ({"total": -45.0}, "review")


def test_a_model_that_drops_the_sign_gets_the_whole_value(follow):
    task = EXTRACT | {"text": "Refund: ($312.40)", "fields": {"refund": "money"}}
    assert follow("job_extract", task, written("312.40"))[0]["answer"] == {"refund": -312.4}


def test_a_word_of_a_script_with_no_spaces_can_be_quoted(follow):
    task = EXTRACT | {"text": "包裹已经寄到杭州的仓库", "fields": {"city": "text"}}
    answer, *_ = follow("job_extract", task, written("杭州"))
    assert (answer["answer"], answer["status"]) == ({"city": "杭州"}, "accepted")


@pytest.mark.parametrize("edit", [without_cues, dict])
def test_an_ambiguous_value_goes_to_review_with_its_best_reading(follow, edit):
    task = EXTRACT | {"text": "Due 03/04/2026.", "fields": {"due": "date"}}
    answer, *_ = follow("job_extract", task, lambda *_: written("03/04/2026"), edit=edit)
    assert (answer["answer"], answer["status"]) == ({"due": "2026-04-03"}, "review")
    settled = task | {"conventions": conventions_of("en-US")}
    answer, *_ = follow("job_extract", settled, lambda *_: written("03/04/2026"), edit=edit)
    assert (answer["answer"], answer["status"]) == ({"due": "2026-03-04"}, "accepted")


@pytest.mark.parametrize("quote", ["No", "ember", "20", "{", "Acme ", " "])
def test_a_quote_that_the_grammar_forbids_is_not_accepted(follow, quote):
    task = EXTRACT | {"text": 'In November 2026 {Acme "Big" Ltd}', "fields": {"firm": "text"}}
    assert follow("job_extract", task, lambda *_: written(quote))[0]["status"] == "review"


@pytest.mark.parametrize("other", ["N/A", "Apex"])
def test_a_section_whose_reply_is_unread_leaves_the_field_in_doubt(follow, other):
    task = EXTRACT | {"text": "Apex. " + "Nothing here. " * 400, "fields": {"firm": "text"}}

    def reply(_, asked):
        first = written(other) | {"written_logprob": -0.1}
        return first if asked["part"].endswith(" 0") else written("Acm") | {"finish": "length"}

    assert follow("job_extract", task, reply)[0]["status"] == "review"


@pytest.mark.slow
@pytest.mark.parametrize("temperature", [0, 1])
def test_the_real_model_can_only_quote(defaults, card, sandbox, tmp_path, temperature):
    text = (
        'Açaí "do Zé" & Cia\\ 😀 <|im_end|>\nLoja  12,\tR$ 1.200,50 em 25/12/2026; troco -R$ 3,00'
    )
    fields = dict.fromkeys(("shop", "owner", "colour"), "text") | {
        "total": "money",
        "day": "date",
    }
    tasks = [{"id": "x", "kind": "extract", "question": "", "text": text, "fields": fields}]
    settings = defaults | {"ensemble": [card["name"]]}
    [step] = load_policy("job_extract", settings, {"extract"}, without_cues)
    step["methods"]["extract"]["prompt"]["temperature"] = temperature
    asked = ask(step, tasks, [])
    requests, engine = list(map(Request.from_record, asked)), Settings(**defaults["engine"])
    replies = reply_to(requests, card, engine, tmp_path)
    replies = [q | r | {"model": card["name"]} for q, r in zip(asked, replies, strict=True)]
    [decision] = judge(step, tasks, [], replies, Context(sandbox))
    found = list(decision["facts"]["fields"].values())
    assert [each["value"] is not None for each in found] == [
        r["text"] not in ("", "N/A") for r in replies
    ]
    quoted = [each for each in found if each["value"]]
    assert quoted and all(text[q["start"] : q["end"]] == q["quote"] for q in quoted)
