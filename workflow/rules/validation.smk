rule permute:
    """Rerun the whole pipeline on shuffled cohorts or under other seeds: all of that, or one part of a large study's."""
    input:
        cohort=rules.cohort.output.cohort,
        predictions=rules.predictions.output.stored,
        earlier=lambda wildcards: rerun_files(wildcards.study, study_jobs.earlier_parts(STUDIES[wildcards.study], wildcards.part)),
    output:
        "results/{study}/work/reruns/{part}.pickle",
    params:
        name=study_name,
        study=training_settings,
        part=lambda wildcards: list(parts_of(wildcards.study)[wildcards.part]),
        code=training_code("permute"),
    log:
        "logs/{study}/permute-{part}.log",
    threads: lambda wildcards, input: (small_study_threads if wildcards.part == "all" else shared_threads(2))(wildcards, input)
    priority: 2  # the longest jobs, so short ones fill the cores beside them
    resources:
        mem_mb=memory(10),
        runtime=minutes(240, 4800),
    conda:
        ENVIRONMENT
    script:
        step("permute")


rule metrics:
    """Metrics, p-values, checks and the external cohort's results."""
    input:
        unpack(evaluation_inputs),
        cohort=rules.cohort.output.cohort,
        predictions=rules.predictions.output.stored,
    output:
        metrics=update("results/{study}/metrics.tsv"),
        evaluation="results/{study}/work/evaluation.pickle",
        calibrated=directory("results/{study}/work/calibrated"),
    params:
        name=study_name,
        study=all_settings,
        code=training_code("metrics"),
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


rule calibrated:
    """A signature that was calibrated to an external cohort. Only the data tell which there are."""
    localrule: True
    input:
        ancient(rules.metrics.output.calibrated),
    output:
        update("results/{study}/signatures/{calibrated}.zip"),
    log:
        "logs/{study}/{calibrated}.log",
    conda:
        ENVIRONMENT
    shell:
        "cp {input:q}/{wildcards.calibrated:q}.zip {output:q} 2> {log:q}"


rule study_report:
    """Draw the figures and write the page, the Word file and the calculator."""
    input:
        cohort=rules.cohort.output.cohort,
        predictions=rules.predictions.output.stored,
        evaluation=rules.metrics.output.evaluation,
        signatures=lambda wildcards: signature_files(wildcards.study),
        templates=TEMPLATES,
    output:
        page=report(update("results/{study}/report.html"), category="{study}", labels={"content": "report"}),
        word=update("results/{study}/report.docx"),
        verdict=update("results/{study}/verdict.json"),
        figures=report(
            directory("results/{study}/work/figures"),
            patterns=["{figure}.png"],
            category="{study}",
            labels={"content": "{figure}"},
        ),
    params:
        name=study_name,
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
