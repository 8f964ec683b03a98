# An embedder settles the records that it is sure of, and the largest model reads the others.
steps:
  - name: read
    model: minilm-23m
    filter: {ask: read, prompt: filter_likeness, calibrate: true, checks: {confidence: 0.999}}

  - name: escalate
    model: largest
    filter: {ask: read, prompt: filter_read, debias: 0.5, calibrate: true, checks: {confidence: 0.6}}
