# The models list the matching IDs of each block of six. An ID from another block is discarded.
steps:
  - name: executors
    model: ensemble
    filter: {ask: list, prompt: filter_list, block: 6, checks: {agreement: 1}}
