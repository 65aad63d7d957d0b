rule cohort:
    """Read, check and split a study's data. Bad input stops here, before any training."""
    input:
        unpack(cohort_inputs),
    output:
        cohort="results/{study}/work/cohort.pickle",
        splits=update("results/{study}/splits.tsv"),
    params:
        name=study_name,
        study=training_settings,
        files=lambda wildcards: stamps(files_of(STUDIES[wildcards.study])),
        code=code("cohort", without=REGISTRY),
    log:
        "logs/{study}/cohort.log",
    threads: threads_unless_small(1)
    priority: 10
    resources:
        mem_mb=memory(15),
        runtime=minutes(10, 10),
    conda:
        ENVIRONMENT
    script:
        step("cohort")
