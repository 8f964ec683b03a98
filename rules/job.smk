# Needs a user's file. Makes its tasks, the learned tier, the choice of tiers, and the answers.

ROWS = f"{RESULTS}/tasks/job"
FIT = f"{RESULTS}/job_fit"
DELIVERY = plain_errors()(plan.job.delivery)(STARTED)
job_settings = lambda w: as_argument(plan.job.settings())


keep_local("fetch_embedder", "tune_job")


if plan.job.scans:

    rule read_scans:
        input:
            plan.job.sources[:1],
        output:
            plan.job.scans,
        log:
            f"{RESULTS}/logs/read_scans.log",
        priority: 2
        conda:
            ENVIRONMENT
        threads: every_core
        resources:
            **resources_for.learner(),
        params:
            settings=lambda w: as_argument(plan.job.scanning()),
            code=CODE,
        shell:
            as_job("read_scans {log:q} --settings {params.settings:q} --scans {output:q}")


rule read_job:
    input:
        plan.job.sources,
        plan.job.scans,
    output:
        shards=[f"{ROWS}/{shard}.jsonl" for shard in plan.shards],
        rows=f"{ROWS}/rows.jsonl",
        given=f"{ROWS}/given.jsonl",
        brief=f"{ROWS}/brief.json",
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
        ledger=lambda w: plan.job.ledger(),
        shards=len(plan.shards),
        code=CODE,
    shell:
        as_job(
            "read_job {log:q} --settings {params.settings:q} --shards {output.shards:q}"
            " --rows {output.rows:q} --given {output.given:q} --brief {output.brief:q}"
            " --fitting {output.fitting:q} --gold {output.gold:q}"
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


rule fit_learner:
    input:
        tasks=f"{FIT}/tasks.jsonl",
        brief=f"{ROWS}/brief.json",
        gold=f"{FIT}/gold.jsonl",
        cards=f"{FIT}/embedder.json",
    output:
        requests=f"{FIT}/requests.jsonl",
        replies=f"{FIT}/replies.jsonl",
        learner=plan.job.first_learner,
        decisions=f"{FIT}/decisions.jsonl",
        selected=f"{RESULTS}/tasks/job_trial/shard-0.jsonl",
    log:
        f"{RESULTS}/logs/fit_learner/job_fit.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        **resources_for.learner(),
    params:
        job=lambda w: as_argument(plan.job.job.to_record()),
        step=lambda w: as_argument(plan.job.learner()),
        settings=lambda w: plan.engine(plan.job.learner()),
        schedule=lambda w: as_argument(plan.job.teaching(1)),
        sandbox=lambda w: plan.sandbox,
        code=CODE,
    shell:
        as_job(
            f"ask_step,generate_replies,fit_learner {ASKING} --tuning {{input.brief:q}} --earlier"
            " --job {params.job:q} --gold {input.gold:q} --sandbox {params.sandbox:q}"
            " --learner {output.learner:q} --decisions {output.decisions:q}"
            " --selected {output.selected:q} --schedule {params.schedule:q} --first --annotations"
        )


if plan.job.is_taught():
    LATER_TURN = (
        "fit_learner {log:q} --job {params.job:q} --step {params.step:q}"
        " --schedule {params.schedule:q} --tasks {input.tasks:q} --tuning {input.brief:q}"
        " --replies {input.replies:q} --gold {input.gold:q} --first {input.first:q}"
        " --annotations {input.lessons:q} --sandbox {params.sandbox:q} --decisions"
    )
    FITTING = {
        "tasks": f"{FIT}/tasks.jsonl",
        "brief": f"{ROWS}/brief.json",
        "replies": f"{FIT}/replies.jsonl",
        "gold": f"{FIT}/gold.jsonl",
        "first": plan.job.first_learner,
    }

    rule choose_lesson:
        input:
            **FITTING,
            lessons=lambda w: plan.job.lessons(int(w.round)),
        output:
            f"{RESULTS}/tasks/job_round{{round}}/shard-0.jsonl",
        log:
            f"{RESULTS}/logs/choose_lesson/{{round}}.log",
        wildcard_constraints:
            round=r"\d+",
        conda:
            ENVIRONMENT
        resources:
            **resources_for.arrays(),
        params:
            job=lambda w: as_argument(plan.job.job.to_record()),
            step=lambda w: as_argument(plan.job.learner()),
            schedule=lambda w: as_argument(plan.job.teaching(int(w.round))),
            sandbox=lambda w: plan.sandbox,
            code=CODE,
        shell:
            as_job(LATER_TURN + " --selected {output:q} --learner")

    rule teach_learner:
        input:
            **FITTING,
            lessons=plan.job.lessons(),
        output:
            f"{FIT}/learner.npz",
        log:
            f"{RESULTS}/logs/teach_learner.log",
        conda:
            ENVIRONMENT
        resources:
            **resources_for.arrays(),
        params:
            job=lambda w: as_argument(plan.job.job.to_record()),
            step=lambda w: as_argument(plan.job.learner()),
            schedule=as_argument({"teachers": [], "rounds": 0}),
            sandbox=lambda w: plan.sandbox,
            code=CODE,
        shell:
            as_job(LATER_TURN + " --learner {output:q} --selected")


use rule run_step as run_learner with:
    wildcard_constraints:
        experiment="job",
        step="0-learned",
    priority: 2
    resources:
        **resources_for.learner(),


# As `run_step`, after the embedder has chosen the sections of long texts.
rule run_tier:
    input:
        tasks=lambda w: experiment(w.experiment).tasks(w.shard),
        tuning=lambda w: experiment(w.experiment).tuning.get(w.policy, []),
        earlier=lambda w: experiment(w.experiment).decisions_before(w.policy, w.step, w.shard),
        cards=lambda w: plan.cards(step_of(w)),
        fitted=lambda w: plan.fitted(step_of(w)),
        embedder=f"{FIT}/embedder.json",
    output:
        sections=f"{RESULTS}/{STEP}/sections.jsonl",
        requests=f"{RESULTS}/{STEP}/requests.jsonl",
        replies=f"{RESULTS}/{STEP}/replies.jsonl",
        decisions=f"{RESULTS}/{STEP}/decisions.jsonl",
    log:
        f"{RESULTS}/logs/run_step/{STEP}.log",
    wildcard_constraints:
        experiment=r"job|job_trial|job_round\d+",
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
            f"choose_sections,ask_step,generate_replies,judge_step {ASKING}"
            " --tuning {input.tuning:q} --before {input.earlier:q} --embedder {input.embedder:q}"
            " --sections {output.sections:q} --earlier {input.earlier:q} {output.sections:q}"
            " --fitted {input.fitted:q} --sandbox {params.sandbox:q}"
            " --decisions {output.decisions:q}"
        )


