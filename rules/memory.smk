# Needs nothing. Makes the layers, a timed run for each condition and delay, and Table 2.

TABLE2 = plan.settings["table2"]
NETWORK = {key: TABLE2[key] for key in ("layers", "width", "seed")}
STEPS = {"network": NETWORK} | {key: TABLE2[key] for key in ("steps", "in_flight")}
TIMING = as_argument(STEPS | {key: TABLE2[key] for key in ("processes", "limit_mib")})
MEMORY = f"{RESULTS}/memory"
delayed = lambda condition: [f"{condition}-{float(delay)}" for delay in TABLE2["delays_ms"]]
figures_of = lambda *runs: [f"{MEMORY}/{run}/figures.json" for run in runs]


rule make_layers:
    output:
        f"{MEMORY}/layers.f32",
    log:
        f"{RESULTS}/logs/make_layers.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.arrays(),
    params:
        network=as_argument(NETWORK),
    shell:
        as_job("make_layers {log:q} --network {params.network:q} --weights {output:q}")


rule compute_reference:
    input:
        f"{MEMORY}/layers.f32",
    output:
        f"{MEMORY}/reference.npy",
    log:
        f"{RESULTS}/logs/compute_reference.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.arrays(),
    params:
        settings=as_argument(STEPS),
    shell:
        as_job(
            "compute_reference {log:q} --weights {input:q} --settings {params.settings:q}"
            " --outputs {output:q}"
        )


rule time_condition:
    input:
        weights=f"{MEMORY}/layers.f32",
        reference=f"{MEMORY}/reference.npy",
    output:
        figures=f"{MEMORY}/{{condition}}-{{delay}}/figures.json",
        steps=f"{MEMORY}/{{condition}}-{{delay}}/steps.csv",
    log:
        f"{RESULTS}/logs/time_condition/{{condition}}-{{delay}}.log",
    wildcard_constraints:
        condition="streaming|read_ahead|pipeline|in_flight",
        delay=r"\d[\d.e-]*",
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        **resources_for.timed(),
    params:
        settings=TIMING,
    shell:
        as_job(
            "time_condition {log:q} --condition {wildcards.condition} --delay {wildcards.delay}"
            " --settings {params.settings:q} --weights {input.weights:q}"
            " --reference {input.reference:q} --figures {output.figures:q} --steps {output.steps:q}"
        )


rule check_break_even:
    input:
        runs=figures_of("streaming-0", "read_ahead-0", *delayed("pipeline")),
        weights=f"{MEMORY}/layers.f32",
        reference=f"{MEMORY}/reference.npy",
    output:
        checks=f"{MEMORY}/break_even/checks.jsonl",
        steps=f"{MEMORY}/break_even/steps.csv",
    log:
        f"{RESULTS}/logs/check_break_even.log",
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        **resources_for.timed(),
    params:
        settings=TIMING,
    shell:
        as_job(
            "check_break_even {log:q} --runs {input.runs:q} --settings {params.settings:q}"
            " --weights {input.weights:q} --reference {input.reference:q}"
            " --checks {output.checks:q} --steps {output.steps:q}"
        )


rule tabulate_memory:
    input:
        runs=figures_of("streaming-0", *delayed("pipeline"), "read_ahead-0", *delayed("in_flight")),
        checks=f"{MEMORY}/break_even/checks.jsonl",
    output:
        table=report(f"{RESULTS}/table2.csv", category="Memory"),
        even=f"{RESULTS}/table2_break_even.csv",
        plot=report(f"{RESULTS}/table2.png", category="Memory"),
    log:
        f"{RESULTS}/logs/tabulate_memory.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        code=CODE,
    shell:
        as_job(
            "tabulate_memory {log:q} --runs {input.runs:q} --checks {input.checks:q}"
            " --table {output.table:q} --even {output.even:q} --plot {output.plot:q}"
        )
