# Tier 1, then tier 2 where raw confidence is low or the output is unusable.
steps:
  - name: answer
    model: tier1
    triage: &triage {prompt: triage_letter, checks: {confidence: 0.85}}
    extract: &extract {prompt: extract_json, checks: {usable: true}}
    code: &code {prompt: code_write, checks: {visible_tests: true}}

  - name: escalate
    model: tier2
    triage: *triage
    extract: *extract
    code: *code
