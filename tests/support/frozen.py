"""A small signature of every model. Run this module to store those that tests/frozen does not have yet."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.files import write_table
from sigproof.data.study import Study
from sigproof.models.registry import MODELS
from sigproof.models.simple_classifiers import LinearClassifier
from sigproof.prepare.pipeline import Preparation
from sigproof.signature.file import save_signature
from sigproof.signature.format import FORMAT
from sigproof.signature.freezing import frozen
from sigproof.signature.scoring import Signature
from sigproof.study.training import fit_on_everyone
from support.studies import from_keys, ready, simulated_tables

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
        "reference_genes": ["gene60", "gene61"] if model == "gp" else [],
    }
    study, cohort = ready(folder, task, counts_and_samples(0, 120), normalize=steps or STEPS[task], **keys)
    return fit_on_everyone(study, cohort)[model]


def fit_on_files(expression, samples, model):
    keys = {"task": MODELS[model].task, "expression": expression, "samples": samples, "models": [model]}
    return fit_on_everyone(*from_keys(keys))[model]


def linear_signature(expression, weights, preparation=None, covariates=None):
    """A frozen signature whose score is the sum of these weights × prepared values."""
    preparation, estimator = preparation or Preparation(), LinearClassifier()
    X = preparation.fit_transform(expression)[weights.index]
    samples = pd.DataFrame({"response": X @ weights > (X @ weights).median()})
    estimator.fit(X, samples["response"])
    estimator.used_features_, estimator.weights_ = X.columns.to_numpy(), weights.to_numpy()
    estimator.midpoint_ = X.mean().to_numpy()
    covariates = expression[[]] if covariates is None else covariates
    scores = estimator.decision_function(X)
    signature = Signature("response", "dlda", preparation, estimator, scores, 0.5, dict.fromkeys(covariates))
    study = Study(task="response", expression="expression.tsv", samples="samples.tsv", models=["dlda"])
    return frozen(signature, study, Cohort(expression, samples, covariates))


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
