type: object
title: a mapping with `steps`
required: [steps]
additionalProperties: false
properties:
  budget: {type: number, exclusiveMinimum: 0}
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
        model:
          title: a tier or a model, or a list of them
          type: [string, array]
          minItems: 1
          items: {type: string}
        repeat: {type: integer, minimum: 1, maximum: 64}
      # Every other key is a kind of task, and holds a method.
      additionalProperties: {type: object, title: a mapping with `prompt` and `checks`}
