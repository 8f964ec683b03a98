# The models list the matching IDs of the whole list.
steps:
  - name: executors
    model: ensemble
    filter: {ask: list, prompt: filter_list, checks: {agreement: 1}}
