# Needs a user's file. Makes its tasks, the learned tier, the choice of tiers, and the answers.

ROWS = f"{RESULTS}/tasks/job"
FIT = f"{RESULTS}/job_fit"
LEARNED = "job/learned/0-learned/{shard}"
job_settings = lambda w: as_argument(plan.job.settings())


keep_local("fetch_embedder", "tune_job")


rule read_job:
    input:
        plan.job.sources,
    output:
        shards=[f"{ROWS}/{shard}.jsonl" for shard in plan.shards],
        rows=f"{ROWS}/rows.jsonl",
        given=f"{ROWS}/given.jsonl",
        brief=f"{ROWS}/brief.json",
        labelled=f"{ROWS}/labelled.jsonl",
        fitting=f"{FIT}/tasks.jsonl",
        gold=f"{FIT}/gold.jsonl",
    log:
        f"{RESULTS}/logs/read_job.log",
    # The user's file is checked, and the learned tier run, before a model is downloaded.
    priority: 2
    conda:
        ENVIRONMENT
    resources:
        **resources_for.whole_file(),
    params:
        settings=job_settings,
        shards=len(plan.shards),
        code=CODE,
    shell:
        as_job(
            "read_job {log:q} --settings {params.settings:q} --shards {output.shards:q}"
            " --rows {output.rows:q} --given {output.given:q} --brief {output.brief:q}"
            " --fitting {output.fitting:q} --gold {output.gold:q} --labelled {output.labelled:q}"
        )


rule fetch_embedder:
    input:
        f"{ROWS}/brief.json",
    output:
        f"{FIT}/embedder.json",
    log:
        f"{RESULTS}/logs/fetch_embedder.log",
    priority: 2
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        settings=lambda w: plan.embedding(),
        code=CODE,
    shell:
        as_job(
            "fetch_embedder {log:q} --brief {input:q} --settings {params.settings:q}"
            " --card {output:q}"
        )


rule embed_texts:
    input:
        tasks=f"{ROWS}/{{shard}}.jsonl",
        brief=f"{ROWS}/brief.json",
        embedder=f"{FIT}/embedder.json",
    output:
        f"{RESULTS}/{LEARNED}/replies.jsonl",
    log:
        f"{RESULTS}/logs/embed_texts/{{shard}}.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        **resources_for.embedder(),
    params:
        settings=lambda w: plan.embedding(),
        code=CODE,
    shell:
        as_job(
            "embed_texts {log:q} --tasks {input.tasks:q} --brief {input.brief:q}"
            " --settings {params.settings:q} --vectors {output:q}"
        )


use rule embed_texts as embed_fitting with:
    input:
        tasks=f"{FIT}/tasks.jsonl",
        brief=f"{ROWS}/brief.json",
        embedder=f"{FIT}/embedder.json",
    output:
        f"{FIT}/replies.jsonl",
    log:
        f"{RESULTS}/logs/embed_fitting.log",
    priority: 3


rule fit_learned:
    input:
        brief=f"{ROWS}/brief.json",
        tasks=f"{FIT}/tasks.jsonl",
        vectors=f"{FIT}/replies.jsonl",
        gold=f"{FIT}/gold.jsonl",
    output:
        fitted=f"{FIT}/learned.json",
        decisions=f"{FIT}/decisions.jsonl",
        trial=f"{RESULTS}/tasks/job_trial/shard-0.jsonl",
    log:
        f"{RESULTS}/logs/fit_learned.log",
    priority: 2
    conda:
        ENVIRONMENT
    resources:
        **resources_for.learned(),
    params:
        settings=job_settings,
        code=CODE,
    shell:
        as_job(
            "fit_learned {log:q} --settings {params.settings:q} --brief {input.brief:q}"
            " --tasks {input.tasks:q} --vectors {input.vectors:q} --gold {input.gold:q}"
            " --fitted {output.fitted:q} --decisions {output.decisions:q} --trial {output.trial:q}"
        )


rule judge_learned:
    input:
        brief=f"{ROWS}/brief.json",
        fitting=f"{FIT}/tasks.jsonl",
        known=f"{FIT}/replies.jsonl",
        gold=f"{FIT}/gold.jsonl",
        fitted=f"{FIT}/learned.json",
        tasks=f"{ROWS}/{{shard}}.jsonl",
        vectors=f"{RESULTS}/{LEARNED}/replies.jsonl",
    output:
        f"{RESULTS}/{LEARNED}/decisions.jsonl",
    log:
        f"{RESULTS}/logs/judge_learned/{{shard}}.log",
    priority: 2
    conda:
        ENVIRONMENT
    resources:
        **resources_for.learned(),
    params:
        code=CODE,
    shell:
        as_job(
            "judge_learned {log:q} --brief {input.brief:q} --fitting {input.fitting:q}"
            " --known {input.known:q} --gold {input.gold:q} --fitted {input.fitted:q}"
            " --tasks {input.tasks:q} --vectors {input.vectors:q} --decisions {output:q}"
        )


rule tune_job:
    input:
        brief=f"{ROWS}/brief.json",
        gold=f"{FIT}/gold.jsonl",
        learned=f"{FIT}/decisions.jsonl",
        tried=plan.job.tried(),
    output:
        f"{FIT}/tuning.json",
    log:
        f"{RESULTS}/logs/tune_job.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        settings=job_settings,
        code=CODE,
    shell:
        as_job(
            "tune_job {log:q} --settings {params.settings:q} --brief {input.brief:q}"
            " --gold {input.gold:q} --learned {input.learned:q} --tried {input.tried:q}"
            " --tuning {output:q}"
        )


# The user's file is no output, as Snakemake deletes those. Outside a module, every run writes it.
rule deliver_job:
    input:
        source=plan.job.sources[:1],
        rows=f"{ROWS}/rows.jsonl",
        given=f"{ROWS}/given.jsonl",
        tuning=f"{FIT}/tuning.json",
        decisions=plan.job.decisions(),
    output:
        answers=f"{RESULTS}/job/answers.jsonl",
        summary=f"{RESULTS}/job/summary.json",
        spare=plan.job.copies,
    log:
        f"{RESULTS}/logs/deliver_job.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.whole_file(),
    params:
        settings=job_settings,
        started=None if plan.is_module else STARTED,
    shell:
        as_job(
            "deliver_job {log:q} --settings {params.settings:q} --rows {input.rows:q}"
            " --given {input.given:q} --tuning {input.tuning:q} --decisions {input.decisions:q}"
            " --answers {output.answers:q} --summary {output.summary:q}"
        )


rule report_job:
    input:
        f"{RESULTS}/job/summary.json",
    output:
        f"{RESULTS}/report.html",
    log:
        f"{RESULTS}/logs/write_report.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.whole_file(),
    params:
        code=CODE,
    shell:
        as_job("write_report {log:q} --page {output:q}")
