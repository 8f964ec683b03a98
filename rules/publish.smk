# Needs a job's answers. Makes its output a file that the rules of a user's workflow can ask for.

keep_local("publish_job")


# `update` keeps Snakemake from deleting the file first. It is no flag for deliver_job: when a job
# fails, Snakemake puts the old file back with a new date, and takes it to be up to date.
rule publish_job:
    input:
        plan.job.copies,
    output:
        [update(name) for name in plan.job.outputs],
    log:
        f"{RESULTS}/logs/publish_job.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    shell:
        as_job("publish_job {log:q} --copy {input:q} --output={output:q}")
