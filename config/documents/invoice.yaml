# `bureau extract --schema invoice`: invoices, bills and receipts. docs/documents.md explains each
# key. A label matches whole words, in any case and with or without accents, and `*` stands for the
# rest of a word. The lines of each list are English, German, French, Dutch, and then Spanish,
# Portuguese, Italian, Indonesian and Malay. The XML paths are Factur-X's, UBL's and NF-e's.
fields:
  supplier:
    type: text
    description: the company that issued the invoice
    letterhead: true
    remember: true
    labels: [
      supplier, seller, vendor, from, bill from, billed by, sold by, issued by, remit to, payable to,
      lieferant, verkäufer, rechnungssteller, rechnungsersteller, aussteller, absender,
      fournisseur, vendeur, émetteur, prestataire,
      leverancier, verkoper, afzender,
      proveedor, emisor, emitente, fornecedor, prestador, fornitore]
    not_labels: [
      to, bill to, billed to, invoice to, invoiced to, sold to, ship to, deliver to, attn, customer,
      client, buyer, recipient, billing address, invoice address, shipping address, delivery address,
      an, kunde, käufer, empfänger, rechnungsempfänger, rechnung an, rechnungsadresse,
      rechnungsanschrift, lieferadresse, lieferanschrift, firma, herr, herrn, frau,
      facturé à, facturer à, adressé à, destinataire, acheteur, adresse de facturation,
      adresse de livraison, à l'attention de,
      aan, klant, factuuradres, afleveradres, t.a.v., debiteur,
      cliente, destinatário, tomador, facturar a, spett.le]
    xml: [
      SellerTradeParty/Name,
      AccountingSupplierParty/Party/PartyLegalEntity/RegistrationName,
      AccountingSupplierParty/Party/PartyName/Name,
      emit/xNome]
  invoice_number:
    type: text
    pattern: ".*[0-9].*"
    labels: [
      invoice, invoice no, invoice number, invoice nr, invoice id, invoice ref, inv, inv no, receipt,
      receipt no, receipt number, bill no, bill number, doc, doc no, document no, document number,
      credit note, credit note no, number,
      rechnung, rechnung nr, rechnungsnummer, rechnungsnr, rechnungs nr, rechnungs nummer, rech nr,
      re nr, beleg, beleg nr, belegnummer, belegnr, bon nr, gutschrift, gutschrift nr, nummer,
      facture, facture n, facture no, facture numéro, numéro de facture, n de facture, no de facture,
      n facture, no facture, avoir, avoir n, avoir no, numéro,
      factuur, factuurnummer, factuurnr, factuur nr, factuur nummer, creditnota,
      factura, factura n, factura no, número de factura, fatura, fatura n, nota fiscal, nf e, fattura,
      fattura n, no faktur, no nota]
    not_labels: [tax number, id number, your number, our number]
    xml: [
      ExchangedDocument/ID, HeaderExchangedDocument/ID, /Invoice/ID, /CreditNote/ID, ide/nNF]
  date:
    type: date
    description: the day on which the invoice was issued
    labels: [
      date, dated, invoice date, date of invoice, issue date, date of issue, date issued, issued,
      issued on, receipt date, bill date, document date,
      datum, rechnungsdatum, belegdatum, ausstellungsdatum,
      date de facture, date de la facture, date de facturation, date facture, date d'émission,
      émise le, émis le,
      factuurdatum,
      fecha, fecha de emisión, fecha de factura, data, emissão, data de emissão, data da emissão,
      tanggal, tarikh]
    not_labels: [
      due, pay by, payable, payment, paid, until, before, deliver*, ship*, order*, service, supply,
      period, valid*, expir*, closed, printed,
      fällig*, zahlbar, zahlungs*, bis, liefer*, leistungs*, bestell*, auftrags*,
      échéance, limite, avant, livraison, commande, règlement, paiement, prestation, période,
      verval*, betaal*, betalen, uiterlijk, lever*,
      vencimiento, vencimento, entrega, saída, scadenza, jatuh tempo]
    xml: [
      ExchangedDocument/IssueDateTime/DateTimeString,
      HeaderExchangedDocument/IssueDateTime/DateTimeString,
      HeaderExchangedDocument/IssueDateTime,
      /Invoice/IssueDate, /CreditNote/IssueDate, ide/dhEmi, ide/dEmi]
  currency:
    type: currency
    labels: [currency, währung, devise, valuta, moneda, moeda]
    # An NF-e names no currency, as it is always in reais.
    xml: [InvoiceCurrencyCode, DocumentCurrencyCode, ICMSTot/vNF = BRL]
  net:
    type: money
    description: the total before tax
    labels: [
      net, subtotal, sub total, subttl, subtl, excl*, ex vat, before tax, before vat, without tax,
      untaxed, taxable,
      netto*, "*nettobetrag", gesamtnetto, zwischensumme, warenwert, positionssumme, exkl, ohne,
      ht, h.t., htva, sous total, hors taxe*, hors tva, base,
      subtotaal, ex btw, grondslag,
      base imponible, imponibile, total dos produtos, harga jual, dpp, dasar pengenaan pajak]
    xml: [TaxBasisTotalAmount, LegalMonetaryTotal/TaxExclusiveAmount, ICMSTot/vProd]
  tax:
    type: money
    description: the amount of VAT or sales tax
    may_be_included: true
    labels: [
      tax, taxes, vat, gst, hst, pst, qst, sst,
      mwst, mw st, ust, mehrwertsteuer, umsatzsteuer, steuer, steuerbetrag,
      tva, t.v.a., taxe, tps, tvq,
      btw, b.t.w., omzetbelasting,
      iva, impuesto*, imposto*, imposta, valor do icms, pajak, ppn, pb1, pb 1, cukai]
    xml: [
      SpecifiedTradeSettlementHeaderMonetarySummation/TaxTotalAmount,
      SpecifiedTradeSettlementMonetarySummation/TaxTotalAmount,
      /Invoice/TaxTotal/TaxAmount, /CreditNote/TaxTotal/TaxAmount, ICMSTot/vICMS]
  total:
    type: money
    required: true
    labels: [
      total, ttl, grandtotal, gross, due, payable, to pay, nett, net total, net payable,
      rounded total, total rounded, total payment, total paid, total charge*,
      gesamt*, summe, brutto*, endbetrag, endsumme, rechnungsbetrag, rechnungssumme, zahlbetrag,
      zu zahlen*,
      ttc, t.t.c., tvac, à payer, net à payer, à régler,
      totaal*, te betalen, te voldoen, factuurbedrag, factuurtotaal,
      a pagar, totale, jumlah, total bayar]
    xml: [GrandTotalAmount, LegalMonetaryTotal/TaxInclusiveAmount, ICMSTot/vNF]

