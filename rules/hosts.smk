# Needs a model's card. Makes timed runs here and over workers, and their table.

HOSTS = plan.settings["hosts"]


rule time_hosts:
    input:
        f"{RESULTS}/models/{HOSTS['model']}.json",
    output:
        f"{RESULTS}/hosts/{{link}}.jsonl",
    log:
        f"{RESULTS}/logs/time_hosts/{{link}}.log",
    wildcard_constraints:
        link="local|loopback|namespaces",
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        **resources_for.timed(),
    params:
        settings=lambda w: plain_errors()(speed_plan.hosts)(plan.settings),
        build=BUILD,
    shell:
        as_job(
            "time_hosts {log:q} --card {input:q} --link {wildcards.link}"
            " --settings {params.settings:q} --runs {output:q}"
        )


rule tabulate_hosts:
    input:
        [f"{RESULTS}/hosts/{link}.jsonl" for link in ("local", *HOSTS["links"])],
    output:
        f"{RESULTS}/hosts.csv",
    log:
        f"{RESULTS}/logs/tabulate_hosts.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        code=CODE,
    shell:
        as_job("tabulate_hosts {log:q} --runs {input:q} --table {output:q}")
