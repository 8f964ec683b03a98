# The most right answers that the tiers can give. A label or a field needs two opinions that agree,
# and goes on to tier 3 only if it lacks them.
steps:
  - name: likeness
    model: tier0
    # No other model has answered yet, so this step only gives the next ones a second opinion.
    triage:
      ask: words
      prompt: triage_likeness
      lower_case: true
      mentions: 2
      checks: {confirmed: true}

  - name: answer
    model: tier2
    triage: &triage
      ask: words
      prompt: triage_words
      lower_case: true
      checks: {confidence: 0.8, confirmed: true}
    # A model's own probability says little here, as an amount has many spellings.
    extract: &extract {ask: spans, prompt: job_extract, cues: 0.9, checks: {seconded: 0.75}}

  - name: escalate
    model: tier3
    triage: *triage
    extract: *extract
    filter: {ask: conditions, prompt: job_filter, checks: {confidence: 0.8}}
    # Tier 2 solves too few functions to pay for its try. Samples of one step share their prompt.
    code:
      prompt: code_brief
      samples: 3
      temperature: 0.6
      max_tokens: 160
      checks: {visible_tests: true, second_opinion: true}
