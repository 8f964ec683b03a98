# Needs the development tasks with their gold. Makes a calibration for a model and a prompt.


rule ask_calibration:
    input:
        plan.development_tasks(),
    output:
        f"{RESULTS}/fits/{{fit}}/requests.jsonl",
    log:
        f"{RESULTS}/logs/ask_calibration/{{fit}}.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        step=lambda w: as_argument(plan.fit_step(w.fit)),
        code=CODE,
    shell:
        as_job(
            "ask_step {log:q} --step {params.step:q} --tasks {input:q} --tuning --earlier"
            " --requests {output:q}"
        )


use rule generate_replies as generate_calibration with:
    input:
        requests=f"{RESULTS}/fits/{{fit}}/requests.jsonl",
        cards=lambda w: plan.cards(plan.fit_step(w.fit)),
    output:
        f"{RESULTS}/fits/{{fit}}/replies.jsonl",
    log:
        f"{RESULTS}/logs/generate_calibration/{{fit}}.log",
    params:
        settings=lambda w: plan.engine(plan.fit_step(w.fit)),
        build=BUILD,
        code=CODE,


rule fit_calibration:
    input:
        tasks=plan.development_tasks(),
        gold=f"{RESULTS}/tasks/dev/gold.jsonl",
        replies=f"{RESULTS}/fits/{{fit}}/replies.jsonl",
    output:
        f"{RESULTS}/fits/{{fit}}/calibration.json",
    log:
        f"{RESULTS}/logs/fit_calibration/{{fit}}.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        code=CODE,
    shell:
        as_job(
            "fit_calibration {log:q} --tasks {input.tasks:q} --gold {input.gold:q}"
            " --replies {input.replies:q} --fitted {output:q}"
        )
