# Nothing is written: the option letters are scored as the first token of the reply.
system: Answer the question about the Portuguese text with the letter of the right option.
examples:
  - user: |
      Text: A lâmpada da sala queimou.

      Question: Quem deve ir?
      A) PINTOR
      B) JARDINEIRO
      C) ELETRICISTA
    assistant: C
  - user: |
      Text: Não quero o azul, mande o verde.

      Question: Qual cor foi pedida?
      A) AZUL
      B) VERDE
    assistant: B
user: |
  Text: {{ text }}

  Question: {{ question }}
  {% for letter, option in options.items() %}
  {{ letter }}) {{ option }}
  {% endfor %}
