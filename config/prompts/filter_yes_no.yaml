# Yes and No are scored. The record stands in the reply, which spares the tokens that open a turn.
user: Say whether each record meets all of its conditions. Answer Yes or No.
prefill: |-
  Conditions: the colour is red and the animal is dog
  Record: colour: red, animal: fish
  All met: No

  Conditions: the colour is red and the animal is bird
  Record: A sparrow with feathers like a ripe tomato.
  All met: Yes

  Conditions: the size is large and the shape is round
  Record: size: small, shape: round, 7 kg
  All met: No

  Conditions: the size is large and the shape is flat
  Record: size: large, shape: flat, 2 kg
  All met: Yes

  Conditions: {{ conditions | join(" and ") }}
  Record: {{ record }}
  All met:
