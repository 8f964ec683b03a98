# Calibration and reversed order, a one-token answer at tier 2, evidence, and repair at tier 2.
steps:
  - name: answer
    model: tier1
    triage:
      prompt: triage_letter
      calibrate: true
      checks: {confidence: 0.85, same_in_reverse: true}
    extract: &extract
      prompt: extract_evidence
      checks: {evidence: 5, values_in_text: true}
    code: &write {prompt: code_write, checks: {visible_tests: true}}

  - name: escalate
    model: tier2
    triage: {prompt: triage_letter, calibrate: true, checks: {confidence: 0.85}}
    extract: *extract
    code: *write

  - name: repair
    model: tier2
    code: {prompt: code_rewrite, checks: {visible_tests: true}}

  - name: repair-again
    model: tier2
    code: {prompt: code_rewrite, min_merit: 0.5, checks: {visible_tests: true}}
