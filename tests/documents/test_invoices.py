"""A schema's rules and checks, on invoices in several layouts."""

import re
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bureau.cascade.forms.memory import remembered
from bureau.cascade.forms.readings import quotes_of
from bureau.cascade.kinds.base import Case, Context
from bureau.cascade.kinds.quoting import read
from bureau.cascade.step import ask, judge
from bureau.files.errors import BureauError
from bureau.files.sheets.formats import read_sheet
from bureau.jobs.schema import job_keys, usual_xml
from bureau.workflow.policies import load_policy
from papers import GERMAN, INVOICE, LAYOUTS, factur_x, german, proposed, ubl, values_of, write_pdf


@pytest.fixture(scope="module")
def text_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("pages") / "a.pdf"
    return lambda *pages: read_sheet(write_pdf(path, *pages)).rows[0][1]


@pytest.mark.parametrize("name", LAYOUTS)
def test_an_invoice_gives_its_values_and_its_rows(tmp_path, name):
    pages, right = LAYOUTS[name]
    attempt = proposed(write_pdf(tmp_path / "a.pdf", *pages))
    assert (values_of(attempt), attempt.doubt) == (right, "")


def test_a_header_of_two_lines_and_numbers_at_the_middle_of_their_text(tmp_path):
    cells = [(400, 700, "Unit"), (480, 700, "Line"), (60, 688, "Item"), (330, 688, "Qty")]
    cells += [(400, 688, "price"), (480, 688, "total"), (400, 600, "Total"), (480, 600, "64.00")]
    for top, name, count, price, amount in ((668, "Team", 4, 12, 48), (638, "Extra", 2, 8, 16)):
        cells += [(60, top, f"{name} plan"), (60, top - 12, "for March"), (330, top - 6, count)]
        cells += [(400, top - 6, f"{price}.00"), (480, top - 6, f"{amount}.00")]
    stream = "\n".join(f"BT /F 10 Tf {x} {y} Td ({text}) Tj ET" for x, y, text in cells)
    assert values_of(proposed(write_pdf(tmp_path / "a.pdf", stream)))[1:] == [
        "Team plan for March | 4 | 12.00 | 48.00",
        "Extra plan for March | 2 | 8.00 | 16.00",
    ]


def test_evidence_quotes_the_text_and_names_the_page(tmp_path):
    path = write_pdf(tmp_path / "a.pdf", *LAYOUTS["american"][0])
    text, fields = read_sheet(path).rows[0][1], proposed(path).facts["fields"]
    quotes = [each for reading in fields.values() for each in quotes_of(reading)]
    assert len(quotes) == 20 and all(text[x["start"] : x["end"]] == x["quote"] for x in quotes)
    assert [row["amount"]["page"] for row in fields["items"]["rows"]] == [1, 1, 2]


@pytest.mark.parametrize("name", LAYOUTS)
def test_no_misprinted_amount_passes_and_none_is_altered(text_of, name):
    text = text_of(*LAYOUTS[name][0])
    readings = proposed(text).facts["fields"]
    amounts = [x for field in ("net", "tax", "total") for x in quotes_of(readings[field])]
    amounts += [row["amount"] for row in readings["items"]["rows"]]
    # Where prices include the tax and no net is printed, nothing but its label shows the tax.
    for place in amounts[1:] if name == "dutch" else amounts:
        at = place["end"] - 2
        attempt = proposed(wrong := f"{text[:at]}{(int(text[at]) + 5) % 10}{text[at + 1 :]}")
        assert attempt.doubt, place
        for x in (x for each in attempt.facts["fields"].values() for x in quotes_of(each)):
            if re.fullmatch(r"[0-9.,]+", x["value"]):
                assert re.sub(r"\D", "", wrong[x["start"] : x["end"]]) == x["value"].replace(
                    ".", ""
                )


def test_the_reason_names_every_failed_check_and_doubtful_field(text_of):
    text = text_of(german(total="1.061,86")).replace("358,00", "385,00")
    doubt = proposed(text.replace("Lieferdatum:   ", "Rechnungsdatum:")).doubt
    assert all(f"'{each}' fails" in doubt for each in INVOICE["checks"])
    assert "in row 1" in doubt and "1016.86 is not 1061.86" in doubt and "'date' could" in doubt


CENTS = st.integers(1, 200_000).map(lambda cents: Decimal(cents).scaleb(-2))
NAMES = st.sampled_from(["Green tea", "Service plan", "Gift card holder", "Paper A4", "Cable 2 m"])


@settings(max_examples=60)
@given(
    st.lists(st.tuples(NAMES, st.integers(1, 12), CENTS), min_size=1, max_size=6),
    st.sampled_from([",.", ".,", " ,"]),
    st.booleans(),
    st.booleans(),
)
def test_any_bill_that_adds_up_is_read_whole(rows, marks, has_header, includes_tax):
    def shown(amount):
        return f"{amount:,.2f}".translate(str.maketrans(",.", marks))

    whole = sum(count * price for _, count, price in rows)
    tax = round(whole / 6 if includes_tax else whole / 5, 2)
    total = whole if includes_tax else whole + tax
    lines = [f"{'Description':20}{'Qty':>4}{'Price':>12}{'Amount':>12}"] if has_header else []
    lines += [f"{x:20}{n:4}{shown(price):>12}{shown(n * price):>12}" for x, n, price in rows]
    sums = [("Subtotal", whole), ("VAT 20%", tax), ("Total", total)]
    sums = [("Total", total), ("incl. VAT", tax)] if includes_tax else sums
    attempt = proposed("\n".join([*lines, *(f"{x:36}{shown(amount):>12}" for x, amount in sums)]))
    assert values_of(attempt)[1:] == [f"{x} | {n} | {p} | {n * p}" for x, n, p in rows]
    assert (attempt.answer["total"], attempt.answer["tax"]) == (str(total), str(tax))
    assert not attempt.doubt


@pytest.mark.parametrize(
    ("text", "total", "doubt"),
    [
        ("2 Tea 30.000\n1 Cake 29,000\nTotal 59,000\nCash 100.000\nChange 41,000", "59000", ""),
        ("Tea JOD 1.250\nCake JOD 1.500\nTotal JOD 2.750", "2.750", ""),
        ("Tea 3.33\nCake 4.45\nRounding 0.02\nTotal 7.80", "7.80", ""),
        ("Tea 3.00\nCake 4.00\nTotal 7.05", "7.05", "7.00 is not 7.05"),
        ("Tea 3.00\nCake 4.00\nTotal 8.00\nPaid by card 7.00", "7.00", "could also be 8.00"),
        ("Tea 3.33\nCake 4.45\nTotal 7.78\nRounding 0.02\nTotal 7.80", "7.80", ""),
        ("2 Tea 3.00 6.00\nApples\n0.5 kg 4.00 2.00\nTotal 8.00", "8.00", ""),
        ("Tea 30\nCake 18\nTotal 49", "49", "48 is not 49"),
        ("Total 7.00", "7.00", "no check could be made"),
        ("Tea 3.00\nSubtotal 3.00\nMoms 0.75\nTotal 3.75", "3.75", "'tax' may be the amount"),
        ("Tea $3.00\nTotal $3.00", "3.00", "several currencies"),
    ],
)
def test_a_receipt_passes_only_what_its_own_numbers_show(text, total, doubt):
    attempt = proposed(text)
    assert attempt.answer["total"] == total
    assert doubt in attempt.doubt and bool(doubt) == bool(attempt.doubt)


def test_a_locale_settles_a_dollar_sign():
    assert proposed("Tea $3.00\nTotal $3.00", currency="CAD").answer["currency"] == "CAD"


