# What each tier of `bureau classify --multi` does. The check decides only where there are no labels.
steps:
  - name: classify
    model: largest
    triage: {ask: each, prompt: job_multi, checks: {confidence: 0.8}}
