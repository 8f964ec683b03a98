# Yes and No are scored. The record stands in the reply, which spares the tokens that open a turn.
# With the question before the record, the 1.7B model said no to nearly every match.
user: Answer Yes or No.
prefill: |-
  Record: colour: red, animal: fish
  Is it true that the colour is red and the animal is dog? No

  Record: A sparrow with feathers like a ripe tomato.
  Is it true that the colour is red and the animal is bird? Yes

  Record: size: small, shape: round, 7 kg
  Is it true that the size is large and the shape is round? No

  Record: size: large, shape: flat, 2 kg
  Is it true that the size is large and the shape is flat? Yes

  Record: {{ record }}
  Is it true that {{ conditions | join(" and ") }}?