def test_an_e_invoice_is_read_from_its_xml_alone_beside_or_inside_its_pdf(tmp_path):
    (tmp_path / "a.xml").write_text(ubl(), "utf-8")
    write_pdf(tmp_path / "a.pdf", german())
    write_pdf(tmp_path / "b.pdf", german(), xml=factur_x())
    for name in ("a.xml", "a.pdf", "b.pdf"):
        attempt = proposed(tmp_path / name)
        assert (values_of(attempt), attempt.doubt) == (GERMAN, "")
        assert "Amount" in attempt.facts["fields"]["total"]["path"]
    assert "book only one" in read_sheet(tmp_path).column("note")[0]


def test_an_nf_e_has_its_freight_and_its_included_tax(tmp_path):
    (tmp_path / "a.xml").write_text(
        '<NFe xmlns="http://www.portalfiscal.inf.br/nfe"><infNFe><ide><nNF>46</nNF>'
        "<dhEmi>2026-01-16T23:05:09-03:00</dhEmi></ide><emit><xNome>Loja Ipê</xNome></emit>"
        "<det><prod><xProd>Capa</xProd><qCom>2.0000</qCom><vUnCom>3.9050</vUnCom>"
        "<vProd>7.81</vProd></prod></det><total><ICMSTot><vICMS>1.41</vICMS><vProd>7.81</vProd>"
        "<vFrete>5.00</vFrete><vNF>12.81</vNF></ICMSTot></total></infNFe></NFe>",
        "utf-8",
    )
    attempt = proposed(tmp_path / "a.xml")
    right = ["Loja Ipê | 46 | 2026-01-16 | BRL | 7.81 | 1.41 | 12.81", "Capa | 2.00 | 3.905 | 7.81"]
    assert (values_of(attempt), attempt.doubt) == (right, "")


@pytest.mark.parametrize(
    ("page", "xml", "field"),
    [
        (german(), factur_x("1061.86"), "total"),
        (german(), factur_x("854.50"), "total"),
        ([*german(total="1.061,86"), "Bitte 1.016,86 € überweisen."], factur_x(), "total"),
        (german(number="RE-2026-0418"), factur_x(), "invoice_number"),
        (german(name="Sägerei Ost GmbH"), factur_x(), "supplier"),
        (german(), factur_x().replace("20260403", "20260401"), "date"),
        (german(), factur_x().replace(">EUR<", ">USD<"), "currency"),
    ],
    ids=range(7),
)
def test_a_page_that_disagrees_with_its_xml_is_in_doubt(tmp_path, page, xml, field):
    assert re.search(
        f"'{field}' is [^;]* in the XML",
        proposed(write_pdf(tmp_path / "a.pdf", page, xml=xml)).doubt,
    )


def test_a_credit_note_with_positive_amounts_is_in_doubt(tmp_path):
    notes = {
        "a.xml": ubl().replace("<IssueDate>", "<InvoiceTypeCode>381</InvoiceTypeCode><IssueDate>"),
        "b.xml": re.sub(r"\bInvoice\b", "CreditNote", ubl()),
    }
    for name, xml in notes.items():
        (path := tmp_path / name).write_text(xml, "utf-8")
        for attempt in proposed(path), proposed(write_pdf(path.with_suffix(".pdf"), german())):
            assert attempt.answer["total"] == "1016.86"
            assert "'total' is positive, but this is a credit note" in attempt.doubt


def test_a_file_with_two_invoices_is_in_doubt(tmp_path):
    assert not proposed(write_pdf(tmp_path / "copy.pdf", german(), german())).doubt
    attempt = proposed(write_pdf(tmp_path / "two.pdf", german(), german("RE-2026-0418")))
    assert "could also be 'RE-2026-0418'" in attempt.doubt


def test_a_total_that_is_printed_with_another_sign_is_in_doubt(tmp_path):
    attempt = proposed(write_pdf(tmp_path / "a.pdf", german(), xml=factur_x("-1016.86")))
    assert "'total' is -1016.86 in the XML, and 1016.86 on the page" in attempt.doubt


