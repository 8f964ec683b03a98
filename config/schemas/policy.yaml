type: object
title: a mapping with `steps`
required: [steps]
additionalProperties: false
properties:
  steps:
    type: array
    minItems: 1
    items:
      type: object
      required: [name, model]
      properties:
        name:
          title: a name made of letters, digits and dashes
          type: string
          pattern: "^[A-Za-z0-9_-]{1,60}$"
        model: {type: string}
      # Every other key is a kind of task, and says how this step treats it.
      additionalProperties:
        type: object
        title: a mapping with `prompt` and `checks`
        required: [prompt, checks]
        additionalProperties: false
        properties:
          prompt: {type: string}
          checks:
            title: a mapping of at least one check to its setting
            type: object
            minProperties: 1
          calibrate: {type: boolean}
          closure: {type: string, pattern: "\\S"}
          min_merit: {type: number, minimum: 0, maximum: 1}
          max_tokens: {type: integer, minimum: 1}
          temperature: {type: number, minimum: 0}
          seed: {type: integer, minimum: 0}
