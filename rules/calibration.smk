# Needs the development tasks with their gold. Makes a calibration for a model and a prompt.


rule fit_calibration:
    input:
        unpack(lambda w: plan.fit_tasks(w.fit)),
        cards=lambda w: plan.cards(plan.fit(w.fit).step),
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
        step=lambda w: as_argument(plan.fit(w.fit).step),
        settings=lambda w: plan.engine(plan.fit(w.fit).step),
        build=BUILD,
        code=CODE,
    shell:
        as_job(
            f"ask_step,generate_replies,fit_calibration {ASKING} --tuning --earlier"
            " --gold {input.gold:q} --fitted {output.fitted:q}"
        )
