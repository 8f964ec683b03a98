# Needs each candidate's replies on the development tasks. Makes policies, and then their table.

keep_local("tabulate_frontier")
after_choice = lambda files: lambda w: (
    checkpoints.choose_policies.get() and experiment("frontier").outcome_files()[files]
)


# Which policies the test tasks are run with is known only after this.
checkpoint choose_policies:
    input:
        unpack(lambda w: plain_errors()(plan.scored)("candidates").trial_files()),
    output:
        points=f"{RESULTS}/{CHOICE}",
        candidates=f"{RESULTS}/frontier_candidates.csv",
        policies=directory(f"{RESULTS}/frontier_policies"),
    log:
        f"{RESULTS}/logs/frontier_policies.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.arrays(),
    params:
        search=lambda w: as_argument(plan.frontier.search()),
        sandbox=lambda w: plan.sandbox,
        code=CODE,
    shell:
        as_job(
            "choose_policies,write_policies {log:q} --tasks {input.tasks:q}"
            " --gold {input.gold:q}"
            " --replies {input.replies:q} --search {params.search:q} --sandbox {params.sandbox:q}"
            " --points {output.points:q} --candidates {output.candidates:q}"
            " --policies {output.policies:q}"
        )


rule tabulate_frontier:
    input:
        **{files: after_choice(files) for files in ("concluded", "scores", "costs")},
        points=f"{RESULTS}/{CHOICE}",
    output:
        table=report(f"{RESULTS}/frontier.csv", category="Cascade"),
        plot=report(f"{RESULTS}/frontier.png", category="Cascade"),
    log:
        f"{RESULTS}/logs/tabulate_frontier.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        code=CODE,
    shell:
        as_job(
            "tabulate_frontier {log:q} --concluded {input.concluded:q} --scores {input.scores:q}"
            " --costs {input.costs:q} --points {input.points:q} --table {output.table:q}"
            " --plot {output.plot:q}"
        )
