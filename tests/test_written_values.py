"""Amounts and dates as people write them come back whole, or with a doubt."""

from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from babel.dates import format_date
from babel.numbers import format_compact_decimal, format_currency
from hypothesis import given
from hypothesis import strategies as st

from bureau.kinds.candidates import MEASURED, candidates_of
from bureau.kinds.quoting import reading_of
from bureau.values.conventions import read_span
from bureau.values.locales import conventions_of
from bureau.values.spans import spans_in
from tickets import load

CASES = load(Path(__file__).parent / "cases" / "values.csv")
LOCALES = st.sampled_from(
    ["en_US", "en_GB", "en_IN", "pt_BR", "pt_PT", "es_ES", "es_MX", "fr_FR", "de_DE", "de_CH"]
)
PLAIN = st.sampled_from(
    [
        ("", ""),
        ("Total: ", "\n"),
        ("Paid today\n", "\nThank you"),
        ("Montant : ", "."),
        ("a\t", ";"),
    ]
)
BEFORE = st.lists(st.sampled_from([*" \n:,.;#/()-", "Room", "No.", "12", "7", "de"]), max_size=4)
AFTER = st.lists(st.sampled_from([*" \n:,.;/()-", "items", "12", "7", "am", "e"]), max_size=4)
CENTS = st.integers(-(10**11), 10**11) | st.integers(-999, 999)
DAYS = st.dates(date(1900, 1, 1), date(2099, 1, 1))


def read(text, kind, locale):
    return [(*read_span(span, conventions_of(locale)), span) for span in spans_in(text, kind)]


def money(cents, locale, currency, form):
    return format_currency(Decimal(cents) / 100, currency, locale=locale, format_type=form)


MONEY = st.tuples(
    CENTS,
    LOCALES,
    st.sampled_from(["USD", "EUR", "BRL", "GBP", "INR", "CHF"]),
    st.sampled_from(["standard", "accounting"]),
)


@given(MONEY, PLAIN)
def test_an_amount_in_any_locales_form_comes_back_whole(amount, around):
    [(value, *_)] = read(money(*amount).join(around), "money", amount[1])
    assert Decimal(value) * 100 == amount[0]


@given(st.integers(1, 999), st.sampled_from([3, 6, 9]), LOCALES, st.sampled_from(["short", "long"]))
def test_a_scale_is_taken_in_or_doubted(digits, power, locale, form):
    number = digits * 10**power
    written = format_compact_decimal(number, format_type=form, locale=locale, fraction_digits=3)
    found = read(f"Total: € {written}", "money", locale)
    assert found and all(doubt or Decimal(value) == number for value, doubt, _ in found)


@given(MONEY, BEFORE, AFTER)
def test_in_any_surroundings_an_amount_comes_back_or_is_doubted(amount, before, after):
    before, written = "".join(before) + "\n", money(*amount)
    found = read(f"{before}{written} {''.join(after)}", "money", amount[1])
    its = [e for e in found if e[2].start < len(before + written) and e[2].end > len(before)]
    assert its and all(doubt or Decimal(value) * 100 == amount[0] for value, doubt, _ in its)


@given(DAYS, LOCALES, st.sampled_from(["medium", "long", "full"]), PLAIN)
def test_a_date_in_any_locales_form_comes_back_sure(day, locale, form, around):
    found = read(format_date(day, form, locale).join(around), "date", locale)
    assert [each[:2] for each in found] == [(day.isoformat(), "")]


@given(DAYS, LOCALES, st.sampled_from(["medium", "long"]), BEFORE, AFTER)
def test_in_any_surroundings_a_date_comes_back_or_is_doubted(day, locale, form, before, after):
    before, written = "".join(before) + " ", format_date(day, form, locale)
    found = read(f"{before}{written} {''.join(after)}", "date", locale)
    its = [e for e in found if e[2].start < len(before + written) and e[2].end > len(before)]
    assert its and all(doubt or value == day.isoformat() for value, doubt, _ in its)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Total: 10-20 dollars", "money"),
        ("Total: 45.00 CR", "money"),
        ("Total: 5万", "money"),
        ("Total: 12 mil M €", "money"),
        ("Total: € 3 mM", "money"),
        ("Amounts in thousands. Total: 1,250.00", "money"),
        ("The fee ($40.00) is due", "money"),
        ("Born 04/12/25", "date"),
        ("April 1 - April 30, 2026", "date"),
    ],
)
def test_what_is_left_unexplained_is_a_doubt(text, kind):
    found = read(text, kind, "en-US")
    assert found and all(doubt for _, doubt, _ in found)


def likeliest(case):
    """Its value, and whether a rule accepts that with no model."""
    field = "date" if case["type"] == "date" else "total"
    conventions = conventions_of(case["locale"]) if case["locale"] else []
    task = {"text": case["text"], "fields": {field: case["type"]}, "conventions": conventions}
    if not (found := candidates_of(task, field)).spans:
        return "", False
    reading = reading_of(task, field, found.spans[0], 1)
    value = reading["value"] if field == "date" else f"{Decimal(reading['value']).normalize():f}"
    return value, not reading["doubt"]


def test_the_cases_are_read_right_and_none_wrong_without_a_doubt():
    found = [(case, *likeliest(case)) for case in CASES]
    wrong = {case["text"]: is_sure for case, value, is_sure in found if value != case["right"]}
    assert wrong == {"Total: twelve dollars": False}


def test_a_rule_that_spares_the_model_was_measured_right_often_enough():
    assert all(right >= 0.98 * answered >= 98 for right, answered in MEASURED.values())
