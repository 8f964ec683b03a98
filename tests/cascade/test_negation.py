"""A condition counts as free of negation only in a language whose negations are known."""

import unicodedata

import pytest

from bureau.cascade.negation import has_negation, is_known_language

# A plain condition, and then negated ones.
KNOWN = [
    ("is about health", "is not about health", "isn\u2019t about health", "is NOT about health"),
    ("is about a university", "is unrelated to health", "is a non-medical text", "is nonmedical"),
    ("is about wireless units", "is a useless review", "is about anything but health"),
    ("mentions shipping delays", "mentions no delay", "is irrelevant to us", "the topic != sport"),
    ("fala de erro no boleto", "não fala da entrega", "é um pedido sem nota", "nao fala disso"),
    ("habla de la entrega", "no habla de la entrega", "el cliente no está contento"),
    ("menciona una queja", "no menciona", "menciona que no", "es una queja sin motivo"),
    ("parle de la santé", "ne parle pas de la santé", "n'est plus client", "est sans rapport"),
    ("parla di salute", "non parla di salute", "è privo di errori"),
    ("ist eine Beschwerde", "ist keine Beschwerde", "der Kunde ist unzufrieden", "ist nutzlos"),
    ("gaat over het weer", "gaat niet over het weer", "de klant is ontevreden"),
    ("говорит про доставку", "не говорит про доставку", "клиент недоволен", "отзыв без жалоб"),
    ("是关于健康的", "不是关于健康的", "与健康无关", "沒有提到價格"),
    ("健康に関する", "健康に関係ない", "配送に言及していません", "健康以外の話題"),
]
UNKNOWN = [
    "sağlıkla ilgili olmayan",  # noqa: RUF001
    "teslimattan bahsetmiyor",
    "on terveyteen liittymätön",
    "ei koske terveyttä",
    "netýká se zdraví",
    "nie dotyczy zdrowia",
    "nem az egészségről szól",
    "nu este despre sport",
    "handlar inte om sport",
    "haihusu afya",
    "on asiaton",
    "ez da osasunari buruz",
    "tidak tentang kesehatan",
    "건강과 관련이 없다",
    "لا يتعلق بالصحة",
    "δεν αφορά την υγεία",
    "स्वास्थ्य के बारे में नहीं है",
    "ไม่เกี่ยวกับสุขภาพ",
]


@pytest.mark.parametrize("among_english", [False, True])
@pytest.mark.parametrize("conditions", KNOWN)
def test_a_negation_is_told_from_a_plain_condition(conditions, among_english):
    found = [has_negation(each, among_english) for each in conditions]
    assert found == [False] + [True] * (len(conditions) - 1)
    assert is_known_language(conditions[0], among_english)


@pytest.mark.parametrize("among_english", [False, True])
@pytest.mark.parametrize("condition", UNKNOWN)
def test_a_negation_in_any_other_language_is_never_missed(condition, among_english):
    assert has_negation(condition, among_english)


def test_a_single_word_is_taken_to_be_in_the_language_of_the_texts():
    assert not has_negation("refund", True)
    assert has_negation("unpaid", True) and has_negation("refund", False)


def test_decomposed_accents_do_not_hide_a_negation():
    assert has_negation(unicodedata.normalize("NFD", "o texto não fala da entrega"), False)
