# Needs tasks and cards. Makes each step's requests, replies and decisions, then the answers.

POLICY = "{experiment}/{policy}"
STEP = "{experiment}/{policy}/{step}/{shard}"
ASKING = (
    "{log:q} --step {params.step:q} --tasks {input.tasks:q} --requests {output.requests:q}"
    " --cards {input.cards:q} --settings {params.settings:q} --replies {output.replies:q}"
)
step_of = lambda w: experiment(w.experiment).step(w.policy, w.step)


# The cache is no output: it must outlive a rerun and a failure.
rule run_step:
    input:
        tasks=lambda w: experiment(w.experiment).tasks(w.shard),
        tuning=lambda w: experiment(w.experiment).tuning.get(w.policy, []),
        earlier=lambda w: experiment(w.experiment).decisions_before(w.policy, w.step, w.shard),
        cards=lambda w: plan.cards(step_of(w)),
        fitted=lambda w: plan.fitted(step_of(w)),
    output:
        requests=f"{RESULTS}/{STEP}/requests.jsonl",
        replies=f"{RESULTS}/{STEP}/replies.jsonl",
        decisions=f"{RESULTS}/{STEP}/decisions.jsonl",
    log:
        f"{RESULTS}/logs/run_step/{STEP}.log",
    wildcard_constraints:
        experiment=EXPERIMENTS,
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        **resources_for.model(),
    params:
        step=lambda w: as_argument(step_of(w)),
        settings=lambda w: plan.engine(step_of(w)),
        sandbox=lambda w: plan.sandbox,
        build=BUILD,
        code=CODE,
    shell:
        as_job(
            f"ask_step,generate_replies,judge_step {ASKING} --tuning {{input.tuning:q}}"
            " --earlier {input.earlier:q} --fitted {input.fitted:q} --sandbox {params.sandbox:q}"
            " --decisions {output.decisions:q}"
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
