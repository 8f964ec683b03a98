# How a step treats one kind of task. Each kind adds keys of its own.
type: object
required: [prompt]
additionalProperties: false
properties:
  prompt: {type: string}
  checks:
    title: a mapping of at least one check to its setting
    type: object
    minProperties: 1
  note:
    title: a name made of letters and digits
    type: string
    pattern: "^[A-Za-z]\\w*$"
  min_merit: {type: number, minimum: 0, maximum: 1}
  below_merit: {type: number, exclusiveMinimum: 0, maximum: 1}
  max_tokens: {type: integer, minimum: 1}
  temperature: {type: number, minimum: 0}
  seed: {type: integer, minimum: 0}
  sections:
    type: object
    required: [longer_than, count, bytes]
    additionalProperties: false
    properties:
      longer_than: {type: integer, minimum: 1}
      count: {type: integer, minimum: 1}
      bytes: {type: integer, minimum: 200, maximum: 4000}
      opening: {type: boolean}
