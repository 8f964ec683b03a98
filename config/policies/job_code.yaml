# What each tier of `bureau code` does: one try, two samples, then a repair.
steps:
  - name: write
    model: largest
    code: {prompt: code_write, checks: {visible_tests: true}}

  - name: sample
    model: largest
    repeat: 2
    code: {prompt: code_write, temperature: 0.8, seed: 1, checks: {visible_tests: true}}

  - name: repair
    model: largest
    code: {prompt: code_repair, temperature: 0.8, seed: 1, checks: {visible_tests: true}}
