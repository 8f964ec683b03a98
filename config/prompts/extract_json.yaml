user: |
  Copy the fields from the document into a JSON object.

  Document: {{ text }}

  {% if question %}
  {{ question }}
  {% endif %}
  Fields: {{ fields | join(", ") }}
grammar: "{{ json_grammar(fields) }}"
max_tokens: 160
