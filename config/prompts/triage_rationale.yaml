user: |
  Read the text and answer the question. Give a reason in at most 20 words, then write "Resposta final:" and the letter of the right option.

  Text: {{ text }}

  Question: {{ question }}
  {% for letter, option in options.items() %}
  {{ letter }}) {{ option }}
  {% endfor %}
prefill: "Reason:"
max_tokens: 65
