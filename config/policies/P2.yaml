# Tier 2 alone. With no step to follow, the checks only set an answer's status.
steps:
  - name: answer
    model: tier2
    triage: {prompt: triage_letter, checks: {confidence: 0.85}}
    extract: {prompt: extract_json, checks: {usable: true}}
    code: {prompt: code_write, checks: {visible_tests: true}}
