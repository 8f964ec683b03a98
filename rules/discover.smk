# Needs a user's file. Makes a sample of its texts, their clusters, and a proposal of labels.

FOUND = f"{RESULTS}/discover"
GENERATING = (
    " --requests {output.requests:q} --cards {input.cards:q} --settings {params.settings:q}"
    " --replies {output.replies:q}"
)
CLUSTERED = {"texts": f"{FOUND}/texts.jsonl", "embeddings": f"{FOUND}/embedding/replies.jsonl"}
discovery = plan.discovery
discovering = as_argument(discovery.discovery.to_record())
namer_cards = [f"{RESULTS}/models/{model}.json" for model in discovery.models]
is_merging = discovery.models and not discovery.discovery.count


keep_local("fetch_discovery_embedder", "propose_labels")


rule sample_texts:
    output:
        texts=CLUSTERED["texts"],
        brief=f"{FOUND}/brief.json",
        requests=f"{FOUND}/embedding/requests.jsonl",
    log:
        f"{RESULTS}/logs/sample_texts.log",
    priority: 2
    conda:
        ENVIRONMENT
    resources:
        **resources_for.whole_file(),
    params:
        settings=lambda w: as_argument(plain_errors()(discovery.reading)()),
        code=CODE,
    shell:
        as_job(
            "sample_texts {log:q} --settings {params.settings:q} --texts {output.texts:q}"
            " --brief {output.brief:q} --requests {output.requests:q}"
        )


rule fetch_discovery_embedder:
    input:
        f"{FOUND}/brief.json",
    output:
        f"{FOUND}/embedder.json",
    log:
        f"{RESULTS}/logs/fetch_embedder.log",
    priority: 2
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        settings=lambda w: as_argument(discovery.embedding()),
        code=CODE,
    shell:
        as_job(
            "fetch_embedder {log:q} --brief {input:q} --settings {params.settings:q}"
            " --card {output:q}"
        )


rule embed_texts:
    input:
        requests=f"{FOUND}/embedding/requests.jsonl",
        cards=f"{FOUND}/embedder.json",
    output:
        replies=CLUSTERED["embeddings"],
    log:
        f"{RESULTS}/logs/embed_texts.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        **resources_for.learner(),
    params:
        settings=lambda w: as_argument(discovery.engine()),
        code=CODE,
    shell:
        as_job("generate_replies {log:q}" + GENERATING.replace("output.req", "input.req"))


rule cluster_texts:
    input:
        **CLUSTERED,
    output:
        f"{FOUND}/groups.jsonl",
    log:
        f"{RESULTS}/logs/cluster_texts.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        **resources_for.learner(),
    params:
        discovery=lambda w: discovering,
        code=CODE,
    shell:
        as_job(
            "cluster_texts {log:q} --discovery {params.discovery:q} --texts {input.texts:q}"
            " --embeddings {input.embeddings:q} --groups {output:q}"
        )


rule name_groups:
    input:
        groups=f"{FOUND}/groups.jsonl",
        cards=namer_cards,
    output:
        requests=f"{FOUND}/names/requests.jsonl",
        replies=f"{FOUND}/names/replies.jsonl",
    log:
        f"{RESULTS}/logs/name_groups/names.log",
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        **resources_for.model(),
    params:
        prompt=lambda w: as_argument(plain_errors()(discovery.prompt)("discover_name")),
        discovery=lambda w: discovering,
        settings=lambda w: as_argument(discovery.engine(*discovery.models)),
        build=BUILD,
        code=CODE,
    shell:
        as_job(
            "ask_names,generate_replies {log:q} --prompt {params.prompt:q}"
            f" --discovery {{params.discovery:q}} --groups {{input.groups:q}} {GENERATING}"
        )


rule compare_groups:
    input:
        **CLUSTERED,
        groups=f"{FOUND}/groups.jsonl",
        names=f"{FOUND}/names/replies.jsonl",
        cards=namer_cards,
    output:
        requests=f"{FOUND}/pairs/requests.jsonl",
        replies=f"{FOUND}/pairs/replies.jsonl",
    log:
        f"{RESULTS}/logs/compare_groups/pairs.log",
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        **resources_for.model(),
    params:
        prompt=lambda w: as_argument(plain_errors()(discovery.prompt)("discover_pair")),
        settings=lambda w: as_argument(discovery.engine(*discovery.models)),
        build=BUILD,
        code=CODE,
    shell:
        as_job(
            "ask_pairs,generate_replies {log:q} --prompt {params.prompt:q} --texts {input.texts:q}"
            " --embeddings {input.embeddings:q} --groups {input.groups:q} --names {input.names:q}"
            + GENERATING
        )


rule propose_labels:
    input:
        **CLUSTERED,
        brief=f"{FOUND}/brief.json",
        groups=f"{FOUND}/groups.jsonl",
        names=[f"{FOUND}/names/replies.jsonl"] if discovery.models else [],
        pairs=[f"{FOUND}/pairs/replies.jsonl"] if is_merging else [],
    output:
        proposal=f"{FOUND}/proposal.json",
        labels=f"{FOUND}/labels.yaml",
    log:
        f"{RESULTS}/logs/propose_labels.log",
    conda:
        ENVIRONMENT
    resources:
        **resources_for.light(),
    params:
        discovery=lambda w: discovering,
        code=CODE,
    shell:
        as_job(
            "propose_labels {log:q} --discovery {params.discovery:q} --texts {input.texts:q}"
            " --embeddings {input.embeddings:q} --brief {input.brief:q} --groups {input.groups:q}"
            " --names {input.names:q} --pairs {input.pairs:q} --proposal {output.proposal:q}"
            " --labels {output.labels:q}"
        )
