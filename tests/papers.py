"""Made-up documents: a small writer of PDFs and scans, and invoices in several layouts."""

# ruff: noqa: E501 (a line of a page stays one line here)
import io
from decimal import Decimal

from pypdf import PdfWriter

from bureau.cascade.forms.proposing import propose
from bureau.files.documents.pictures import picture_of
from bureau.files.sheets.formats import read_sheet
from bureau.jobs.schema import job_keys

INVOICE = job_keys("invoice")


def _width(text, size):
    """Roughly as in Helvetica, and exactly for digits."""
    return size * sum(0.278 if each in " .,:iltf" else 0.556 for each in text)


def _stream(lines):
    """Each line is its text at x = 60, or pairs of x and text. A negative x is the right end."""
    commands = []
    for number, line in enumerate(lines):
        cells = [60, line] if isinstance(line, str) else line
        for x, text in zip(cells[::2], cells[1::2], strict=True):
            left = x if x > 0 else -x - _width(text, 10)
            written = text.encode("cp1252").hex()
            commands.append(f"BT /F 10 Tf {left:.2f} {790 - 14 * number} Td <{written}> Tj ET")
    return "\n".join(commands)


def write_pdf(path, *pages, xml=None):
    """A page is a list of lines, or else a content stream."""
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        stream = page if isinstance(page, str) else _stream(page)
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<</F {font}>>>>>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    end = f"trailer<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes((body + table + end).encode())
    if xml:
        writer = PdfWriter(clone_from=io.BytesIO(path.read_bytes()))
        writer.add_attachment("factur-x.xml", xml.encode())
        writer.write(path)
    return path


