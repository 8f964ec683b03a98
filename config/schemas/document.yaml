# A file for `bureau extract --schema`. A job keeps its `fields`, `checks` and `lines`.
type: object
title: a mapping with `fields`, `tables` and `checks`
additionalProperties: false
properties:
  extends: {type: string}
  fields: &fields
    type: object
    title: a mapping of names to their types
    propertyNames: &text {type: string, pattern: "\\S", title: "text; put yes, no and numbers in quotes"}
    additionalProperties:
      if: {type: string}
      else:
        type: [object, "null"]
        title: a type, or a mapping with `type`
        additionalProperties: false
        properties:
          type: *text
          description: {type: string}
          like: *text
          list: {type: boolean}
          required: {type: boolean}
          letterhead: {type: boolean}
          remember: {type: boolean}
          may_be_included: {type: boolean}
          pattern: *text
          labels: &texts {type: array, items: *text, title: a list of texts}
          not_labels: *texts
          xml: *texts
          never: {type: [array, string], items: *text, title: a text or a list of texts}
  tables:
    type: object
    title: a mapping of names to tables
    propertyNames:
      type: string
      pattern: "^[^\\W\\d]\\w{0,29}$"
      title: a name of up to 30 letters, digits and underscores
    additionalProperties:
      type: [object, "null"]
      title: a mapping with `columns`
      additionalProperties: false
      properties:
        description: {type: string}
        xml: *texts
        columns: *fields
  checks: {type: array, maxItems: 16, items: *text, title: a list of up to 16 equations}
  lines:
    type: object
    additionalProperties: false
    properties:
      discount: *texts
      charge: *texts
      rounding: *texts
      payment: *texts
      change: *texts
      other: *texts
      xml: *texts
