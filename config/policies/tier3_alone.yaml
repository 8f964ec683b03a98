# Tier 3 asked about everything: what `best` must beat in answers and in time.
steps:
  - name: answer
    model: tier3
    triage: {ask: words, prompt: triage_words, lower_case: true, checks: {confidence: 0.8}}
    extract: {ask: spans, prompt: job_extract, cues: 0.9, checks: {confidence: 0.5}}
    filter: {ask: conditions, prompt: job_filter, checks: {confidence: 0.8}}
    code: &sampled
      prompt: code_brief
      samples: 2
      temperature: 0.4
      max_tokens: 160
      checks: {visible_tests: true, second_opinion: true}

  - name: sample
    model: tier3
    code: {<<: *sampled, min_merit: 0.25, temperature: 0.8, seed: 1}

  - name: repair
    model: tier3
    code: {prompt: code_repair, min_merit: 0.5, below_merit: 1, checks: {visible_tests: true}}
