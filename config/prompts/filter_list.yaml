system: >-
  List the IDs of the records that meet all the conditions, separated by commas, and nothing else.
  If there are none, say none.
  {% for name, values in fields.items() %}The {{ name }} is one of: {{ values | join(", ") }}.
  {% endfor %}
examples:
  - user: |
      Conditions: the colour is red and the animal is bird

      A1: colour: red, animal: fish
      A2: colour: red, animal: bird
      A3: colour: blue, animal: bird
      A4: colour: red, animal: bird
    assistant: A2, A4
  - user: |
      Conditions: the size is small

      B1: size: large
      B2: size: huge
    assistant: none
user: |
  Conditions: {{ conditions | join(" and ") }}

  {% for id, record in records.items() %}
  {{ id }}: {{ record }}
  {% endfor %}
max_tokens: 80
stop: ["\n"]
