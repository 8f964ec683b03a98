# The first step of a job that has labels. No language model is tried on a row that it accepts.
steps:
  - name: learned
    model: learned
    triage: {learner: kernel_ridge, neighbours: 15, checks: {confidence: 0.8}}
    filter: {learner: kernel_ridge, checks: {confidence: 0.8}}
    extract: {learner: span_ranker, checks: {confidence: 0.8}}
