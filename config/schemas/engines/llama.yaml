title: "one of: `path`; `repo` with `file`; `repo` with `quantise`"
additionalProperties: false
properties:
  path: {type: string, minLength: 1}
  repo:
    title: a repository's name, as in owner/model
    type: string
    pattern: "^[A-Za-z0-9][\\w.-]*/\\w([\\w.-]*\\w)?$"
    not: {pattern: "\\.\\.|--"}
  revision: {title: "a commit, tag or branch", type: string, pattern: "^\\w[\\w./-]*$"}
  file:
    title: the name of a .gguf file in the repository
    type: string
    pattern: "^(\\w[\\w.+-]*/)*\\w[\\w.+-]*\\.gguf$"
  quantise:
    enum: [F16, Q8_0, Q6_K, Q5_K_M, Q5_K_S, Q4_K_M, Q4_K_S, Q4_0]
  template_options:
    type: object
    additionalProperties: {type: [boolean, number, string]}
oneOf: [{required: [path]}, {required: [file]}, {required: [quantise]}]
not: {required: [path, repo]}
