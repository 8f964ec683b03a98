# Needs each policy's answers and the gold. Makes Table 3, Table 4 and the table of answers.


rule score_policy:
    input:
        tasks=plan.task_files("test"),
        answers=f"{RESULTS}/policies/{{policy}}/answers.jsonl",
        gold=f"{RESULTS}/tasks/test/gold.jsonl",
    output:
        f"{RESULTS}/policies/{{policy}}/scores.jsonl",
    log:
        f"{RESULTS}/logs/score_policy/{{policy}}.log",
    params:
        sandbox=lambda w: plan.sandbox,
        code=CODE,
    shell:
        "{JOB} {rule} {log:q} --tasks {input.tasks:q} --answers {input.answers:q}"
        " --gold {input.gold:q} --sandbox {params.sandbox:q} --scores {output:q}"


rule cost_policy:
    input:
        replies=lambda w: plan.step_files(w.policy, "replies.jsonl"),
        decisions=lambda w: plan.step_files(w.policy, "decisions.jsonl"),
        fits=lambda w: plan.fits(w.policy),
        cards=lambda w: plan.cards(w.policy),
    output:
        f"{RESULTS}/policies/{{policy}}/costs.json",
    log:
        f"{RESULTS}/logs/cost_policy/{{policy}}.log",
    params:
        settings=lambda w: plan.costing(),
        code=CODE,
    shell:
        "{JOB} {rule} {log:q} --replies {input.replies:q} --decisions {input.decisions:q}"
        " --fits {input.fits:q} --cards {input.cards:q} --settings {params.settings:q}"
        " --total {output:q}"


rule tabulate_policies:
    input:
        concluded=plan.policy_files("answers.jsonl"),
        scores=plan.policy_files("scores.jsonl"),
        costs=plan.policy_files("costs.json"),
    output:
        table3=f"{RESULTS}/table3.csv",
        table4=f"{RESULTS}/table4.csv",
        answers=f"{RESULTS}/answers.csv",
    log:
        f"{RESULTS}/logs/tabulate_policies.log",
    params:
        policies=plan.settings["policies"],
        code=CODE,
    shell:
        "{JOB} {rule} {log:q} --concluded {input.concluded:q} --scores {input.scores:q}"
        " --costs {input.costs:q} --table3 {output.table3:q} --table4 {output.table4:q}"
        " --answers {output.answers:q}"
