from sigproof.papers.plan import available, blocked, check_papers, missing_needs, module_of_item, studies_of

PUBLISHED = PROJECT / "resources/published.tsv"

try:
    check_papers(SETTINGS)
except InputError as error:
    stop(error)


def item_inputs(paper, item):
    others = [SETTINGS.papers[paper].items[other] for other in item.items]
    return {
        "cohorts": [f"results/{paper}/{study}/work/cohort.pickle" for study in studies_of(item)],
        "studies": [f"results/{paper}/{study}/work/predictions.pickle" for study in item.studies],
        "signatures": [path for study in item.signatures for path in signature_files(f"{paper}/{study}")],
        "datasets": [dataset_files(dataset)["about"] for dataset in item.datasets],
        "tables": [f"results/{paper}/{table}.tsv" for other in others for table in other.tables],
        "annotation": [annotation_record(name) if name == "genes" else symbols_record(name) for name in item.annotation],
    }


def figures_and_tables(paper, item):
    figures = [f"{figure}.{suffix}" for figure in item.figures for suffix in ("pdf", "png", "tsv")]
    return [f"results/{paper}/{file}" for file in (*figures, *(f"{table}.tsv" for table in item.tables))]


def paper_files(paper):
    """Every output is asked for, since Snakemake ignores a change to a job while one that it never made is absent."""
    files = []
    for name, item in SETTINGS.papers[paper].items.items():
        if not blocked(SETTINGS, paper, name):
            files += [*figures_and_tables(paper, item), f"results/{paper}/work/{name}.zip"]
    return files


def write_ledger_after_failure(mistakes, unfinished):
    """`mistakes` are by dataset or by the log's path in logs/, and `unfinished` are jobs."""
    stale = {Path(path) for job in unfinished for path in job.output}
    papers = [paper for paper in SETTINGS.papers if stale & set(map(Path, paper_files(paper)))]
    if papers:
        from sigproof.papers.overview import write_overview
        from sigproof.papers.rescue import finish_partial_items

        for paper in papers if mistakes else ():  # and not after a mere interruption
            finish_partial_items(SETTINGS, paper, Path("results"), item_inputs, figures_and_tables, mistakes, stale)
        print(write_overview(SETTINGS, PUBLISHED, Path("results"), papers, mistakes, stale))
