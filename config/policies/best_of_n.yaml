# One try, then samples until one passes or the budget is spent.
steps:
  - name: write
    model: largest
    code: {prompt: code_write, checks: {visible_tests: true}}

  - name: sample
    model: largest
    repeat: 7
    code: {prompt: code_write, temperature: 0.8, seed: 1, checks: {visible_tests: true}}
