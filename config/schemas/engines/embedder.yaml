additionalProperties: false
properties:
  embedder: {type: string, minLength: 1}
  # Any model may have these two. An embedder does not use them.
  revision: {type: string}
  template_options: {type: object}
