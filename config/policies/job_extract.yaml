# What each tier of `bureau extract` does. The check decides only where there are no labels.
steps:
  - name: extract
    model: largest
    extract:
      ask: spans
      prompt: job_extract
      cues: 0.9
      sections: {longer_than: 4000, count: 3, bytes: 900, opening: true}
      checks: {confidence: 0.5}
