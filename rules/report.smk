# Needs whatever has been built, and waits for the tables of this run. Makes the report.


keep_local("write_report")


rule write_report:
    input:
        lambda w: targets.awaited(plan, host),
    output:
        f"{RESULTS}/report.html",
    log:
        f"{RESULTS}/logs/write_report.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.whole_file(),
    params:
        others=lambda w: targets.other_tables(plan, host),
        code=CODE,
    shell:
        as_job("write_report {log:q} --page {output:q}")
