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
