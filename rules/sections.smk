# Needs each policy's answers, marks and cost. Makes the sections study's and MBPP's tables.


rule tabulate_sections:
    input:
        unpack(lambda w: experiment(w.set).outcome_files()),
        elements=lambda w: [f"{RESULTS}/sections_elements.csv"] if w.set == "sections" else [],
    output:
        table=report(f"{RESULTS}/{{set}}.csv", category="Sections"),
        swarm=f"{RESULTS}/{{set}}_swarm.csv",
        pairs=f"{RESULTS}/{{set}}_pairs.csv",
        positions=f"{RESULTS}/{{set}}_positions.csv",
        plot=report(f"{RESULTS}/{{set}}_positions.png", category="Sections"),
        answers=f"{RESULTS}/{{set}}_answers.csv",
    log:
        f"{RESULTS}/logs/tabulate_sections/{{set}}.log",
    wildcard_constraints:
        set="sections|sections_sentences",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        policies=lambda w: list(experiment(w.set).policies),
        code=CODE,
    shell:
        as_job(
            "tabulate_sections {log:q} --concluded {input.concluded:q} --scores {input.scores:q}"
            " --costs {input.costs:q} --tasks {input.tasks:q} --gold {input.gold:q}"
            " --table {output.table:q} --swarm {output.swarm:q}"
            " --pairs {output.pairs:q} --positions {output.positions:q} --plot {output.plot:q}"
            " --answers {output.answers:q}"
        )


rule tabulate_elements:
    input:
        unpack(lambda w: experiment("sections").outcome_files()),
        decisions=lambda w: experiment("sections").step_files(WHOLE_BUREAU, "decisions.jsonl"),
    output:
        f"{RESULTS}/sections_elements.csv",
    log:
        f"{RESULTS}/logs/tabulate_elements.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        switches=as_argument(plan.settings["sections"]["elements"]),
        code=CODE,
    shell:
        as_job(
            "tabulate_elements {log:q} --concluded {input.concluded:q} --scores {input.scores:q}"
            " --costs {input.costs:q} --tasks {input.tasks:q} --gold {input.gold:q}"
            " --decisions {input.decisions:q} --switches {params.switches:q} --table {output:q}"
        )


rule tabulate_sweep:
    input:
        unpack(lambda w: experiment("sections_sweep").outcome_files()),
    output:
        table=report(f"{RESULTS}/sections_sweep.csv", category="Sections"),
        plot=report(f"{RESULTS}/sections_sweep.png", category="Sections"),
    log:
        f"{RESULTS}/logs/tabulate_sweep.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        policies=lambda w: list(experiment("sections_sweep").policies),
        code=CODE,
    shell:
        as_job(
            "tabulate_sweep {log:q} --concluded {input.concluded:q} --scores {input.scores:q}"
            " --costs {input.costs:q} --tasks {input.tasks:q} --gold {input.gold:q}"
            " --table {output.table:q} --plot {output.plot:q}"
        )


rule tabulate_mbpp:
    input:
        unpack(lambda w: experiment("mbpp").outcome_files()),
    output:
        table=report(f"{RESULTS}/mbpp.csv", category="Sections"),
        pairs=f"{RESULTS}/mbpp_pairs.csv",
        answers=f"{RESULTS}/mbpp_answers.csv",
    log:
        f"{RESULTS}/logs/tabulate_mbpp.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        budget=as_argument({"budget": plan.settings["mbpp"]["budget"]}),
        policies=plan.settings["mbpp"]["policies"],
        code=CODE,
    shell:
        as_job(
            "tabulate_mbpp {log:q} --concluded {input.concluded:q} --scores {input.scores:q}"
            " --costs {input.costs:q} --budget {params.budget:q} --table {output.table:q}"
            " --pairs {output.pairs:q} --answers {output.answers:q}"
        )
