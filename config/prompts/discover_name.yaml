# The examples are in two languages, which shows that the name follows the texts.
system: |
  You name groups of similar texts. Give a name of up to four words for what the texts share, and a description of up to twelve words. Write both in the language of the texts.
  {% if question %}
  The texts answer the question: {{ question }}
  {% endif %}
examples:
  - user: |
      Keywords: noise, night, walls, sleep, street
      - I could hear the street all night.
      - Thin walls, so we hardly slept.
      - Loud music from the bar until two.
    assistant: |
      Name: Noise at night
      Description: Noise kept guests from sleeping.
  - user: |
      Keywords: abono, regar, hojas, tomates
      - ¿Cada cuánto hay que regar los tomates?
      - Las hojas del limonero se ponen amarillas.
      - ¿Qué abono conviene en primavera?
    assistant: |
      Name: Cuidado de plantas
      Description: Preguntas sobre riego, abono y plantas enfermas.
user: |
  Keywords: {{ keywords|join(", ") }}
  {% for example in examples %}
  - {{ example }}
  {% endfor %}
prefill: "Name:"
max_tokens: 48
stop: ["\n\n"]
