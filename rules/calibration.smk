# Needs the development tasks with their gold. Makes a calibration for a model and a prompt.


rule fit_calibration:
    input:
        tasks=plan.development_tasks(),
        gold=f"{RESULTS}/tasks/dev/gold.jsonl",
        cards=lambda w: plan.cards(plan.fit_step(w.fit)),
    output:
        requests=f"{RESULTS}/fits/{{fit}}/requests.jsonl",
        replies=f"{RESULTS}/fits/{{fit}}/replies.jsonl",
        fitted=f"{RESULTS}/fits/{{fit}}/calibration.json",
    log:
        f"{RESULTS}/logs/fit_calibration/{{fit}}.log",
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        **resources_for.model(),
    params:
        step=lambda w: as_argument(plan.fit_step(w.fit)),
        settings=lambda w: plan.engine(plan.fit_step(w.fit)),
        build=BUILD,
        code=CODE,
    shell:
        as_job(
            f"ask_step,generate_replies,fit_calibration {ASKING} --tuning --earlier"
            " --gold {input.gold:q} --fitted {output.fitted:q}"
        )