def scan_of(folder, lines):
    """Return the picture of a page's upper part, as a scanner would give it."""
    picture = picture_of(pdf := write_pdf(folder / "scanned.pdf", lines), 1, 3_000_000)
    pdf.unlink()
    return picture.crop((0, 0, picture.width, picture.height * (70 + 14 * len(lines)) // 842))


def proposed(source, schema=INVOICE, **keys):
    """Return the rules' attempt at a text, or at a file."""
    if not isinstance(source, str):
        sheet = read_sheet(source)
        source, known = sheet.rows[0][1], sheet.documents[0]
        keys = known | {"typed": "is_xml" in known} | keys
    return propose({"id": "new", "text": source, "schema": schema, "conventions": []} | keys)


def values_of(attempt):
    """Return the fields, and then each row, as lines with bars."""

    def line(values):
        return " | ".join("-" if each is None else each for each in values)

    rows = [line(row.values()) for row in attempt.answer["items"] or []]
    return [line(value for name, value in attempt.answer.items() if name != "items"), *rows]


def german(number="RE-2026-0417", total="1.016,86", name="Holzwerk Brenner GmbH"):
    """The recipient comes first, and the issuer stands on the right and in the foot."""
    return [
        [60, "Atelier Nordlicht GmbH", 380, name],
        [60, "Am Kanal 4", 380, "Sägeweg 12"],
        [60, "24103 Kiel", 380, "79098 Freiburg"],
        [380, "Tel. 0761 555 0142"],
        "",
        [60, "Rechnung", 380, "Rechnungsnummer:", -545, number],
        [380, "Rechnungsdatum:", -545, "03.04.2026"],
        [380, "Lieferdatum:", -545, "01.04.2026"],
        [380, "Kundennummer:", -545, "10442"],
        "",
        [60, "Pos.", 90, "Bezeichnung", -340, "Menge", 350, "Einheit", -470, "Einzelpreis", -545, "Gesamt"],
        [60, "1", 90, "Regalbrett Eiche, geölt,", -340, "4", 350, "Stk.", -470, "89,50 €", -545, "358,00 €"],
        [90, "120 x 30 cm"],
        [60, "2", 90, "Montage vor Ort", -340, "7,5", 350, "Std.", -470, "62,00 €", -545, "465,00 €"],
        [60, "3", 90, "Versand", -340, "1", 350, "pauschal", -470, "31,50 €", -545, "31,50 €"],
        "",
        [350, "Summe netto", -545, "854,50 €"],
        [350, "zzgl. 19 % MwSt.", -545, "162,36 €"],
        [350, "Rechnungsbetrag", -545, f"{total} €"],
        "",
        "Zahlbar bis 17.04.2026 ohne Abzug.",
        "",
        [60, name, 250, "IBAN DE02 1203 0000 0000 2020 51", 450, "USt-IdNr. DE811223344"],
    ]  # fmt: skip


GERMAN = [
    "Holzwerk Brenner GmbH | RE-2026-0417 | 2026-04-03 | EUR | 854.50 | 162.36 | 1016.86",
    "Regalbrett Eiche, geölt, 120 x 30 cm | 4 | 89.50 | 358.00",
    "Montage vor Ort | 7.5 | 62.00 | 465.00",
    "Versand | 1 | 31.50 | 31.50",
]
_FRENCH = [
    "Papeterie Lemoine SARL",
    "8 rue des Tanneurs",
    "69002 Lyon",
    "SIRET 512 345 678 00019",
    [340, "Facturé à :"],
    [340, "Cabinet Morel SAS"],
    [340, "75011 Paris"],
    "",
    "Facture n° F2026/088 du 5 février 2026",
    "Date d'échéance : 07/03/2026",
    "",
    [60, "Désignation", -290, "Qté", -360, "PU HT", -420, "Remise", -470, "TVA", -545, "Total HT"],
    [60, "Imprimante laser", -290, "2", -360, "1 150,00", -420, "10 %", -470, "20 %", -545, "2 070,00"],
    [60, "Livre de comptes", -290, "3", -360, "12,40", -470, "5,5 %", -545, "37,20"],
    [60, "Livre de comptes", -290, "3", -360, "12,40", -470, "5,5 %", -545, "37,20"],
    "",
    [380, "Total HT", -545, "2 144,40 €"],
    [380, "TVA 20 %", -545, "414,00 €"],
    [380, "TVA 5,5 %", -545, "4,09 €"],
    [380, "Total TTC", -545, "2 562,49 €"],
    [380, "Acompte versé", -545, "500,00 €"],
    [380, "Net à payer", -545, "2 062,49 €"],
]  # fmt: skip
_DUTCH = [
    "FACTUUR",
    "",
    [60, "Fietsen De Wit B.V.", 340, "Aan:"],
    [60, "Kade 7", 340, "Bakkerij Smit"],
    [60, "3511 AB Utrecht", 340, "Markt 2"],
    "info@fietsendewit.example",
    "",
    [60, "Factuurnummer", 200, "Factuurdatum", 340, "Vervaldatum"],
    [60, "2026-0031", 200, "2 maart 2026", 340, "16 maart 2026"],
    "",
    [60, "Aantal", 110, "Omschrijving", -420, "Prijs", -480, "Btw", -545, "Bedrag"],
    [60, "2", 110, "Buitenband 28 inch", -420, "€ 24,95", -480, "21%", -545, "€ 49,90"],
    [60, "1", 110, "Onderhoudsbeurt", -420, "€ 71,10", -480, "21%", -545, "€ 71,10"],
    "",
    [340, "Totaal incl. btw", -545, "€ 121,00"],
    [340, "Waarvan btw 21%", -545, "€ 21,00"],
]  # fmt: skip
_HEAD = [60, "Description", -380, "Qty", -460, "Rate", -545, "Amount"]
_AMERICAN = [
    [60, "Juniper Design LLC", -545, "INVOICE"],
    [60, "410 Pine Street", -545, "Invoice #: 1042"],
    [60, "Portland, OR 97204", -545, "Date: 03/04/2026"],
    [60, "hello@juniperdesign.example", -545, "Due date: 04/03/2026"],
    "",
    "Bill To",
    "Harbor Foods Inc.",
    "",
    _HEAD,
    [60, "Logo design", -380, "1", -460, "$1,200.00", -545, "$1,200.00"],
    [60, "Total brand review", -380, "6", -460, "$85.00", -545, "$510.00"],
    [380, "Carried forward", -545, "$1,710.00"],
    "",
    [60, "Juniper Design LLC", -545, "Page 1 of 2"],
], [
    [60, "Invoice #: 1042", -545, "Page 2 of 2"],
    "",
    _HEAD,
    [380, "Brought forward", -545, "$1,710.00"],
    [60, "Business cards, matte,", -380, "500", -460, "$0.18", -545, "$90.00"],
    "printed on both sides",
    "",
    [380, "Subtotal", -545, "$1,800.00"],
    [380, "Discount (5%)", -545, "-$90.00"],
    [380, "Shipping", -545, "$15.00"],
    [380, "Sales tax (8%)", -545, "$136.80"],
    [380, "Total", -545, "$1,861.80"],
]  # fmt: skip
_TILL = [
    "Bäckerei Sonnenkorn",
    "Lindenstraße 3, 50674 Köln",
    "Tel. 0221 555012",
    "",
    [60, "Roggenbrot", -260, "4,20 A"],
    [60, "Brezel", -260, "2,70 A"],
    [70, "3 x 0,90"],
    [60, "Kaffee to go", -260, "3,10 B"],
    [60, "SUMME EUR", -260, "10,00"],
    [60, "Gegeben Bar", -260, "20,00"],
    [60, "Rückgeld", -260, "10,00"],
    "",
    [60, "Satz", -150, "Netto", -205, "MwSt", -260, "Brutto"],
    [60, "A 7%", -150, "6,45", -205, "0,45", -260, "6,90"],
    [60, "B 19%", -150, "2,61", -205, "0,49", -260, "3,10"],
    "",
    "14.05.2026 08:12  Bon-Nr. 5521",
]
_BRITISH = [
    "Tax Invoice",
    "",
    [60, "To:", 320, "From:"],
    [60, "Moss & Fern Ltd", 320, "Ada Whitlock"],
    [60, "Leeds LS1 4AB", 320, "York YO1 7HH"],
    "",
    "Invoice number: AW 0057",
    "Date of issue: 9 June 2026",
    "",
    [60, "Item", -330, "Hours", -400, "Price", -470, "VAT", -545, "Total"],
    [60, "Garden survey", -330, "2.5", -400, "£40.00", -470, "£20.00", -545, "£120.00"],
    [60, "Planting plan", -330, "4", -400, "£45.00", -470, "£36.00", -545, "£216.00"],
    "",
    [360, "Total excl. VAT", -545, "£280.00"],
    [360, "VAT at 20%", -545, "£56.00"],
    [360, "Amount due", -545, "£336.00"],
]  # fmt: skip
# Each layout's pages, and its right values.
LAYOUTS = {
    "german": ([german()], GERMAN),
    "french": (
        [_FRENCH],
        [
            "Papeterie Lemoine SARL | F2026/088 | 2026-02-05 | EUR | 2144.40 | 418.09 | 2562.49",
            "Imprimante laser | 2 | 1150.00 | 2070.00",
            *["Livre de comptes | 3 | 12.40 | 37.20"] * 2,
        ],
    ),
    "dutch": (
        [_DUTCH],
        [
            "Fietsen De Wit B.V. | 2026-0031 | 2026-03-02 | EUR | - | 21.00 | 121.00",
            "Buitenband 28 inch | 2 | 24.95 | 49.90",
            "Onderhoudsbeurt | 1 | 71.10 | 71.10",
        ],
    ),
    "american": (
        _AMERICAN,
        [
            "Juniper Design LLC | 1042 | 2026-03-04 | USD | 1800.00 | 136.80 | 1861.80",
            "Logo design | 1 | 1200.00 | 1200.00",
            "Total brand review | 6 | 85.00 | 510.00",
            "Business cards, matte, printed on both sides | 500 | 0.18 | 90.00",
        ],
    ),
    "till": (
        [_TILL],
        [
            "Bäckerei Sonnenkorn | 5521 | 2026-05-14 | EUR | 9.06 | 0.94 | 10.00",
            "Roggenbrot | - | - | 4.20",
            "Brezel | 3 | 0.90 | 2.70",
            "Kaffee to go | - | - | 3.10",
        ],
    ),
    "british": (
        [_BRITISH],
        [
            "Ada Whitlock | AW 0057 | 2026-06-09 | GBP | 280.00 | 56.00 | 336.00",
            "Garden survey | 2.5 | 40.00 | 120.00",
            "Planting plan | 4 | 45.00 | 216.00",
        ],
    ),
}


def _rows():
    return [line.split(" | ") for line in GERMAN[1:]]


def factur_x(total="1016.86"):
    """The XML of the German invoice."""
    lines = "".join(
        f"<IncludedSupplyChainTradeLineItem><SpecifiedTradeProduct><Name>{name}</Name>"
        f"</SpecifiedTradeProduct><NetPriceProductTradePrice><ChargeAmount>{price}</ChargeAmount>"
        f"</NetPriceProductTradePrice><BilledQuantity>{count}</BilledQuantity>"
        f"<LineTotalAmount>{amount}</LineTotalAmount></IncludedSupplyChainTradeLineItem>"
        for name, count, price, amount in _rows()
    )
    return f"""<CrossIndustryInvoice xmlns="urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100">
    <ExchangedDocument><ID>RE-2026-0417</ID><IssueDateTime>
    <DateTimeString format="102">20260403</DateTimeString></IssueDateTime></ExchangedDocument>
    <SupplyChainTradeTransaction>{lines}
    <BuyerTradeParty><Name>Atelier Nordlicht GmbH</Name></BuyerTradeParty>
    <SellerTradeParty><Name>Holzwerk Brenner GmbH</Name></SellerTradeParty>
    <InvoiceCurrencyCode>EUR</InvoiceCurrencyCode><SpecifiedTradeSettlementHeaderMonetarySummation>
    <LineTotalAmount>854.50</LineTotalAmount><TaxBasisTotalAmount>854.50</TaxBasisTotalAmount>
    <TaxTotalAmount currencyID="EUR">{Decimal(total) - Decimal("854.50")}</TaxTotalAmount>
    <GrandTotalAmount>{total}</GrandTotalAmount></SpecifiedTradeSettlementHeaderMonetarySummation>
    </SupplyChainTradeTransaction></CrossIndustryInvoice>"""


def ubl():
    lines = "".join(
        f"<InvoiceLine><ID>{n}</ID><InvoicedQuantity>{count}</InvoicedQuantity>"
        f"<LineExtensionAmount>{amount}</LineExtensionAmount><TaxTotal><TaxAmount>1</TaxAmount>"
        f"</TaxTotal><Item><Name>{name}</Name></Item><Price><PriceAmount>{price}</PriceAmount>"
        "</Price></InvoiceLine>"
        for n, (name, count, price, amount) in enumerate(_rows())
    )
    return f"""<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2">
    <ID>RE-2026-0417</ID><IssueDate>2026-04-03</IssueDate>
    <DocumentCurrencyCode>EUR</DocumentCurrencyCode><AccountingSupplierParty><Party><PartyName>
    <Name>Holzwerk Brenner GmbH</Name></PartyName></Party></AccountingSupplierParty>
    <TaxTotal><TaxAmount>162.36</TaxAmount></TaxTotal><LegalMonetaryTotal>
    <TaxExclusiveAmount>854.50</TaxExclusiveAmount><TaxInclusiveAmount>1016.86</TaxInclusiveAmount>
    </LegalMonetaryTotal>{lines}</Invoice>"""
