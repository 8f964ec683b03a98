# The field's values are scored; for a condition that compares no field, Yes and No are.
user: |
  {% if field %}
  Give the field of each record.
  {% for name, values in fields.items() %}
  The {{ name }} is one of: {{ values | join(", ") }}.
  {% endfor %}
  {% else %}
  Say whether each record meets its condition. Answer Yes or No.
  {% endif %}
prefill: |-
  {% if field %}
  Record: colour: red, animal: fish
  animal: fish

  Record: A sparrow with feathers like a ripe tomato.
  colour: red

  Record: size: small, shape: round, 7 kg
  size: small

  Record: It barks at the postman.
  animal: dog

  Record: {{ record }}
  {{ field }}:{% else %}
  Condition: the animal is dog
  Record: colour: red, animal: fish
  Met: No

  Condition: is about a bird
  Record: A sparrow with feathers like a ripe tomato.
  Met: Yes

  Condition: the shape is flat
  Record: size: large, shape: flat, 2 kg
  Met: Yes

  Condition: mentions a cat
  Record: It barks at the postman.
  Met: No

  Condition: {{ condition }}
  Record: {{ record }}
  Met:{% endif %}
