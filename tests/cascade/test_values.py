from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.cascade.values.fields import FIELD_TYPES, occurs_in
from bureau.cascade.values.tax_ids import has_right_check_digits, parse_tax_id, stands_in

parse_number, parse_date = FIELD_TYPES["money"], FIELD_TYPES["date"]


@pytest.mark.parametrize(
    ("written", "number"),
    [
        ("R$ 14.850,20", "14850.20"),
        ("14.850.20", "14850.20"),
        ("32.400.00", "32400"),
        ("R$1200,00", "1200"),
        ("1200.5", "1200.5"),
        ("1,200.50", "1200.50"),
        ("1.200", "1200"),
        ("1.250.000", "1250000"),
        ("0,125", "0.125"),
        ("3.400,00 reais", "3400"),
        ("R$\u00a01 200,00", "1200"),
        ("R$ 980.", "980"),
        ("-R$ 5,00", "-5"),
    ],
)
def test_amounts_are_read(written, number):
    assert parse_number(written) == float(number)


@pytest.mark.parametrize("written", ["", "R$", "1,200", "1.2.3", "10 e 20", "1e9", "9" * 400])
def test_an_ambiguous_or_broken_amount_is_not_guessed(written):
    assert parse_number(written) is None


@given(st.integers(0, 10**13), st.sampled_from([".,", "..", ",.", " ,"]))
def test_any_amount_survives_being_written(cents, marks):
    written = f"{cents // 100:,}".replace(",", marks[0]) + f"{marks[1]}{cents % 100:02}"
    assert parse_number(written) == cents / 100
    assert occurs_in(f"Pago: R$ {written}, à vista.", "money", cents / 100)


@given(st.text() | st.text("0123456789.,/- R$AB"), st.sampled_from(list(FIELD_TYPES)))
def test_a_value_that_is_read_is_found_again_in_normal_form(text, kind):
    value = FIELD_TYPES[kind](text)
    if isinstance(value, str):
        assert FIELD_TYPES[kind](value) == value
        assert occurs_in(f"({value})", kind, value)


@pytest.mark.parametrize("tax_id", ["111.444.777-35", "11.222.333/0001-81", "12.ABC.345/01DE-35"])
def test_only_one_pair_of_check_digits_is_right(tax_id):
    right = [n for n in range(100) if has_right_check_digits(f"{tax_id[:-2]}{n:02}")]
    assert right == [int(tax_id[-2:])]


def test_tax_ids_get_one_form():
    assert parse_tax_id("12abc34501de35") == "12.ABC.345/01DE-35"
    assert parse_tax_id("CPF: 11144477735") == "111.444.777-35"
    assert parse_tax_id("1114447773") is None
    assert parse_tax_id("12.ABC.345/01DE-3X") is None
    assert not has_right_check_digits("111.111.111-11")


@pytest.mark.parametrize(
    ("text", "present"),
    [
        ("CPF 111.444.777-35.", True),
        ("CPF11144477735, valor 10", True),
        ("CPF 111 444 777 - 35", True),
        ("chave 9911144477735", False),
        ("CNPJ 11.144.477/7350-12", False),
        ("CNPJ 99.911.144/4777-35", False),
    ],
)
def test_a_part_of_a_longer_number_is_no_tax_id(text, present):
    assert stands_in("111.444.777-35", text) is present


@given(
    st.dates(date(1970, 1, 1), date(2068, 1, 1)),
    st.sampled_from(["%d/%m/%Y", "%Y-%m-%d", "%d.%m.%y"]),
)
def test_any_date_survives_being_written(day, form):
    assert parse_date(f"Vence em {day.strftime(form)}.") == day.isoformat()


def test_dates_with_names_and_impossible_dates():
    assert parse_date("1º de Março de 2026") == parse_date("March 1, 2026") == "2026-03-01"
    assert parse_date("31/02/2026") is None
