# The examples are in two languages, which shows that the name follows the texts. A heading such as
# "Description:" in the reply would turn the rest into English.
system: |
  You name groups of similar texts. Give a name of up to four words for what the texts share, a colon, and a description of up to ten words. Write both in the language of the texts.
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
      Noise at night: Noise kept guests from sleeping.
  - user: |
      Keywords: abono, regar, hojas, tomates
      - ¿Cada cuánto hay que regar los tomates?
      - Las hojas del limonero se ponen amarillas.
      - ¿Qué abono conviene en primavera?
    assistant: |
      Cuidado de plantas: Riego, abono y hojas enfermas.
user: |
  Keywords: {{ keywords|join(", ") }}
  {% for example in examples %}
  - {{ example }}
  {% endfor %}
max_tokens: 44
stop: ["\n"]
