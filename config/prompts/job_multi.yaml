# Yes and No are scored. The label comes last, so that a text is read once for all of them.
system: |
  {{ question or "A text can have several labels, or none." }}
  Say whether the label fits the text. Answer Yes or No.
examples:
  - user: |
      Text: The parcel came two days early, and the lamp works well.

      Does this label fit the text: "refund"?
    assistant: "No"
  - user: |
      Text: My dog has not eaten since Monday. Can the vet see him today?

      Does this label fit the text: "appointment"?
    assistant: "Yes"
  - user: |
      Text: The soup was cold, and the waiter forgot our drinks.

      Does this label fit the text: "food"?
    assistant: "Yes"
  - user: |
      Text: The bus was late again and the driver was rude.

      Does this label fit the text: "price"?
    assistant: "No"
user: |
  Text: {{ text }}

  Does this label fit the text: "{{ label }}"{{ " (" ~ description ~ ")" if description }}?
