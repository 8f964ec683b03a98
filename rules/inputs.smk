# Needs the task sets and the config's models. Makes shards of tasks, gold answers and cards.


rule make_tasks:
    output:
        f"{RESULTS}/tasks/{{study}}.jsonl",
    log:
        f"{RESULTS}/logs/make_tasks/{{study}}.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        recipe=lambda w: plain_errors()(plan.recipe)(w.study),
        code=CODE,
    shell:
        as_job("make_tasks {log:q} --recipe {params.recipe:q} --tasks {output:q}")


rule split_tasks:
    input:
        lambda w: plan.task_set(w.split),
    output:
        shards=[f"{RESULTS}/tasks/{{split}}/{shard}.jsonl" for shard in plan.shards],
        gold=f"{RESULTS}/tasks/{{split}}/gold.jsonl",
    log:
        f"{RESULTS}/logs/split_tasks/{{split}}.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.whole_file(),
    params:
        content=lambda w: plan.source_digest(w.split),
        shards=len(plan.shards),
        code=CODE,
    shell:
        as_job(
            "split_tasks {log:q} --source {input:q} --shards {output.shards:q}"
            " --gold {output.gold:q}"
        )


# The weights are no output: other runs share them, and Snakemake deletes outputs.
rule fetch_model:
    output:
        f"{RESULTS}/models/{{model}}.json",
    log:
        f"{RESULTS}/logs/fetch_model/{{model}}.log",
    # A model that cannot be had should stop the run before the others have worked.
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        **resources_for.model(),
    params:
        model=lambda w: plan.fetching(w.model),
        code=CODE,
    shell:
        as_job("fetch_model {log:q} --model {params.model:q} --card {output:q}")
