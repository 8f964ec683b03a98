# What each tier of `bureau filter` does. The check decides only where there are no labels.
steps:
  - name: filter
    model: largest
    filter:
      ask: conditions
      prompt: job_filter
      sections: {longer_than: 2000, count: 3, bytes: 400}
      checks: {confidence: 0.95}
