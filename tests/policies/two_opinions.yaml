# Uses every check that asks for a second opinion, whichever of them the search gives to `best`.
steps:
  - name: likeness
    model: tier0
    triage:
      {ask: words, prompt: triage_likeness, lower_case: true, mentions: 2, checks: {confirmed: true}}
  - name: answer
    model: tier2
    triage: &triage
      {ask: words, prompt: triage_words, lower_case: true, checks: {confidence: 0.8, confirmed: true}}
    extract: &extract {ask: spans, prompt: job_extract, cues: 0.9, checks: {seconded: 0.75}}
  - name: escalate
    model: tier3
    triage: *triage
    extract: *extract
    code:
      prompt: code_brief
      samples: 3
      temperature: 0.6
      checks: {visible_tests: true, second_opinion: true}
