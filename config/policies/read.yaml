# The models read each record's fields, and code compares them.
steps:
  - name: executors
    model: ensemble
    filter:
      ask: read
      prompt: filter_read
      debias: 0.5
      calibrate: true
      checks: {agreement: 1, confidence: 0.6}
