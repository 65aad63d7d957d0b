for paper, about in SETTINGS.papers.items():
    for name, item in about.items.items():
        if blocked(SETTINGS, paper, name):
            continue
        item_module = module_of_item(paper, name, item)

        rule:
            name:
                f"{paper}_{name}"
            localrule: item.downloads
            input:
                **item_inputs(paper, available(SETTINGS, paper, name)),
            output:
                [report(file, category=paper) if file.endswith(".png") else file for file in figures_and_tables(paper, item)],
                claims=f"results/{paper}/work/{name}.zip",
            params:
                module=item_module,
                item=item.model_dump(mode="json"),
                studies={
                    study: settings_without(f"{paper}/{study}")
                    for study in studies_of(available(SETTINGS, paper, name))
                },
                missing=missing_needs(SETTINGS, paper, name),
                code=code_with_models("paper_item", [f"{paper}/{study}" for study in studies_of(item)], item_module),
            log:
                f"logs/{paper}/{name}.log",
            threads: item.threads
            resources:
                mem_mb=memory(8, base=4000),
                runtime=minutes(120, 120),
            conda:
                ENVIRONMENT
            script:
                step("paper_item")

    rule:
        """One paper. The ledger covers all five, so this refreshes it without claiming it as an output."""
        name:
            paper
        localrule: True
        input:
            paper_files(paper),
            published=str(PUBLISHED),
        params:
            papers=[paper],
            config=SETTINGS.model_dump(mode="json", include={"datasets", "papers", "mirror"}),
        log:
            f"logs/{paper}/claims.log",
        threads: 1
        resources:
            mem_mb=1000,
        conda:
            ENVIRONMENT
        script:
            step("claims")


rule claims:
    """Every paper, and the ledger of what was reproduced."""
    localrule: True
    input:
        [path for paper in SETTINGS.papers for path in paper_files(paper)],
        TEMPLATES,
        published=str(PUBLISHED),
    output:
        "results/claims.tsv",
        report("results/papers.html", category="papers"),
    params:
        papers=list(SETTINGS.papers),
        config=SETTINGS.model_dump(mode="json", include={"datasets", "papers", "mirror"}),
        code=code("claims"),
    log:
        "logs/claims.log",
    threads: 1
    resources:
        mem_mb=1000,
    conda:
        ENVIRONMENT
    script:
        step("claims")