tables:
  items:
    xml: [IncludedSupplyChainTradeLineItem, InvoiceLine, CreditNoteLine, infNFe/det]
    columns:
      description:
        type: text
        labels: [
          description, item, items, product*, service*, article*, details, particulars, activity,
          beschreibung, "*bezeichnung", artikel, leistung*, produkt*,
          désignation, libellé, produit*, prestation*,
          omschrijving, beschrijving, dienst*,
          descripción, concepto, descrição, descrizione, nama, keterangan]
        not_labels: ["no", nr, number, nummer, code, id, ref]
        xml: [SpecifiedTradeProduct/Name, Item/Name, prod/xProd]
      quantity:
        type: number
        labels: [
          quantity, qty, hours, hrs, units, days,
          menge, anzahl, anz, stück, stk, stunden, std,
          quantité, qté, heures, nombre,
          aantal, hoeveelheid, uren,
          cantidad, cant, quantidade, qtd, qtde, quant, quantità]
        xml: [BilledQuantity, InvoicedQuantity, CreditedQuantity, prod/qCom]
      unit_price:
        type: money
        labels: [
          price, unit price, rate, unit cost, cost, each, net price,
          preis, einzelpreis, e preis, stückpreis, einzel, nettopreis, ep, stundensatz,
          prix, prix unit*, pu, p.u., tarif,
          prijs, stukprijs, stuksprijs, eenheidsprijs, tarief, uurtarief,
          precio, preço, unitário, v.unit, valor unit*, prezzo, harga]
        xml: [NetPriceProductTradePrice/ChargeAmount, Price/PriceAmount, prod/vUnCom]
      amount:
        type: money
        labels: [
          amount, total, subtotal, net, total price, line total, ext price, extended, value,
          betrag, gesamt*, summe, netto, nettobetrag, g preis, gp, wert,
          montant, prix total,
          bedrag, totaal*, subtotaal,
          importe, valor total, importo, totale, jumlah]
        not_labels: [tax amount, vat amount, mwst betrag, ust betrag, montant tva, btw bedrag]
        xml: [LineTotalAmount, LineExtensionAmount, prod/vProd]

checks:
  - items.quantity * items.unit_price = items.amount
  - sum(items.amount) = net
  - net + tax = total

# Other lines with an amount. The first three kinds may stand between the terms of a sum.
lines:
  discount: [
    discount*, disc, coupon, voucher, promo*, rebate,
    "*rabatt", nachlass, skonto, gutschein, abschlag,
    remise*, rabais, ristourne, escompte, réduction,
    "*korting",
    descuento, desconto, sconto, diskon, potongan, diskaun]
  charge: [
    shipping, delivery, freight, postage, handling, carriage, service*, serv, svc, charge*, fee, fees,
    surcharge, tip, gratuity,
    versand*, porto, fracht*, verpackung*, lieferkosten, "*zuschlag", trinkgeld,
    frais, port, livraison, transport*, éco participation,
    verzend*, bezorg*, vracht*, administratiekosten, toeslag,
    envío, frete, seguro, spedizione, biaya, ongkos]
  rounding: [round*, rundung*, arrondi, afronding, redondeo, arredondamento, pembulatan]
  payment: [
    cash, tender*, paid, payment*, received, card, visa, master*, debit, amex, deposit, prepaid,
    bar, gegeben, bezahlt, anzahlung, "*karte", "*zahlung",
    espèces, carte, cb, payé, réglé, acompte,
    contant, pin, betaald, aanbetaling,
    efectivo, tarjeta, dinheiro, cartão, contanti, tunai, bayar, dibayar, debet]
  change: [
    change, changed, change due, rückgeld, zurück, rendu, wisselgeld, terug, cambio, troco,
    kembali*, baki]
  # An e-invoice's own adjustments. An NF-e's prices include its ICMS, which is so taken off again.
  xml: [
    -AllowanceTotalAmount, ChargeTotalAmount, RoundingAmount, -ICMSTot/vICMS, -ICMSTot/vDesc,
    ICMSTot/vFrete, ICMSTot/vSeg, ICMSTot/vOutro, ICMSTot/vIPI, ICMSTot/vST, ICMSTot/vII]
  other: [
    items, total item*, total qty, total quantity, item count, saving*, saved, points, weight,
    carried forward, brought forward, previous balance,
    übertrag, "*gewicht", report, à reporter, poids, capital, over te brengen,
    aproximado, aprox, base de cálculo, jumlah item]
