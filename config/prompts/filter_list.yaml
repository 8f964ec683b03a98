# With the ID in quotes, models give it whole; before a colon, they often gave a part or the amount.
user: |
  Find the records where {{ conditions | join(" AND ") }}.

  {% for id, record in records.items() %}
  id: "{{ id }}", {{ record }}
  {% endfor %}

  Give the id of every record where {{ conditions | join(" AND ") }}. Answer with a comma-separated list of ids and nothing else, or with none.
max_tokens: 80
stop: ["\n"]