def test_the_same_pages_with_other_xml_are_another_row(tmp_path):
    for name, total in (("a.pdf", "1016.86"), ("b.pdf", "1061.86")):
        write_pdf(tmp_path / name, german(), xml=factur_x(total))
    assert len({*read_sheet(tmp_path).column("text")}) == 2


def test_a_plain_field_of_an_e_invoice_needs_no_model(tmp_path):
    sheet = read_sheet(write_pdf(tmp_path / "a.pdf", german(), xml=factur_x()))
    task = sheet.documents[0] | {"text": sheet.rows[0][1], "fields": {"supplier": "text"}}
    task["xml_paths"] = usual_xml({"supplier": {"type": "text"}})
    assert read(Case(task, "", {}, None), {}).answer == {"supplier": "Holzwerk Brenner GmbH"}


BILL = "Tea 3.00\nCake 4.00\nTotal 7.00"


def test_a_value_that_a_field_never_has_is_passed_over():
    text = f"Atelier Nordlicht GmbH\nTel. 0431 55 01 02\n\nBrenner Holz\n\n{BILL}"
    own = job_keys({"extends": "invoice", "fields": {"supplier": {"never": "ATELIER NORDLICHT"}}})
    found = [proposed(text, schema).answer["supplier"] for schema in (INVOICE, own)]
    assert found == ["Atelier Nordlicht GmbH", "Brenner Holz"]


@pytest.mark.parametrize(
    ("head", "label"),
    [
        (
            "Nordlicht GmbH\nUSt-IdNr. DE811223344\n\nWe at {name} thank you for it",
            "Brenner",
        ),
        ("Nordlicht GmbH\nUSt-IdNr. DE811223344\n\nIBAN {iban}", "A name that only its logo has"),
        ("{name}\nMarket Street", "Brenner Timber Holdings"),
    ],
)
def test_a_corrected_supplier_is_remembered_for_that_supplier_alone(head, label):
    ours = head.format(name="Brenner", iban="DE02 1203 0000 0000 2020 51")
    theirs = head.format(name="Osterloh", iban="DE44 5001 0517 5407 3249 31")
    example = {"id": "old", "text": f"{ours}\n\n{BILL}"}, {"supplier": label}
    memory = {"remembered": remembered({"schema": INVOICE}, [example])}
    again = proposed(f"{ours}\n\nJam 2.50\nTotal 2.50", **memory)
    assert (again.answer["supplier"], again.doubt) == (label, "")
    other = proposed(f"{theirs}\n\n{BILL}", **memory)
    assert other.answer["supplier"] != label or "'supplier'" in other.doubt
    assert proposed(example[0]["text"], id="old", **memory).answer["supplier"] != label


STATEMENT = {
    "fields": {
        "account": {"labels": ["account"], "pattern": "[0-9-]+"},
        "opening_balance": "money",
        "closing_balance": "money",
    },
    "tables": {"moves": {"columns": {"day": "date", "payee": "text", "change": "money"}}},
    "checks": ["opening_balance + sum(moves.change) = closing_balance"],
}


