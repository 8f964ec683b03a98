# Yes and No are scored. The condition comes last, so that a record is read once for all of them.
system: Say whether the text meets the condition. Answer Yes or No.
examples:
  - user: |
      Text: The parcel came two days early, and the lamp works well.

      Is this true of the text: "mentions a refund"?
    assistant: "No"
  - user: |
      Text: My dog has not eaten since Monday. Can the vet see him today?

      Is this true of the text: "is about a pet"?
    assistant: "Yes"
  - user: |
      Text: We moved the meeting to Friday because the train drivers are on strike.

      Is this true of the text: "the writer gives a reason"?
    assistant: "Yes"
  - user: |
      Text: The bus was late again and the driver was rude.

      Is this true of the text: "is about a flight"?
    assistant: "No"
user: |
  Text: {{ record }}

  Is this true of the text: "{{ condition }}"?
# For a teacher. Asked for Yes or No, a model says yes to much that is only related.
by_letter: |
  Text: "{{ record }}"

  Which describes the text?
  A. {{ "something else" if is_reversed else condition }}
  B. {{ condition if is_reversed else "something else" }}

  Answer with the letter alone.
