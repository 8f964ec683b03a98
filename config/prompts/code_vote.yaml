# Nothing is written: Yes and No are scored as the first token of the reply.
user: |
  {{ text }}

  ```python
  {{ code }}
  ```

  Does this function do what is asked, for every input? Answer Yes or No.
