# P4, with a 45-token rationale that must reach its own answer, and repair at tier 3.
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
    triage: {prompt: triage_rationale, max_tokens: 45, checks: {usable: true}}
    extract: *extract
    code: *write

  - name: repair
    model: tier2
    code: {prompt: code_rewrite, checks: {visible_tests: true}}

  - name: repair-again
    model: tier2
    code: {prompt: code_rewrite, min_merit: 0.5, checks: {visible_tests: true}}

  - name: specialist
    model: tier3
    code: {prompt: code_rewrite, checks: {visible_tests: true}}

  - name: specialist-again
    model: tier3
    code: {prompt: code_rewrite, min_merit: 0.5, checks: {visible_tests: true}}
