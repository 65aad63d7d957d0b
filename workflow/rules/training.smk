rule chunk:
    """Search one share of the gene sets, so that several nodes can work on one fold."""
    input:
        cohort=rules.cohort.output.cohort,
    output:
        temp("results/{study}/work/chunks/{job}-{chunk}-of-{chunks}.pickle"),
    params:
        name=study_name,
        study=training_settings,
        code=training_code("set_chunk"),
    log:
        "logs/{study}/chunk-{job}-{chunk}-of-{chunks}.log",
    threads: shared_threads(3 * SETTINGS.gene_set_chunks)
    resources:
        mem_mb=memory(8),
        runtime=minutes(30, 240),
    conda:
        ENVIRONMENT
    script:
        step("set_chunk")


rule fold:
    """Fit the preparation and every model without one fold, and predict that fold."""
    input:
        cohort=rules.cohort.output.cohort,
        chunks=lambda wildcards: chunk_files(wildcards.study, wildcards.job),
    output:
        "results/{study}/work/folds/{job}.pickle",
    params:
        name=study_name,
        study=training_settings,
        code=training_code("fold"),
    log:
        "logs/{study}/fold-{job}.log",
    threads: fold_threads
    priority: 5
    resources:
        mem_mb=memory(8),
        runtime=minutes(30, 240),
    conda:
        ENVIRONMENT
    script:
        step("fold")


rule predictions:
    """Join the folds into the out-of-fold predictions. A small study's folds are fitted here too."""
    input:
        cohort=rules.cohort.output.cohort,
        folds=fold_files,
    output:
        predictions=update("results/{study}/predictions.tsv"),
        stored="results/{study}/work/predictions.pickle",
        timing="results/{study}/work/seconds.txt",
    params:
        name=study_name,
        study=training_settings,
        code=training_code("predictions"),
    log:
        "logs/{study}/predictions.log",
    threads: predictions_threads
    priority: 10
    resources:
        mem_mb=memory(8),
        runtime=minutes(60, 240),
    conda:
        ENVIRONMENT
    script:
        step("predictions")


# One rule per study, since the names of its outputs depend on its models.
for name in STUDIES:

    rule:
        """Fit every model on everyone, and freeze it."""
        name:
            f"signatures_{as_identifier(name)}"
        input:
            cohort=f"results/{name}/work/cohort.pickle",
            chunks=chunk_files(name, "all"),
        output:
            # The job sets an earlier signature aside. Snakemake would delete it.
            list(map(update, signature_files(name))),
        params:
            name=name,
            study=settings_without(name),
            code=code_with_models("signatures", [name]),
        log:
            f"logs/{name}/signatures.log",
        threads: 1 if is_small(name) else shared_threads(1)  # with fewer, it would hold up a last fold
        resources:
            mem_mb=memory(8),
            runtime=minutes(30, 240),
        conda:
            ENVIRONMENT
        script:
            step("signatures")
