# The most right answers that the tiers can give. A label needs two models that agree. A field or a
# function goes on to tier 3 only if tier 2 is unsure of it.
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
    extract: &extract {ask: spans, prompt: job_extract, cues: 0.9, checks: {confidence: 0.9}}
    code: &sampled
      prompt: code_brief
      samples: 2
      temperature: 0.4
      max_tokens: 160
      checks: {visible_tests: true, second_opinion: true}

  - name: escalate
    model: tier3
    triage: *triage
    # An amount's probability is spread over its spellings, so agreement is the stronger check.
    extract: {<<: *extract, checks: {confidence: 0.6, confirmed: true}}
    filter: {ask: conditions, prompt: job_filter, checks: {confidence: 0.8}}
    code: {<<: *sampled, seed: 1}

  # A repair is a single attempt, so it improves an answer and leaves it for review.
  - name: repair
    model: tier3
    code:
      prompt: code_rewrite
      min_merit: 0.5
      below_merit: 1
      checks: {visible_tests: true, second_opinion: true}