rule tune_job:
    input:
        brief=f"{ROWS}/brief.json",
        gold=f"{FIT}/gold.jsonl",
        learned=plan.job.left_out,
        tried=plan.job.trial.decision_files(),
        lessons=[name for each in plan.job.later_rounds for name in each.decision_files()],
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
            " --lessons {input.lessons:q} --tuning {output:q}"
        )


# The user's file is no output, as Snakemake deletes those. `DELIVERY` tells when it has changed.
rule deliver_job:
    input:
        source=plan.job.sources[:1],
        rows=f"{ROWS}/rows.jsonl",
        given=f"{ROWS}/given.jsonl",
        tuning=f"{FIT}/tuning.json",
        decisions=plan.job.main.decision_files(),
        fitted=plan.job.left_out,
    output:
        events=f"{RESULTS}/job/events.jsonl",
        answers=f"{RESULTS}/job/answers.jsonl",
        summary=f"{RESULTS}/job/summary.json",
        tables=[f"{RESULTS}/counts.csv", f"{RESULTS}/promise.json"],
        spare=plan.job.copies,
    log:
        f"{RESULTS}/logs/deliver_job.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.whole_file(),
    params:
        settings=lambda w: as_argument(plan.job.settings() | DELIVERY),
        ledger=lambda w: plan.job.ledger(),
    shell:
        as_job(
            "audit_job,deliver_job {log:q} --settings {params.settings:q} --rows {input.rows:q}"
            " --given {input.given:q} --tuning {input.tuning:q} --decisions {input.decisions:q}"
            " --answers {output.answers:q} --summary {output.summary:q}"
            " --events {output.events:q} --fitted {input.fitted:q} --tables {output.tables:q}"
        )


rule report_job:
    input:
        f"{RESULTS}/job/summary.json",
        # Snakemake goes by a small file's content, and labels can change rows but no figure.
        f"{RESULTS}/job/answers.jsonl",
        f"{RESULTS}/job/events.jsonl",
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
