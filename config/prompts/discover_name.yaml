# The language is named in each request. Left to infer it, a small model drifts into English, or
# into the language of an example.
system: |
  You name groups of similar texts. Other groups have related texts, so say exactly what these share, in their own words. Give a name of up to five words, a colon, and a description of up to twelve words.
  {% if question %}
  The texts answer the question: {{ question }}
  {% endif %}
examples:
  - user: |
      Keywords: noise, night, walls, sleep, street
      - I could hear the street all night.
      - Thin walls, so we hardly slept.
      - Loud music from the bar until two.
      Answer in English.
    assistant: "Noise at night: Noise kept guests from sleeping."
  - user: |
      Keywords: breakfast, ends, early, weekend, nine
      - Why does breakfast end at nine?
      - We missed breakfast on Sunday, it closes so early.
      - Serve breakfast for longer at the weekend.
      Answer in English.
    assistant: "Breakfast ends too early: Guests want breakfast to be served later."
user: |
  Keywords: {{ keywords|join(", ") }}
  {% for example in examples %}
  - {{ example }}
  {% endfor %}
  Answer in {{ language or "the language of these texts" }}.
max_tokens: 44
stop: ["\n"]
