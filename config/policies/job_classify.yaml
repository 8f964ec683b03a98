# What each tier of `bureau classify` does. The check decides only where there are no labels.
steps:
  - name: classify
    model: largest
    triage:
      ask: words
      prompt: job_classify
      sections: {longer_than: 700, count: 2, bytes: 300}
      checks: {confidence: 0.95}
