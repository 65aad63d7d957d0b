"""Small simulated studies, as files and as they are after set-up."""

import numpy as np

from sigproof.config import load_config
from sigproof.data.simulate import simulate_trial
from sigproof.datasets.download import Downloads
from sigproof.pipeline import run
from sigproof.study.setup import set_up

OFFLINE = Downloads("unused", offline=True)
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


def study_of(keys):
    return load_config({"studies": {"study": keys}}).studies["study"]


def from_keys(keys):
    study = study_of(keys)
    return study, set_up(study, OFFLINE)


def ready(folder, task, tables=None, **keys):
    return from_keys(write_study(folder, task, tables, **keys))


def result_of(folder, task, tables=None, **keys):
    return run(study_of(write_study(folder, task, tables, **keys)), OFFLINE)


def files_of(folder, tables, **keys):
    """The keys of another cohort."""
    files = write_study(folder, "survival", tables)
    return {key: files[key] for key in ("expression", "samples")} | keys


def metric(result, name, group="all", model=None):
    rows = result.metrics.query("metric == @name and group == @group")
    return (rows if model is None else rows.query("model == @model")).iloc[0]
