user: |
  Copy the fields from the document into a JSON object.

  Document: {{ text }}

  {% if question %}
  {{ question }}
  {% endif %}
  Fields: {{ fields | join(", ") }}, {{ evidence_key }} (a few words copied exactly from the document)
grammar: "{{ json_grammar(dict(fields, **{evidence_key: 'text'})) }}"
max_tokens: 200
