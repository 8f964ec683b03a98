"""Amounts and dates as people write them come back whole, or with a doubt."""

from datetime import date
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_compact_decimal, format_currency
from hypothesis import given
from hypothesis import strategies as st

from bureau.cascade.kinds.candidates import MEASURED, candidates_of
from bureau.cascade.kinds.quoting import reading_of
from bureau.cascade.values.conventions import read_span
from bureau.cascade.values.locales import conventions_of
from bureau.cascade.values.spans import spans_in
from bureau.files.shipped import ROOT
from tickets import load

CASES = load(ROOT / "tests" / "cases" / "values.csv")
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


SCALES = (
    "250 TEUR|250 T€|1,5 Mill. Euro|12 MEUR|$3 bil|$2.1 T|12,5 mdp|TEUR 250|T€ 250|k€ 250|M€ 2,5"
    "|Mio. EUR 12,5|a $5-million deal|$3  million|Loss: $(1.2) million|between $2 and $3 million"
    "|zwischen 2 und 3 Millionen|Sales 4.50 (in $ millions)|Revenue ($M): 4.50|4.50 in USD '000"
    "|4,50 in T€|4,50 (miles de euros)|4,50 em R$ mil|4.50 (thousands)"
)
SIGNS = (
    "CR 45.00|$45.00 (CR)|$45.00 credit|(-) R$ 45,00|R$ 45,00 (-)|./. 45,00 €|1.250,00 S"
    "|1.250,00 € Soll|120,00 € débiteur|1.250,00 D em conta"
)
PARTS = (
    "£5 50p|twelve dollars and 50 cents|12 reais e cinquenta centavos|12 euros cinquante"
    "|2 mil e quinhentos reais|R$ 1 milhão e duzentos mil|$1, 200.00|$19 99|$1'200.000"
    "|Pack of 12 150,00 €"
)


@pytest.mark.parametrize("text", f"{SCALES}|{SIGNS}|{PARTS}".split("|"))
def test_an_amount_whose_scale_sign_or_part_is_not_taken_in_is_doubted(text):
    assert read(text, "money", "en-US")[0][1]


@pytest.mark.parametrize(
    "text",
    [
        "du 1er au 30 avril 2026",
        "de 1º a 30 de abril de 2026",
        "vom 3. bis zum 5. März 2026",
        "desde el 3 hasta el 5 de marzo de 2026",
        "April 1 thru April 30, 2026",
        "Monday, March 2 - Friday, March 6, 2026",
        "3./4. März 2026",
        "the twenty-first of March 2026",
        "2 out of 2000 were faulty",
        "Sort code 20-12-25",
        "Q1 March 2026",
        "Week 12, March 2026",
        "On 5 May, 1500 guests came",
    ],
)
def test_no_sure_date_is_made_of_a_range_or_of_other_numbers(text):
    assert all(doubt for _, doubt, _ in read(text, "date", "en-GB"))


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("250 Tsd. €", "money", "250000"),
        ("$12 and 50 cents", "money", "12.5"),
        ("Total TTC 1 200,00 €", "money", "1200.00"),
        ("Total: $1,234.00USD", "money", "1234.00"),
        ("a los 15 días del mes de marzo del año 2026", "date", "2026-03-15"),
        ("1ro de marzo de 2026", "date", "2026-03-01"),
    ],
)
def test_a_longer_form_is_read_whole(text, kind, value):
    assert [each[:2] for each in read(text, kind, "en-US")] == [(value, "")]


def found_in(lines, field, kind):
    return candidates_of({"text": lines.replace(";", "\n"), "fields": {field: kind}}, field)


@pytest.mark.parametrize(
    ("bill", "total"),
    [
        ("Item 100.00;Total 100.00;Discount 10.00;Total after discount 90.00", "90.00"),
        ("Subtotal 100.00;Total 100.00;Coupon -10.00;Order total 90.00", "90.00"),
        ("Produto 100,00;Valor total R$ 100,00;Desconto 10,00;Valor líquido R$ 90,00", "90.00"),
        ("Artikel 60,00;Artikel 40,00;Summe 100,00;Rabatt 10,00;Rechnungsbetrag 90,00", "90.00"),
        ("Beratung 100,00;Summe 100,00;MwSt 19,00;Gesamt inkl. MwSt 119,00", "119.00"),
        ("Gesamtersparnis 20,00;Aktion 20,00;Gesamtbetrag 15,00", "15.00"),
        ("Item 100.00;Total 100.00;Deposit paid 30.00;Balance 70.00", "100.00"),
    ],
)
def test_the_total_is_the_one_that_the_bill_ends_on(bill, total):
    assert [*found_in(bill, "total", "money").spans[0].readings.values()] == [total]


def test_a_rule_serves_only_a_field_with_a_plain_name():
    text = "25/12/2026;Subtotal 100.00;Tax 8.00;Total 108.00"
    plain = "total totalAmount valor_total monto_total montant_total Gesamtbetrag Rechnungsbetrag"
    assert all(found_in(text, name, "money").rule for name in plain.split())
    assert all(found_in(text, name, "date").rule for name in ("Date", "data", "fecha", "Datum"))
    others = "totalTax totalTip Gesamtsteuer total_adjustments zu_zahlen"
    assert not any(found_in(text, name, "money").rule for name in others.split())
    others = "value_date tax_date PO_date date_2 期日"
    assert not any(found_in(text, name, "date").rule for name in others.split())


@pytest.mark.parametrize(
    "other",
    [
        "Ordered on 3/14",
        "Am 14.03.",
        "today",
        "last Monday",
        "dia 5",
        "31/02/2026",
        "2026年3月15日",
    ],
)
def test_a_date_is_not_the_only_one_if_another_day_is_named(other):
    assert found_in("Sent;Thursday, 30/04/2026", "date", "date").rule
    assert not found_in(f"{other};30/04/2026", "date", "date").rule


@pytest.mark.parametrize("label", ["DOB:", "Coupon valid until", "Vencimento", "zahlbar bis"])
def test_a_date_with_a_role_is_left_to_the_model(label):
    assert not found_in(f"{label} 30/04/2026", "date", "date").rule
