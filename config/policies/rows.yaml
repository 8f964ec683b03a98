# A yes or no for each record, from the logits.
steps:
  - name: executors
    model: ensemble
    filter: {ask: yes_no, prompt: filter_yes_no, checks: {agreement: 1, confidence: 0.6}}
