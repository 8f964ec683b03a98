# Code holds the reply to a span of the text, or N/A. The field comes last, so that a text is read
# once for all of them.
system: |
  Copy one value from the document, as JSON. Give "N/A" if the document does not state it.
  {{ question }}
  {% for example in examples %}

  Document:
  {{ example.text }}

  {% for answer in example.answers %}
  {"{{ answer.field }}": "{{ answer.value }}"}
  {% endfor %}
  {% endfor %}
examples:
  - user: |
      Document:
      Harbour Vets Ltd. Visit on 04/05/2021 for Mrs Okafor.
      Vaccine 30.00, check-up 25.50, to pay 55.50, handed over 60.00.

      What is the clinic?
    assistant: '{"clinic": "Harbour Vets Ltd"}'
  - user: What is the date of birth?
    assistant: '{"date of birth": "N/A"}'
  - user: What is the amount due?
    assistant: '{"amount due": "55.50"}'
  - user: What is the deposit?
    assistant: '{"deposit": "N/A"}'
  - user: What is the day of the visit?
    assistant: '{"day of the visit": "04/05/2021"}'
  - user: What are the treatments? Give each once, separated by semicolons.
    assistant: '{"treatments": "Vaccine; check-up"}'
  - user: What are the names? Give each once, separated by semicolons.
    assistant: '{"names": "Harbour Vets Ltd; Mrs Okafor"}'
user: |
  Document:
  {{ text }}

  {% if columns %}
  What are the {{ field }}{{ " (" ~ description ~ ")" if description }}? Give the {{ columns | join(" and the ") }} of each, separated by semicolons, as in "Vaccine: 30.00; check-up: 25.50". Leave out sums, taxes and payments.
  {% elif is_list %}
  What are the {{ field }}{{ " (" ~ description ~ ")" if description }}? Give each once, separated by semicolons.
  {% else %}
  What is the {{ field }}{{ " (" ~ description ~ ")" if description }}?
  {% endif %}
prefill: '{"{{ field }}": "'
max_tokens: 96
stop: ['"']
