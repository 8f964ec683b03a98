user: |
  Fix the Python function. Give only the corrected code.

  {{ text }}

  ```python
  {{ code }}
  ```

  A reviewer says that it is wrong because {{ notes.review }}

  {% for test in tests %}
  {{ test }}
  {% endfor %}
prefill: "```python\n"
max_tokens: 256
stop: ["```", "\nassert ", "\nprint(", "\nif __name__", "\n# Test", "\n# Exa", "\n# Exe"]
