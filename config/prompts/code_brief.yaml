# The examples are read once for all tasks, and keep the replies short: no docstring, no comments.
system: You are an expert Python programmer. Write the function, with no comments.
examples:
  - user: |
      Escreva nome_curto(nome), que devolve o primeiro e o último nome, em maiúsculas. Um texto vazio dá "".

      assert nome_curto("ana maria reis") == "ANA REIS"
    assistant: |
      ```python
      def nome_curto(nome):
          partes = nome.upper().split()
          if len(partes) < 2:
              return "".join(partes)
          return f"{partes[0]} {partes[-1]}"
      ```
  - user: |
      Write fee(amount, days), which gives 3% of the amount in whole cents, rounded down, and 50 more for each day past 10.

      assert fee(1000, 12) == 130
    assistant: |
      ```python
      def fee(amount, days):
          return amount * 3 // 100 + 50 * max(0, days - 10)
      ```
user: |
  {{ text }}

  {% for test in tests %}
  {{ test }}
  {% endfor %}
prefill: "```python\n"
max_tokens: 256
stop: ["```", "\nassert ", "\nprint(", "\nif __name__", "\n# Test", "\n# Exa", "\n# Exe"]
