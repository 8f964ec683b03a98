type: object
title: a mapping with `user`, and not both `grammar` and `candidates`
required: [user]
not: {required: [grammar, candidates]}
additionalProperties: false
properties:
  system: {type: string}
  examples:
    type: array
    items:
      type: object
      required: [user, assistant]
      additionalProperties: false
      properties:
        user: {type: string}
        assistant: {type: string}
  user: {type: string}
  prefill: {type: string}
  by_letter: {type: string}
  max_tokens: {type: integer, minimum: 1}
  stop: &texts
    type: array
    items: {type: string, minLength: 1}
  temperature: {type: number, minimum: 0}
  seed: {type: integer, minimum: 0}
  grammar: {type: string}
  candidates: *texts
