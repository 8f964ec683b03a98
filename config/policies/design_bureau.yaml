# The study's seven elements. `sections.elements` switches them off, by these steps' names and keys.
steps:
  - name: executors
    model: ensemble
    filter:
      ask: list
      prompt: filter_list
      block: 6
      overlap: 3
      own_ids_only: true
      strict_format: true
      checks: {agreement: 1, blocks_agree: true}

  - name: chief
    model: largest
    filter: {ask: yes_no, prompt: filter_yes_no, calibrate: true, checks: {confidence: 0.6}}

  - name: revision
    model: ensemble
    filter: {ask: read, prompt: filter_read, debias: 0.5, calibrate: true, checks: {agreement: 1}}
