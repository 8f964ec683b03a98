# The labels' words are scored.
user: |
  {{ question or "Which label fits the text best?" }}
  Answer with one of these labels:
  {% for label, description in labels.items() %}
  - {{ label }}{{ ": " ~ description if description }}
  {% endfor %}
  {% for example in examples %}

  Text: {{ example.text }}
  Label: {{ example.label }}
  {% endfor %}

  Text: {{ text }}
prefill: "Label:"
# For a teacher's shortlist. The labels come last, so that a text is read once for both orders.
by_letter: |
  {% for example in examples %}
  Text: "{{ example.text }}"
  Label: {{ example.label }}

  {% endfor %}
  Text: "{{ text }}"

  {{ question or "Which label fits the text best?" }}
  {% for label, description in labels.items() %}
  {{ letters[loop.index0] }}. {{ label }}{{ ": " ~ description if description }}
  {% endfor %}

  Answer with the letter alone.
