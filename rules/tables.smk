# Needs each policy's answers and the gold. Makes Table 3, Table 4 and the table of answers.


rule score_policy:
    input:
        tasks=lambda w: experiment(w.experiment).task_files(),
        answers=f"{RESULTS}/{POLICY}/answers.jsonl",
        gold=lambda w: experiment(w.experiment).gold(),
    output:
        f"{RESULTS}/{POLICY}/scores.jsonl",
    log:
        f"{RESULTS}/logs/score_policy/{POLICY}.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.whole_file(),
    params:
        sandbox=lambda w: plan.sandbox,
        code=CODE,
    shell:
        as_job(
            "score_policy {log:q} --tasks {input.tasks:q} --answers {input.answers:q}"
            " --gold {input.gold:q} --sandbox {params.sandbox:q} --scores {output:q}"
        )


rule cost_policy:
    input:
        replies=lambda w: experiment(w.experiment).step_files(w.policy, "replies.jsonl"),
        decisions=lambda w: experiment(w.experiment).step_files(w.policy, "decisions.jsonl"),
        fits=lambda w: plan.fitted(*experiment(w.experiment).policies[w.policy]),
        cards=lambda w: plan.cards(*experiment(w.experiment).policies[w.policy]),
    output:
        f"{RESULTS}/{POLICY}/costs.json",
    log:
        f"{RESULTS}/logs/cost_policy/{POLICY}.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.whole_file(),
    params:
        settings=lambda w: plan.costing(experiment(w.experiment)),
        code=CODE,
    shell:
        as_job(
            "cost_policy {log:q} --replies {input.replies:q} --decisions {input.decisions:q}"
            " --fits {input.fits:q} --cards {input.cards:q} --settings {params.settings:q}"
            " --total {output:q}"
        )


rule tabulate_policies:
    input:
        unpack(lambda w: experiment("policies").outcome_files()),
    output:
        table3=report(f"{RESULTS}/table3.csv", category="Cascade"),
        table4=report(f"{RESULTS}/table4.csv", category="Cascade"),
        answers=f"{RESULTS}/answers.csv",
    log:
        f"{RESULTS}/logs/tabulate_policies.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        policies=plan.settings["policies"],
        code=CODE,
    shell:
        as_job(
            "tabulate_policies {log:q} --concluded {input.concluded:q} --scores {input.scores:q}"
            " --costs {input.costs:q} --table3 {output.table3:q} --table4 {output.table4:q}"
            " --answers {output.answers:q}"
        )


rule contrast_policies:
    input:
        unpack(lambda w: plain_errors()(plan.scored)("policies").outcome_files()),
    output:
        pairs=f"{RESULTS}/table3_pairs.csv",
        plot=report(f"{RESULTS}/table3.png", category="Cascade"),
    log:
        f"{RESULTS}/logs/contrast_policies.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        policies=plan.settings["policies"],
        code=CODE,
    shell:
        as_job(
            "contrast_policies {log:q} --concluded {input.concluded:q} --scores {input.scores:q}"
            " --costs {input.costs:q} --pairs {output.pairs:q} --plot {output.plot:q}"
        )


rule tabulate_comparison:
    input:
        unpack(lambda w: plain_errors()(plan.scored)("compare").outcome_files()),
    output:
        table=report(f"{RESULTS}/compare.csv", category="Comparison"),
        pairs=f"{RESULTS}/compare_pairs.csv",
        markdown=f"{RESULTS}/compare.md",
        latex=f"{RESULTS}/compare.tex",
    log:
        f"{RESULTS}/logs/tabulate_comparison.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        combinations=lambda w: plan.combinations(),
        code=CODE,
    shell:
        as_job(
            "tabulate_comparison {log:q} --concluded {input.concluded:q} --scores {input.scores:q}"
            " --costs {input.costs:q} --combinations {params.combinations:q}"
            " --table {output.table:q} --pairs {output.pairs:q}"
            " --markdown {output.markdown:q} --latex {output.latex:q}"
        )
