user: |
  Write the Python function. Give only the code.

  {{ text }}

  Plan: First, {{ notes.plan }}

  {% for test in tests %}
  {{ test }}
  {% endfor %}
prefill: "```python\n"
max_tokens: 256
stop: ["```", "\nassert ", "\nprint(", "\nif __name__", "\n# Test", "\n# Exa", "\n# Exe"]
