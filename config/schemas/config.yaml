# A `title` finishes the message "KEY must be …".
type: object
additionalProperties: false
properties:
  tasks: &path
    title: a path with no braces in it, and no dash at its start
    type: string
    pattern: "^[^{}-][^{}]*$"
  dev_tasks: *path
  results: *path
  policies: &policies
    title: a list of policies' names, each given once
    type: array
    minItems: 1
    uniqueItems: true
    items: &name
      title: a name made of letters, digits, dots and dashes
      type: string
      pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"
  policy_folder: &folder
    title: a folder's path
    anyOf: [{type: string}, {type: "null"}]
  prompt_folder: *folder
  tiers:
    type: object
    propertyNames: *name
    additionalProperties: *name
  ensemble:
    <<: *policies
    title: a list of models' names, each given once
  models:
    type: object
    propertyNames: *name
    # An entry must also pass its engine's schema, in engines/.
    additionalProperties: {type: object, secret: true, title: a mapping}
  workers:
    type: object
    propertyNames: *name
    additionalProperties:
      title: a list of up to 15 workers, each given once
      type: array
      maxItems: 15
      uniqueItems: true
      items:
        title: a name or IPv4 address with a port, as in 127.0.0.1:50052
        type: string
        pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]{0,252}:([1-9]\\d{0,3}|[1-5]\\d{4}|6[0-4]\\d{3}|65[0-4]\\d\\d|655[0-2]\\d|6553[0-5])$"
  job:
    title: a mapping with `command`, `input` and `output`
    type: [object, "null"]
    required: [command, input, output]
    additionalProperties: false
    properties:
      format: {const: 1, title: "1, or the file needs a newer Bureau"}
      command: *name
      input: &text {type: string, pattern: "\\S", title: "text, and not empty"}
      output: *text
      work: *text
      sheet: *text
      encoding: *text
      ocr_language: {type: string, pattern: "^\\w[\\w/]*(\\+\\w[\\w/]*)*$", title: "Tesseract's codes, as in deu+fra"}
      like_input: {type: boolean}
      multi: {type: boolean}
      proposal: *text
      proposed_as: {type: object, additionalProperties: *text}
      wide: {type: boolean}
      summary: *text
      by: *text
      failed_test: {type: boolean}
      text: &columns
        title: a column or a list of up to 32, and none empty
        anyOf: [*text, {type: array, minItems: 1, maxItems: 32, items: *text}]
      tests: *text
      question: *text
      labels:
        title: a list of labels, or a mapping of them to descriptions; put yes and no in quotes
        anyOf:
          - {type: array, uniqueItems: true, items: &label {type: [string, integer], pattern: "\\S"}}
          - {type: object, propertyNames: *label, additionalProperties: {type: [string, "null"]}}
      where: &texts
        title: a text or a list of up to 32, and none empty
        anyOf: [*text, {type: array, maxItems: 32, items: *text}]
      fields:
        type: object
        propertyNames: *text
        additionalProperties:
          title: a type, or a mapping with `type`, `description` and `list`
          anyOf:
            - *text
            - type: object
              required: [type]
              additionalProperties: false
              properties:
                type: *text
                description: {type: string}
                list: &flag {type: boolean}
                # The rest come from a schema, which document.yaml describes.
                required: *flag
                letterhead: *flag
                remember: *flag
                may_be_included: *flag
                pattern: *text
                labels: &words {type: array, items: *text}
                not_labels: *words
                never: *words
                xml: *words
                columns: {type: object, additionalProperties: {type: object, required: [type]}}
      schema: {title: "a schema's name, its file or its content", type: [string, object]}
      checks: *words
      lines: {type: object, additionalProperties: *words}
      gold: *texts
      sample: *text
      examples: *texts
      corrections: *texts
      target: &share {type: number, minimum: 0.5, maximum: 0.9999, title: "a share from 0.5 to 0.9999"}
      overall: *share
      recall:
        title: a mapping of labels to shares; put yes and no in quotes
        type: object
        propertyNames: {type: [string, integer], title: "a mapping of labels to shares; put yes and no in quotes"}
        additionalProperties: *share
      models: *texts
      budget: {type: integer, minimum: 1, title: a whole number of tokens above 0}
      policy: *name
      embedder: *text
      locale: *text
      limit: {type: integer, minimum: 1, title: a whole number above 0}
  discover:
    title: a mapping with `input`
    type: [object, "null"]
    required: [input]
    additionalProperties: false
    properties:
      input: *text
      text: *columns
      sheet: *text
      encoding: *text
      question: *text
      count: {type: integer, minimum: 2, maximum: 200, title: "a number of labels (-n) from 2 to 200"}
      multi: {type: boolean}
      seed: {type: integer, minimum: 0, maximum: 4294967295, title: a whole number from 0 to 4294967295}
      embedder: *text
      models: {type: array, items: *text}
  rounds: {type: integer, minimum: 0, maximum: 20}
  presets:
    type: object
    propertyNames: *name
    additionalProperties: {type: array, items: *name}
  embedders:
    type: object
    additionalProperties:
      type: object
      required: [repo, revision]
      additionalProperties: false
      properties:
        repo:
          title: a repository's name, as in owner/model
          type: string
          pattern: "^[A-Za-z0-9][\\w.-]*/\\w([\\w.-]*\\w)?$"
          not: {pattern: "\\.\\.|--"}
        revision: {title: "a commit, tag or branch", type: string, pattern: "^\\w[\\w./-]*$"}
        pooling: {enum: [mean, cls]}
        prefix: {type: string, maxLength: 200}
        precision: {enum: [float32, int8]}
  calibration:
    enum: [fitted, published]
  published_calibration:
    type: object
    additionalProperties: false
    properties:
      bias: {type: number}
      temperature: {type: number, exclusiveMinimum: 0}
  sections:
    type: object
    additionalProperties: false
    properties:
      split: &split {enum: [test, dev]}
      tasks: {type: integer, minimum: 1, maximum: 10000}
      fit_tasks: {type: integer, minimum: 6, maximum: 10000}
      seed: {type: integer, minimum: 0}
      methods: *policies
      cascade: *name
      elements:
        type: object
        additionalProperties: false
        properties:
          split: &switch {type: boolean}
          executors: *switch
          foreign_ids: *switch
          cross_review: *switch
          format_control: *switch
          chief: *switch
          revision: *switch
  sweep:
    type: object
    additionalProperties: false
    properties:
      sizes:
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: integer, minimum: 1, maximum: 18}
      models: {type: array, uniqueItems: true, items: *name}
      tasks: {type: [integer, "null"], minimum: 1, maximum: 10000}
  mbpp:
    type: object
    additionalProperties: false
    properties:
      source: {type: string, minLength: 1}
      split: *split
      tasks: {type: integer, minimum: 1, maximum: 500}
      policies: *policies
      budget: {type: number, exclusiveMinimum: 0}
  speed:
    type: object
    additionalProperties: false
    properties:
      models:
        <<: *policies
        title: a list of models' names, each given once
      workloads:
        type: array
        minItems: 1
        uniqueItems: true
        items: &workload {enum: [score, blocks, extract, write, repair, long]}
      engines:
        type: array
        uniqueItems: true
        items: {enum: [llama-server, llama-loop, llama-bench]}
      requests: {type: integer, minimum: 1, maximum: 1000}
      rounds: {type: integer, minimum: 1, maximum: 100}
      peers: *folder
      server:
        type: object
        propertyNames: *workload
        additionalProperties:
          type: array
          minItems: 1
          uniqueItems: true
          items:
            title: flags of llama-server that start with the slots, as in -np 8
            type: string
            pattern: "^-np [1-9][0-9]{0,2}( |$)"
  frontier:
    type: object
    additionalProperties: false
    properties:
      baselines: {<<: *policies, minItems: 0}
      most_steps: {type: integer, minimum: 1, maximum: 3}
      within:
        type: object
        propertyNames: *name
        additionalProperties: {type: number, minimum: 0, maximum: 1, title: a share from 0 to 1}
      candidates:
        type: object
        additionalProperties:
          type: array
          maxItems: 20
          items:
            title: a mapping with `model`, `prompt` and `checks`
            type: object
            untyped: true
            required: [model, prompt, checks]
            properties:
              model:
                title: a tier or a model, or a list of them
                anyOf: [*name, {type: array, minItems: 1, items: *name}]
              samples:
                title: a number of samples, or a list of different ones
                anyOf: [{type: integer}, {type: array, minItems: 1, maxItems: 8, uniqueItems: true}]
              min_merit: &choice
                title: a setting, or a list of 1 to 10
                anyOf:
                  - {type: [number, boolean]}
                  - {type: array, minItems: 1, maxItems: 10, items: {type: [number, boolean]}}
              below_merit: *choice
              checks: {type: object, maxProperties: 4, additionalProperties: *choice}
  compare:
    type: object
    additionalProperties: false
    properties:
      policy: *name
      models: {type: array, uniqueItems: true, items: *name}
      prompts: {type: array, uniqueItems: true, items: {type: string, pattern: "\\S"}}
      seeds: {type: array, uniqueItems: true, items: {type: integer, minimum: 0}}
      temperature: {type: [number, "null"], minimum: 0}
  table2:
    type: object
    additionalProperties: false
    properties:
      layers: {type: integer, minimum: 2, maximum: 1024}
      width: {type: integer, minimum: 32, maximum: 8192, multipleOf: 32}
      seed: {type: integer, minimum: 0}
      steps: {type: integer, minimum: 1, maximum: 1000}
      processes: {type: integer, minimum: 2, maximum: 16}
      limit_mib: {type: integer, minimum: 1}
      delays_ms:
        title: a list of two or more different delays, from 0 to 10000
        type: array
        minItems: 2
        uniqueItems: true
        items: &delay {type: number, minimum: 0, maximum: 10000}
      # More could fill the sockets of the whole ring.
      in_flight: {type: integer, minimum: 2, maximum: 64}
  hosts:
    type: object
    additionalProperties: false
    properties:
      model: *name
      workers: {type: integer, minimum: 1, maximum: 15}
      links: {type: array, uniqueItems: true, items: {enum: [loopback, namespaces]}}
      delays_ms: {type: array, minItems: 1, uniqueItems: true, items: *delay}
      sequences:
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: integer, minimum: 1, maximum: 128}
      tokens: {type: integer, minimum: 1, maximum: 1024}
      trust_local_users: {type: boolean}
  engine:
    type: object
    additionalProperties: false
    properties:
      memory_mib:
        title: auto, or a whole number from 256
        type: [integer, string]
        anyOf: [{const: auto}, {type: integer, minimum: 256}]
      worker_mib:
        title: auto, or a whole number from 128
        type: [integer, string]
        anyOf: [{const: auto}, {type: integer, minimum: 128}]
      sequences: {type: integer, minimum: 1, maximum: 128}
      independent: {type: boolean}
      kernels: {enum: [auto, llama.cpp]}
      threads:
        title: auto, or a whole number from 1 to 512
        type: [integer, string]
        anyOf: [{const: auto}, {type: integer, minimum: 1, maximum: 512}]
      gpu_layers:
        title: all, or a whole number
        type: [integer, string]
        anyOf: [{const: all}, {type: integer, minimum: 0, maximum: 9999}]
  sandbox:
    type: object
    additionalProperties: false
    properties:
      cpu_seconds: {type: integer, minimum: 1, maximum: 3600}
      memory_mib: {type: integer, minimum: 64, maximum: 1048576}
      allow_unisolated: {type: boolean}
  cold: {type: boolean}
  recorded: {type: boolean}
  cached_only: {type: boolean}
  shards:
    title: auto, or a whole number from 1 to 256
    type: [integer, string]
    anyOf: [{const: auto}, {type: integer, minimum: 1, maximum: 256}]
  cluster:
    type: object
    additionalProperties: false
    properties:
      cores: {type: integer, minimum: 1, maximum: 512}
      minutes: {type: integer, minimum: 1, maximum: 100000}
      memory_factor: {type: number, exclusiveMinimum: 0, maximum: 1000}
