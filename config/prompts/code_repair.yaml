user: |
  Fix the Python function. Give only the corrected code.

  {{ text }}

  ```python
  {{ code }}
  ```
  {% if counterexample %}

  Input: {{ counterexample.input }}
  Expected: {{ counterexample.expected }}
  Actual: {{ counterexample.actual }}
  {% endif %}
prefill: "```python\n"
max_tokens: 256
stop: ["```", "\nassert ", "\nprint(", "\nif __name__", "\n# Test", "\n# Exa", "\n# Exe"]
