# The smallest model reads every record, and the largest those that it was unsure of.
steps:
  - name: read
    model: smallest
    filter: {ask: read, prompt: filter_read, debias: 0.5, checks: {confidence: 0.9}}

  - name: escalate
    model: largest
    filter: {ask: read, prompt: filter_read, debias: 0.5, checks: {confidence: 0.6}}
