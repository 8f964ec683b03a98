# The least work: an embedder, the fields' own names, and tier 1. Alone, such small models are often
# sure of a wrong label, so `confirmed` leaves every label and match for review.
steps:
  - name: likeness
    model: tier0
    triage:
      ask: words
      prompt: triage_likeness
      lower_case: true
      mentions: 2
      checks: {confidence: 0.7, confirmed: true}

  - name: answer
    model: tier1
    extract: {ask: spans, prompt: job_extract, cues: 0, checks: {confidence: 0.5}}
    code: {prompt: code_brief, max_tokens: 160, checks: {visible_tests: true}}
    filter: {ask: conditions, prompt: job_filter, checks: {confidence: 0.8, confirmed: true}}
