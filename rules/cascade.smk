# Needs tasks and cards. Makes each step's requests, replies and decisions, then the answers.

POLICY = "{experiment}/{policy}"
STEP = "{experiment}/{policy}/{step}/{shard}"
step_of = lambda w: experiment(w.experiment).step(w.policy, w.step)


rule ask_step:
    input:
        tasks=lambda w: experiment(w.experiment).tasks(w.shard),
        tuning=lambda w: experiment(w.experiment).tuning,
        earlier=lambda w: experiment(w.experiment).decisions_before(w.policy, w.step, w.shard),
    output:
        f"{RESULTS}/{STEP}/requests.jsonl",
    log:
        f"{RESULTS}/logs/ask_step/{STEP}.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        step=lambda w: as_argument(step_of(w)),
        code=CODE,
    shell:
        as_job(
            "ask_step {log:q} --step {params.step:q} --tasks {input.tasks:q}"
            " --tuning {input.tuning:q} --earlier {input.earlier:q} --requests {output:q}"
        )


# The cache is no output either: it must outlive a rerun and a failure.
rule generate_replies:
    input:
        requests=f"{RESULTS}/{STEP}/requests.jsonl",
        cards=lambda w: plan.cards(step_of(w)),
    output:
        f"{RESULTS}/{STEP}/replies.jsonl",
    log:
        f"{RESULTS}/logs/generate_replies/{STEP}.log",
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        **resources_for.model(),
    params:
        settings=lambda w: plan.engine(step_of(w)),
        build=BUILD,
        code=CODE,
    shell:
        as_job(
            "generate_replies {log:q} --requests {input.requests:q} --cards {input.cards:q}"
            " --settings {params.settings:q} --replies {output:q}"
        )


rule judge_step:
    input:
        tasks=lambda w: experiment(w.experiment).tasks(w.shard),
        tuning=lambda w: experiment(w.experiment).tuning,
        earlier=lambda w: experiment(w.experiment).decisions_before(w.policy, w.step, w.shard),
        replies=f"{RESULTS}/{STEP}/replies.jsonl",
        fitted=lambda w: plan.fitted(step_of(w)),
    output:
        f"{RESULTS}/{STEP}/decisions.jsonl",
    log:
        f"{RESULTS}/logs/judge_step/{STEP}.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        step=lambda w: as_argument(step_of(w)),
        sandbox=lambda w: plan.sandbox,
        code=CODE,
    shell:
        as_job(
            "judge_step {log:q} --step {params.step:q} --tasks {input.tasks:q}"
            " --earlier {input.earlier:q} --replies {input.replies:q} --fitted {input.fitted:q}"
            " --tuning {input.tuning:q} --sandbox {params.sandbox:q} --decisions {output:q}"
        )


rule conclude_policy:
    input:
        tasks=lambda w: experiment(w.experiment).task_files(),
        decisions=lambda w: experiment(w.experiment).step_files(w.policy, "decisions.jsonl"),
    output:
        f"{RESULTS}/{POLICY}/answers.jsonl",
    log:
        f"{RESULTS}/logs/conclude_policy/{POLICY}.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.whole_file(),
    params:
        code=CODE,
    shell:
        as_job(
            "conclude_policy {log:q} --tasks {input.tasks:q} --decisions {input.decisions:q}"
            " --answers {output:q}"
        )
