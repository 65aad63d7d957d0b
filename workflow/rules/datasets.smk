rule download:
    """Fetch a dataset's files. It stays on the submitting machine, since compute nodes are often offline."""
    localrule: True
    output:
        record=str(RECORDS / "{dataset}.tsv"),
    params:
        dataset=dataset_settings,
    log:
        "logs/download/{dataset}.log",
    threads: 1
    retries: 0
    resources:
        connections=1,
        mem_mb=3000,
    conda:
        ENVIRONMENT
    script:
        step("download")


rule annotation:
    """Fetch the Gene Ontology, gene ids and a platform's probes."""
    localrule: True
    output:
        record=annotation_record("{platform}"),
    params:
        platform=lambda wildcards: None if wildcards.platform == "genes" else wildcards.platform,
    log:
        "logs/download/annotation/{platform}.log",
    threads: 1
    retries: 0
    resources:
        connections=1,
        mem_mb=3000,
    conda:
        ENVIRONMENT
    script:
        step("download")


rule symbols:
    """Fetch gene ids and a platform's probes, for what can do without the Gene Ontology."""
    localrule: True
    output:
        record=symbols_record("{platform}"),
    params:
        platform=lambda wildcards: wildcards.platform,
        symbols_only=True,
    log:
        "logs/download/symbols/{platform}.log",
    threads: 1
    retries: 0
    resources:
        connections=1,
        mem_mb=3000,
    conda:
        ENVIRONMENT
    script:
        step("download")


rule dataset:
    """Turn downloads into the two tables that a study reads."""
    input:
        rules.download.output.record,
        lambda wildcards: list(map(str, SETTINGS.datasets[wildcards.dataset].user_files())),
    output:
        **dataset_files("{dataset}"),
    params:
        dataset=dataset_settings,
        files=lambda wildcards: stamps(SETTINGS.datasets[wildcards.dataset].user_files()),
        code=code("dataset"),
    log:
        "logs/dataset/{dataset}.log",
    threads: shared_threads(4)
    resources:
        mem_mb=memory(10, base=4000),
        runtime=minutes(30, 30),
    conda:
        ENVIRONMENT
    script:
        step("dataset")


rule bundled:
    """Write the cohorts that come with the install."""
    localrule: True
    output:
        [path for name in BUNDLED for path in dataset_files(name).values()],
        sets=str(DATASETS / "simulated_trial/sets.gmt"),
    params:
        code=code("bundled"),
    log:
        "logs/dataset/bundled.log",
    threads: 1
    resources:
        mem_mb=1000,
    conda:
        ENVIRONMENT
    script:
        step("bundled")
