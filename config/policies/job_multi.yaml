# What each tier of `bureau classify --multi` does. With few labelled rows, no row is likely.
steps:
  - name: classify
    model: largest
    triage: {ask: each, prompt: job_multi, checks: {confidence: 0.8}}
