# One greedy function from the largest model.
steps:
  - name: write
    model: largest
    code: {prompt: code_write, checks: {visible_tests: true}}
