user: |
  Say in one sentence what is wrong with the Python function. Write no code.

  {{ text }}

  ```python
  {{ code }}
  ```
  {% if counterexample %}

  {{ counterexample.input }} should give {{ counterexample.expected }}, and gave: {{ counterexample.actual }}
  {% endif %}
prefill: "The function is wrong because"
max_tokens: 32
stop: ["\n", "```"]
