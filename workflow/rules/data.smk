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
    threads: lambda wildcards, input: (small_study_threads if is_small(wildcards.study) else shared_threads(1))(wildcards, input)
    priority: 10
    resources:
        mem_mb=memory(15),
        runtime=minutes(10, 10),
    conda:
        ENVIRONMENT
    script:
        step("cohort")
