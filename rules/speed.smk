# Needs the models' cards. Makes each workload's requests, the timed runs, and the speed table.

SPEED = plan.settings["speed"]


rule build_peers:
    output:
        f"{RESULTS}/speed/peers.json",
    log:
        f"{RESULTS}/logs/build_peers.log",
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        **resources_for.model(),
    params:
        settings=as_argument({"peers": SPEED["peers"]}),
        build=BUILD,
    shell:
        as_job("build_peers {log:q} --settings {params.settings:q} --peers {output:q}")


rule ask_workload:
    output:
        f"{RESULTS}/speed/{{workload}}/requests.jsonl",
    log:
        f"{RESULTS}/logs/ask_workload/{{workload}}.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        workload=lambda w: plain_errors()(speed_plan.workload)(plan.settings, w.workload),
        sandbox=lambda w: plan.sandbox,
        code=CODE,
    shell:
        as_job(
            "ask_workload {log:q} --workload {params.workload:q} --sandbox {params.sandbox:q}"
            " --requests {output:q}"
        )


rule time_engines:
    input:
        requests=f"{RESULTS}/speed/{{workload}}/requests.jsonl",
        card=f"{RESULTS}/models/{{model}}.json",
        peers=f"{RESULTS}/speed/peers.json",
    output:
        f"{RESULTS}/speed/{{workload}}/{{model}}/runs.jsonl",
    log:
        f"{RESULTS}/logs/time_engines/{{workload}}/{{model}}.log",
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        **resources_for.timed(),
    params:
        settings=lambda w: plain_errors()(speed_plan.timing)(plan.settings, w.model, w.workload),
    shell:
        as_job(
            "time_engines {log:q} --requests {input.requests:q} --card {input.card:q}"
            " --peers {input.peers:q} --settings {params.settings:q} --runs {output:q}"
        )


rule tabulate_speed:
    input:
        [
            f"{RESULTS}/speed/{workload}/{model}/runs.jsonl"
            for model in SPEED["models"]
            for workload in SPEED["workloads"]
        ],
    output:
        f"{RESULTS}/speed.csv",
    log:
        f"{RESULTS}/logs/tabulate_speed.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        chosen=[SPEED["models"], SPEED["workloads"]],
        code=CODE,
    shell:
        as_job("tabulate_speed {log:q} --runs {input:q} --table {output:q}")
