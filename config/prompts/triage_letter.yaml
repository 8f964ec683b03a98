# The option letters are scored after the prefill; nothing is written.
user: |
  Read the text and answer the question with the letter of the right option.

  Text: {{ text }}

  Question: {{ question }}
  {% for letter, option in options.items() %}
  {{ letter }}) {{ option }}
  {% endfor %}
prefill: "Answer:"
