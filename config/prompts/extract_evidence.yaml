system: >-
  Copy the fields from the document into a JSON object.
  The evidence is the few words of the document around a value, copied exactly.
examples:
  - user: |
      Document: A loja, CNPJ 11.222.333/0001-81, vendeu ao cliente, CPF 111.444.777-35, um sofá de R$ 2.310,00, com frete de R$ 75,40, pago à vista.

      Fields: cpf_do_cliente, valor_do_frete, evidence
    assistant: '{"cpf_do_cliente": "111.444.777-35", "valor_do_frete": "R$ 75,40", "evidence": "frete de R$ 75,40"}'
user: |
  Document: {{ text }}

  {% if question %}
  {{ question }}
  {% endif %}
  Fields: {{ fields | join(", ") }}, {{ evidence_key }}
grammar: "{{ json_grammar(dict(fields, **{evidence_key: 'quotation'})) }}"
max_tokens: 256
