additionalProperties: false
required: [revision]
properties:
  url:
    # No value is shown, as a refused address may hold a password.
    secret: true
    title: an http or https address with no password or query, as in http://localhost:8080/v1
    type: string
    pattern: "^https?://([A-Za-z0-9_-]{1,63}(\\.[A-Za-z0-9_-]{1,63})*|\\[[0-9a-fA-F:]+\\])(:\\d{1,5})?(/[\\w./~%-]*)?$"
  model: {type: string, minLength: 1}
  revision: {title: the server's version of its model, type: string, pattern: "^\\w[\\w./-]*$"}
  key_variable:
    secret: true
    title: the name of an environment variable, in capitals, and not the key itself
    type: string
    pattern: "^[A-Z_][A-Z0-9_]*$"
  concurrency: {type: integer, minimum: 1, maximum: 256}
  timeout_seconds: {type: number, exclusiveMinimum: 0, maximum: 86400}
  retries: {type: integer, minimum: 0, maximum: 20}
  billions: {type: number, exclusiveMinimum: 0, maximum: 100000}
  template_options:
    type: object
    additionalProperties: {type: [boolean, number, string]}
