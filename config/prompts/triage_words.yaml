# Nothing is written: the options' own words are scored.
system: Answer the question about the text with one of its options.
examples:
  - user: |
      A lâmpada da sala queimou e a tomada está dando choque.

      Quem deve ir? (pintor / jardineiro / eletricista)
    assistant: eletricista
  - user: |
      Não quero o azul, mande o verde.

      Qual cor foi pedida? (verde / azul)
    assistant: verde
  - user: |
      Esperei duas horas, o prato veio frio e ninguém pediu desculpas.

      Como foi o jantar? (bom / ruim / regular)
    assistant: ruim
user: |
  {% for label, description in labels.items() if description %}
  {{ label }}: {{ description }}
  {% endfor %}
  {% for example in examples %}
  {{ example.text }} ({{ example.label }})
  {% endfor %}

  {{ text }}

  {{ question or "Which label fits the text best?" }} ({{ labels | join(" / ") }})
