rule cohort:
    """Read, check and split a study's data. Bad input stops here, before any training."""
    input:
        unpack(cohort_inputs),
    output:
        cohort="results/{study}/work/cohort.zip",
        splits=update("results/{study}/splits.tsv"),
    params:
        name=study_name,
        study=training_settings,
        files=lambda wildcards: stamps(study_files(STUDIES[wildcards.study]).values()),
        code=code("cohort"),
    log:
        "logs/{study}/cohort.log",
    threads: shared_threads(1)
    priority: 10
    resources:
        mem_mb=memory(15),
        runtime=minutes(10, 10),
    conda:
        ENVIRONMENT
    script:
        step("cohort")


rule external:
    """Read and check a study's external cohort."""
    input:
        unpack(external_files),
        cohort=rules.cohort.output.cohort,
    output:
        cohort="results/{study}/work/external.zip",
    params:
        name=study_name,
        study=lambda wildcards: all_settings(wildcards) | {"permutations": 0},
        files=lambda wildcards: stamps(external_files(wildcards).values()),
        code=code("external"),
    log:
        "logs/{study}/external.log",
    threads: shared_threads(1)
    priority: 10
    resources:
        mem_mb=memory(15),
        runtime=minutes(10, 10),
    conda:
        ENVIRONMENT
    script:
        step("external")
