# Frames for the invoice benchmark. In half of each split, the recipient comes first.
# The companies are invented.
companies:
  - Metalúrgica Serra Azul Ltda
  - Distribuidora Rio Manso S.A.
  - Gráfica Três Ipês Ltda
  - Laticínios Campo Sereno Ltda
  - Ótica Ponte Clara ME
  - Construtora Pedra Mansa S.A.
  - Farmácia Vale do Jatobá Ltda
  - Móveis Cedro Alto EPP
dev:
  - "NF-e nº {number}\nEmitente: {seller}\nCNPJ: {issuer}\nDestinatário: {buyer}\nCNPJ: {recipient}\nValor total: R$ {amount}"
  - "Cliente: {buyer}, CNPJ {recipient}\nFornecedor: {seller}, CNPJ {issuer}\nFatura {number}, de {date}, R$ {amount}"
  - "A {seller} (CNPJ {issuer}) emitiu em {date} a nota {number} para a {buyer} (CNPJ {recipient}), no valor de R$ {amount}."
  - "A {buyer}, CNPJ {recipient}, recebeu a nota fiscal {number}, emitida por {seller}, CNPJ {issuer}, de R$ {amount}."
  - "NFS-e {number}\nPRESTADOR DE SERVIÇOS\n{seller}\nCNPJ {issuer}\nTOMADOR DE SERVIÇOS\n{buyer}\nCNPJ {recipient}\nTotal R$ {amount}"
  - "Tomador: {buyer} - {recipient}\nPrestador: {seller} - {issuer}\nCompetência {date}\nLíquido R$ {amount}"
test:
  - "DANFE nº {number}\nIDENTIFICAÇÃO DO EMITENTE\n{seller}\nCNPJ {issuer}\nDESTINATÁRIO/REMETENTE\n{buyer}\nCNPJ/CPF {recipient}\nEmissão {date}\nV. TOTAL {amount}"
  - "Destinatário: {buyer} | CNPJ: {recipient}\nEmitente: {seller} | CNPJ: {issuer}\nNota {number} | {date} | R$ {amount}"
  - "{seller}\nCNPJ {issuer}\nNota fiscal de venda {number}, {date}\nVendido a {buyer}, CNPJ {recipient}\nTotal a pagar R$ {amount}"
  - "Prezados da {buyer} (CNPJ {recipient}), segue a NF-e {number}, de R$ {amount}, emitida em {date} pela {seller} (CNPJ {issuer})."
  - "Nota de serviço {number}. Prestadora: {seller}, inscrita no CNPJ sob o nº {issuer}. Tomadora: {buyer}, inscrita no CNPJ sob o nº {recipient}. Valor: R$ {amount}."
  - "Faturado para: {buyer}\nCNPJ do cliente: {recipient}\nEmitido por: {seller}\nCNPJ do emissor: {issuer}\nVencimento {date}\nR$ {amount}"
  - "Vendedor: {seller}, CNPJ {issuer}. Comprador: {buyer}, CNPJ {recipient}. Nota {number} de {date}, mercadorias no total de R$ {amount}."
  - "A {buyer}, CNPJ {recipient}, comprou da {seller}, CNPJ {issuer}, os itens da nota fiscal {number}, por R$ {amount}."
  - "Recebemos de {seller}, CNPJ {issuer}, os produtos da nota fiscal {number}. Recebedor: {buyer}, CNPJ {recipient}. {date}."
  - "DADOS DO TOMADOR\nRazão social: {buyer}\nCNPJ: {recipient}\nDADOS DO PRESTADOR\nRazão social: {seller}\nCNPJ: {issuer}\nValor dos serviços: R$ {amount}"
