"""Small simulated studies, as files and as they are after set-up."""

import numpy as np
import pandas as pd
from sigproof.study.permutation_jobs import schemes_of

from sigproof.config import load_config
from sigproof.data.simulate import simulate_trial
from sigproof.datasets.download import Downloads
from sigproof.study.cross_validation import cross_validate
from sigproof.study.evaluation import evaluate
from sigproof.study.external import score_external
from sigproof.study.metrics import statistics_of
from sigproof.study.permutation import permute, under_other_seeds
from sigproof.study.setup import set_up, set_up_external
from sigproof.study.training import fit_on_everyone

QUICK_MODELS = {
    "benefit": {"gesture": {"repeats": 2}},
    "survival": {"guanrank_gp": {}},
    "response": {"dlda": {}},
}


def simulated_tables(seed=0, patients=150, genes=80, sets=20, **hazards):
    """Log-scale expression, and samples with the columns of all three tasks. The subgroup responds."""
    expression, samples, gene_sets = simulate_trial(seed, patients, genes, sets, **hazards)
    rng = np.random.default_rng(seed)
    samples = samples.assign(
        response=samples["subgroup"] ^ (rng.random(patients) < 0.1),
        age=rng.integers(40, 80, patients),
        sex=rng.choice(["female", "male"], patients),
        site=rng.choice(["north", "south"], patients),
    )
    return (expression + np.linspace(6, 12, genes)).round(4), samples, gene_sets


def write_study(folder, task, tables=None, **keys):
    """Write the files, and return the study's keys."""
    expression, samples, gene_sets = tables or simulated_tables()
    folder.mkdir(parents=True, exist_ok=True)
    expression.T.rename_axis("gene").to_csv(folder / "expression.tsv", sep="\t")
    samples.to_csv(folder / "samples.tsv", sep="\t")
    (folder / "sets.gmt").write_text(
        "".join("\t".join([name, "", *genes]) + "\n" for name, genes in gene_sets.items())
    )
    study = {
        "task": task,
        "expression": str(folder / "expression.tsv"),
        "samples": str(folder / "samples.tsv"),
    }
    if task == "benefit":
        study |= {"treatment": "treated", "gene_sets": str(folder / "sets.gmt"), "randomised": True}
    return study | {"models": QUICK_MODELS[task], "permutations": 0, "simulated": True} | keys


def from_keys(keys):
    study = load_config({"studies": {"study": keys}}).studies["study"]
    return study, set_up(study, Downloads("unused", offline=True))


def ready(folder, task, tables=None, **keys):
    return from_keys(write_study(folder, task, tables, **keys))


def evaluated(study, cohort):
    """The fold tables and the evaluation, as the workflow's jobs produce them."""
    tables, signatures = cross_validate(study, cohort), fit_on_everyone(study, cohort)
    numbers = range(1, study.permutations + 1)
    draws = {
        scheme: permute(study, cohort, scheme, statistics_of(study, cohort, tables, scheme), numbers, {})
        for scheme in schemes_of(study)
    }
    seeds = under_other_seeds(study, cohort) if draws else None
    external = (
        score_external(study, cohort, set_up_external(study, cohort), signatures) if study.external else None
    )
    return tables, evaluate(study, cohort, tables, signatures, draws, seeds, external)


def metric(evaluation, name, group="all", model=None):
    rows = evaluation["metrics"].query("metric == @name and group == @group")
    return pd.Series((rows if model is None else rows.query("model == @model")).iloc[0])
