# From the smallest model up, then repairs from a counterexample.
steps:
  - name: write
    model: smallest
    code: &write {prompt: code_write, checks: {visible_tests: true}}

  - name: escalate
    model: middle
    code: *write

  - name: escalate-again
    model: largest
    code: *write

  - name: repair
    model: largest
    repeat: 3
    code: {prompt: code_repair, temperature: 0.8, seed: 1, checks: {visible_tests: true}}
