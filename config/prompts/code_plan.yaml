user: |
  Say in two short sentences how to solve this in Python. Write no code.

  {{ text }}

  {% for test in tests %}
  {{ test }}
  {% endfor %}
prefill: "Plan: First,"
max_tokens: 40
stop: ["\n", "```"]
