"""A small signature of every model. Run this module to store those that tests/frozen does not have yet."""

from pathlib import Path
from tempfile import TemporaryDirectory

from sigproof.data.files import write_table
from sigproof.models.registry import MODELS
from sigproof.signature.file import save_signature
from sigproof.signature.format import FORMAT
from sigproof.study.training import fit_on_everyone
from support.studies import ready, simulated_tables

FROZEN = Path(__file__).parents[1] / "frozen"
# Between them the stored files use every preparation step.
STEPS = {
    "benefit": ["log2", "combat", "filter", "scale"],
    "survival": ["log2", "quantile", "scale"],
    "response": ["deseq2", "log2", "rank"],
}
SMALLER = {"gesture": {"repeats": 2}, "forest": {"n_estimators": 20}, "flowps_mlp": {"max_cells": 2}}
SMALLER |= {f"{labels}_rf": {"n_estimators": 10, "gene_counts": [10]} for labels in ("survival", "searched")}
SMALLER |= {f"flowps_{learner}": {"max_cells": 4} for learner in ("svm", "rf", "ridge", "bayes")}


def counts_and_samples(seed, patients):
    expression, samples, sets = simulated_tables(
        seed, patients, genes=70, control_hazard=30, treated_hazard=3
    )
    for gene in ("gene30", "gene31"):  # two plain clusters, for the mixture model
        expression[gene] += 3 * samples["subgroup"]
    return (2**expression).round(), samples, sets


def fit_signature(folder, model, steps=None):
    task = MODELS[model].task
    keys = {
        "models": {model: SMALLER.get(model, {})},
        "covariates": ["age", "sex"],
        "columns": {"batch": "site"},
    }
    study, cohort = ready(folder, task, counts_and_samples(0, 120), normalize=steps or STEPS[task], **keys)
    return fit_on_everyone(study, cohort)[model]


if __name__ == "__main__":
    folder = FROZEN / f"format{FORMAT}"
    expression, samples, _ = counts_and_samples(1, 12)
    if not folder.exists():
        write_table(expression.reset_index(), folder / "simulated-expression.tsv")
        write_table(samples[["site", "age", "sex"]].reset_index(), folder / "simulated-samples.tsv")
    for name in MODELS:
        if not (folder / f"{name}.zip").exists():
            with TemporaryDirectory() as scratch:
                signature = fit_signature(Path(scratch), name)
            save_signature(signature, folder / f"{name}.zip")
            write_table(signature.predict(expression, samples).reset_index(), folder / f"{name}.tsv")
