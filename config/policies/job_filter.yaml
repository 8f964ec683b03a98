# What each tier of `bureau filter` does. The check decides only where there are no labels.
steps:
  - name: filter
    model: largest
    filter: {ask: conditions, prompt: job_filter, checks: {confidence: 0.8}}
