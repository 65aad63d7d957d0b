rule permute:
    """Rerun the whole pipeline on a block of shuffled cohorts, unless earlier blocks have settled every test."""
    input:
        cohort=rules.cohort.output.cohort,
        observed=rules.predictions.output.tables,
        earlier=lambda wildcards: permutation_files(
            wildcards.study, [wildcards.scheme], permutation_jobs.earlier_blocks(int(wildcards.block))
        ),
    output:
        "results/{study}/work/permutations/{scheme}-{block}.zip",
    params:
        study=training_settings,
        numbers=permutation_numbers,
        code=training_code("permute"),
    log:
        "logs/{study}/permute-{scheme}-{block}.log",
    threads: shared_threads(2)
    resources:
        mem_mb=memory(10),
        runtime=minutes(240, 4800),
    conda:
        ENVIRONMENT
    script:
        step("permute")


rule other_seeds:
    """Repeat the cross-validation under other seeds, to show how much the result owes to one."""
    input:
        cohort=rules.cohort.output.cohort,
    output:
        "results/{study}/work/other_seeds.zip",
    params:
        study=training_settings,
        code=training_code("other_seeds"),
    log:
        "logs/{study}/other_seeds.log",
    threads: shared_threads(2)
    resources:
        mem_mb=memory(10),
        runtime=minutes(60, 1000),
    conda:
        ENVIRONMENT
    script:
        step("other_seeds")


rule metrics:
    """Metrics, p-values, checks and the external cohort's results."""
    input:
        unpack(evaluation_inputs),
        cohort=rules.cohort.output.cohort,
        tables=rules.predictions.output.tables,
    output:
        metrics="results/{study}/metrics.tsv",
        tables=directory("results/{study}/tables"),
        evaluation="results/{study}/work/evaluation.zip",
    params:
        study=all_settings,
        code=code("metrics"),
    log:
        "logs/{study}/metrics.log",
    threads: 1
    resources:
        mem_mb=memory(8),
        runtime=minutes(15, 20),
    conda:
        ENVIRONMENT
    script:
        step("metrics")


rule study_report:
    """Draw the figures and write the page."""
    input:
        cohort=rules.cohort.output.cohort,
        tables=rules.predictions.output.tables,
        evaluation=rules.metrics.output.evaluation,
        templates=TEMPLATES,
    output:
        page=report("results/{study}/report.html", category="{study}", labels={"content": "report"}),
        figures=report(
            directory("results/{study}/figures"),
            patterns=["{figure}.png"],
            category="{study}",
            labels={"content": "{figure}"},
        ),
    params:
        study=all_settings,
        code=code("study_report"),
    log:
        "logs/{study}/report.log",
    threads: 1
    resources:
        mem_mb=memory(3),
        runtime=minutes(15, 5),
    conda:
        ENVIRONMENT
    script:
        step("study_report")
