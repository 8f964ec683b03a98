# Chosen by the search behind frontier.csv. Its cross-validated accuracy on the
# development tasks is 81.0%, at a cost of 346 for each.
steps:
- name: answer
  model: tier0
  triage:
    ask: words
    prompt: triage_likeness
    lower_case: true
    mentions: 2
    checks: {confirmed: true}
- name: escalate
  model: tier1
  extract:
    ask: spans
    prompt: job_extract
    cues: 0
    checks: {seconded: 0.75}
- name: escalate
  model: tier3
  triage:
    ask: words
    prompt: triage_words
    lower_case: true
    checks: {confidence: 0.8, confirmed: true}
  extract:
    ask: spans
    prompt: job_extract
    cues: 0.9
    below_merit: 0.5
    checks: {seconded: 0.75}
  code:
    prompt: code_brief
    shown_tests: 1
    max_tokens: 80
    checks: {visible_tests: true}
  filter:
    ask: conditions
    prompt: job_filter
    checks: {confidence: 0.8}
- name: escalate
  model: tier2
  triage:
    ask: words
    prompt: triage_words
    lower_case: true
    below_merit: 0.7
    checks: {confidence: 0.5, confirmed: true}
