# The models in roles. A function that passes with no rival ends the work.
steps:
  - name: plan
    model: middle
    code: {prompt: code_plan, note: plan}

  - name: write
    model: ensemble
    code: {prompt: code_from_plan, checks: &sole {visible_tests: true, unrivalled: true}}

  - name: review
    model: middle
    code: {prompt: code_review, below_merit: 1, note: review}

  - name: revise
    model: [middle, largest]
    code: {prompt: code_revise, below_merit: 1, checks: *sole}

  - name: vote
    model: ensemble
    code: {ask: vote, prompt: code_vote, min_merit: 1, checks: {visible_tests: true}}
