"""A model's value gets a caveat if the text has another of its type that nothing rules out."""

import pytest

from bureau.cascade.types import CAVEAT
from samples import EXTRACT

FIRST, SECOND = "11.222.333/0001-81", "45.997.418/0001-53"
TWO_IDS = f"Tomador: CNPJ {FIRST}\nPrestador: CNPJ {SECOND}"
TWO_DATES = "Date: 2026-03-01\nFällig am 2026-03-31"
TWO_NAMES = "Seller: Willow Florists.\nBuyer: Ana Lima."
TWO_CODES = "Order AB-1021 for 2 lamps.\nInvoice XY-77 follows."


@pytest.fixture
def decide(follow):
    def decide(text, field, kind, said, **keys):
        task = EXTRACT | {"text": text, "fields": {field: kind}} | keys
        reply = {"text": said, "written_logprob": -0.01}
        _, [decision], _ = follow("job_extract", task, lambda *_: reply)
        assert decision["outcome"] == "accepted", "an audit or a study may still accept the row"
        return decision["facts"].get(CAVEAT)

    return decide


@pytest.mark.parametrize(
    ("text", "field", "kind", "said", "rival"),
    [
        (TWO_IDS, "issuer_cnpj", "tax_id", FIRST, SECOND),
        # A word that names only the type does not tell which value has the role.
        (TWO_DATES, "due_date", "date", "2026-03-01", "2026-03-31"),
        ("Miete 900,00 €, Kaution 1.800,00 €", "deposit", "money", "900,00", "1.800,00"),
        ("12 boxes on 3 pallets", "quantity", "number", "3", "12"),
        (TWO_NAMES, "vendor", "text", "Ana Lima", "Willow Florists"),
        (TWO_NAMES, "seller", "text", "Ana Lima", "Willow Florists"),
        ("Flights go from Lisbon to Porto.", "origin", "text", "Porto", "Lisbon"),
        (TWO_CODES, "reference", "text", "XY-77", "AB-1021"),
        ("Gate 12, flight 123", "reference", "text", "12", "123"),
    ],
)
def test_a_rival_that_nothing_rules_out_is_named(decide, text, field, kind, said, rival):
    assert f"'{field}' could also be '{rival}'" in decide(text, field, kind, said)


@pytest.mark.parametrize(
    ("text", "field", "kind", "said"),
    [
        (TWO_IDS, "cnpj_do_prestador", "tax_id", SECOND),
        (TWO_DATES, "date", "date", "2026-03-01"),
        (TWO_NAMES, "buyer", "text", "Ana Lima"),
        (TWO_CODES, "invoice_number", "text", "XY-77"),
        ("Subtotal 18.00\nTax 1.00\nTotal 21.50", "total", "money", "21.50"),
    ],
)
def test_the_name_of_a_field_rules_out_its_rivals(decide, text, field, kind, said):
    assert decide(text, field, kind, said) is None


@pytest.mark.parametrize(
    ("text", "kind", "said", "keys"),
    [
        (f"CNPJ {FIRST}, again {FIRST}", "tax_id", FIRST, {}),
        ("Room 12, for 3 nights: $240.00", "money", "240.00", {}),
        ("Hello. I am Ana Lima, since Monday. Thanks, ANA LIMA", "text", "Ana Lima", {}),
        ("Order AB-1021 for 2 lamps", "text", "AB-1021", {}),
        ("Ana Lima says that the lamp is broken", "text", "the lamp is broken", {}),
        (TWO_IDS, "tax_id", "N/A", {}),
        (TWO_IDS, "tax_id", FIRST, {"lists": ["wanted"]}),
    ],
)
def test_values_of_another_form_and_repeats_are_no_rivals(decide, text, kind, said, keys):
    assert decide(text, "wanted", kind, said, **keys) is None
