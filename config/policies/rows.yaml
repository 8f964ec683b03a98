# A yes or no for each record, from the logits, less each model's own bias.
steps:
  - name: executors
    model: ensemble
    filter:
      ask: yes_no
      prompt: filter_yes_no
      calibrate: true
      checks: {agreement: 1, confidence: 0.6}
