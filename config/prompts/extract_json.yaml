system: >-
  Copy the fields from the document into a JSON object.
examples:
  - user: |
      Document: A loja, CNPJ 11.222.333/0001-81, vendeu ao cliente, CPF 111.444.777-35, um sofá de R$ 2.310,00, com frete de R$ 75,40, pago à vista.

      Fields: cpf_do_cliente, valor_do_frete
    assistant: '{"cpf_do_cliente": "111.444.777-35", "valor_do_frete": "R$ 75,40"}'
user: |
  Document: {{ text }}

  {% if question %}
  {{ question }}
  {% endif %}
  Fields: {{ fields | join(", ") }}
grammar: "{{ json_grammar(fields) }}"
max_tokens: 256