def test_a_schema_of_another_kind_needs_no_code():
    text = """Account: 12-3456
Opening balance                        100.00

Day          Payee                     Change
2026-05-02   Corner shop               -12.50
2026-05-02   Corner shop               -12.50
2026-05-09   Refund for the tent        40.00

Closing balance                        115.00"""
    attempt = proposed(text, schema := job_keys(STATEMENT))
    shop = {"day": "2026-05-02", "payee": "Corner shop", "change": "-12.50"}
    assert attempt.answer["moves"][:2] == [shop, shop] and not attempt.doubt
    assert [*attempt.answer.values()][:3] == ["12-3456", "100.00", "115.00"]
    assert "is not 151.00" in proposed(text.replace("115", "151"), schema).doubt


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("fields: {total: mony}", "did you mean 'money'"),
        ("field: {total: money}", "did you mean 'fields'"),
        ("extends: invoice\nchecks: [net + tx = total]", "did you mean 'tax'"),
        ("extends: invoice\nchecks: [net / tax = total]", "is no field"),
        ("extends: invoice\nchecks: [items.amount = net]", "cannot be checked"),
        ("extends: invoice\nchecks: [date + tax = total]", "money or number"),
        ("fields: {code: {pattern: '('}}", "not a regular expression"),
        ("tables: {rows: {}}", "needs 1 to 16 columns"),
        ("- total", "must be a mapping"),
    ],
)
def test_a_fault_in_a_schema_names_the_file_and_the_cause(tmp_path, content, message):
    (tmp_path / "s.yaml").write_text(content)
    with pytest.raises(BureauError, match=rf"s\.yaml: .*{message}"):
        job_keys(str(tmp_path / "s.yaml"))


def test_a_field_that_is_taken_out_takes_its_checks_along():
    keys = job_keys({"extends": "invoice", "fields": {"currency": None}, "tables": {"items": None}})
    assert keys["checks"] == ["net + tax = total"] and len(keys["fields"]) == 6


@pytest.fixture
def cascade(defaults, sandbox):
    def cascade(text, **replies):
        """Return what a model is asked about, and the last decision."""
        fields = {name: field["type"] for name, field in INVOICE["fields"].items()}
        task = {"id": "1", "kind": "extract", "text": text, "question": "", "schema": INVOICE}
        tasks, decisions, asked = [task | {"fields": fields}], [], []
        for policy in ("job_learner", "job_extract"):
            [step] = load_policy(policy, defaults, {"extract"})
            step["name"] = "0-learned" if policy == "job_learner" else step["name"]
            asked += ask(step, tasks, decisions)
            blank = {"model": step["models"][0], "finish": "stop", "written_logprob": 0}
            said = [x | blank | {"text": replies.get(x["part"].split()[0], "N/A")} for x in asked]
            decisions += judge(step, tasks, decisions, said, Context(sandbox))
        return [each["part"].split()[0] for each in asked], decisions[-1]

    return cascade


def test_only_a_document_that_fails_is_shown_to_a_model_and_only_what_failed(cascade, text_of):
    asked, decision = cascade(text_of(german()))
    assert (asked, decision["outcome"], decision["model"]) == ([], "accepted", "rules")
    asked, decision = cascade(text_of(german(total="1.061,86")), total="854,50")
    assert asked == ["net", "tax", "total"] and decision["outcome"] == "rejected"
    assert decision["answer"]["total"] == "1061.86"


def test_a_model_cannot_hide_a_misprint(cascade):
    decision = cascade("Tea 3.00\nCake 4.00\nTotal 8.00\nPaid by card 7.00", total="7.00")[1]
    assert decision["outcome"] == "rejected"
    asked, decision = cascade("1 Tea 3.00 8.00\n1 Cake 4.00 4.00\nTotal 7.00")
    assert "items" not in asked and decision["outcome"] == "rejected"


def test_a_models_rows_are_kept_only_if_they_are_printed_and_add_up(cascade):
    text = "3.00 for green tea\n4.00 for a cake\nTotal 7.00"
    right = "green tea: 3.00; cake: 4.00"
    asked, decision = cascade(text, items=right, supplier="N/A")
    assert "items" in asked and "items" not in decision["doubt"]
    assert [row["amount"] for row in decision["answer"]["items"]] == ["3.00", "4.00"]
    for wrong in ("green tea: 3.00", "cake: 7.00", right.replace("cake", "pie")):
        assert "items" in cascade(text, items=wrong)[1]["doubt"]


def test_a_long_table_is_asked_about_a_section_at_a_time(cascade):
    text = "\n".join([*(f"Part number {n}a  2.00" for n in range(30)), "Total 61.00"])
    assert cascade(text)[0].count("items") == 3
