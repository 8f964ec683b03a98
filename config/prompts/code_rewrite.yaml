# A repair. The task comes after the failed code, as a small model otherwise tends to copy that code
# back unchanged.
user: |
  This Python function is wrong:

  ```python
  {{ code }}
  ```
  {% if counterexample %}

  {{ counterexample.input }} must give {{ counterexample.expected }}, but gave {{ counterexample.actual }}.
  {% endif %}

  Write it again, in a new way, to do exactly this:

  {{ text }}
prefill: "```python\n"
max_tokens: 256
stop: ["```", "\nassert ", "\nprint(", "\nif __name__", "\n# Test", "\n# Exa", "\n# Exe"]
