"""Which statistic should decide a benefit study: its power and false positives in simulated trials.

Each trial is cross-validated, and so are shuffles of its outcomes and covariates within arms and folds.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.harness import record
from benchmarks.power_scenarios import ENDPOINTS, SIZES, Hazards, designs, features_of, programme, simulate
from sigproof import Interaction
from sigproof.arrays import Floats
from sigproof.models.reruns import Outcomes
from sigproof.stats.cox import cox_fit
from sigproof.stats.folds import stratified_folds
from sigproof.stats.percentiles import percentiles
from sigproof.stats.ridge import ridge_logistic

FOLDS, SHUFFLES = 3, 19  # a statistic that beats every shuffle has p = 0.05
STATISTICS = [f"{term} {form}" for term in ("class", "percentile", "raw") for form in ("coefficient", "z")]
# The chance of treatment without and with a covariate, which is prognostic and follows the prognostic genes.
ALLOCATIONS = {
    "equal arms": (0.5, 0.5),
    "unequal arms": (0.25, 0.25),
    "allocation by a covariate": (0.2, 0.6),
}
NULL_TRIALS, NULL_PATIENTS = {"markers": 400, "genes": 200}, 300
FIRST_SEEDS = (0, 1000, 2000)  # the power benchmark's trials, and two more sets like them
PROGNOSIS_SD, UNIFORM_EFFECT = 1.0, -0.7  # log hazards


def _interaction(
    term: Floats, arm: Floats, outcome: dict[str, Floats], covariates: Floats
) -> tuple[float, float]:
    """The coefficient of arm × term and its z. Higher means more benefit."""
    design = np.column_stack([arm, term, covariates, (arm - 0.5) * term])
    if "time" in outcome:
        fit = cox_fit(outcome["time"], outcome["event"], design)
        coef, se = -fit.coef[-1], fit.se[-1]
    else:
        design = np.column_stack([np.ones(len(arm)), design])
        coefs, information = ridge_logistic(design, outcome["response"], np.full(design.shape[1], 1e-6))
        coef, se = coefs[-1], np.sqrt(np.linalg.inv(information)[-1, -1])
    return coef, coef / se


def verdicts(
    X: pd.DataFrame, y: pd.DataFrame, covariates: Floats, sets: dict | None, rng: np.random.Generator
) -> Iterator[dict]:
    """For each endpoint, whether each statistic says yes."""
    arm, model = y["arm"].to_numpy(), Interaction(sets, random_state=1)
    (fold,) = stratified_folds(arm, FOLDS, rng, 1)
    reruns = [model.rerunner(X[fold != k], y[fold != k], X[fold == k], {}) for k in range(FOLDS)]
    cell = 2 * fold + arm

    def shuffled() -> Floats:
        donor = np.empty(len(arm), int)
        donor[np.argsort(cell)] = np.argsort(cell + rng.random(len(arm)))
        return donor

    def statistics(endpoint: str, donor: Floats) -> Floats:
        outcome = {name: y[name].to_numpy()[donor] for name in ENDPOINTS[endpoint] if name != "arm"}
        clinical, terms = covariates[donor], np.empty((3, len(arm)))
        for k, rerun in enumerate(reruns):
            columns = {name: values[None, fold != k] for name, values in outcome.items()}
            (training,), (scores,), (threshold,) = rerun(Outcomes(columns, clinical[None, fold != k]))
            terms[:, fold == k] = scores > threshold, percentiles(scores, training), scores
        return np.nan_to_num([_interaction(term, arm, outcome, clinical) for term in terms]).ravel()

    for endpoint in ENDPOINTS:
        observed, ahead = statistics(endpoint, np.arange(len(arm))), np.ones(len(STATISTICS), bool)
        for _ in range(SHUFFLES):
            if ahead.any():
                ahead &= observed > statistics(endpoint, shuffled())
        yield {"endpoint": endpoint, **dict(zip(STATISTICS, ahead, strict=True))}


def null_trials(first_seed: int = 0) -> Iterator[dict]:
    """Strong prognostic genes, and the same hazard ratio or odds ratio for every patient."""
    for (number, (name, chances)), matrix in product(enumerate(ALLOCATIONS.items()), NULL_TRIALS):
        for seed in range(first_seed, first_seed + NULL_TRIALS[matrix]):
            rng = np.random.default_rng([seed, number, list(NULL_TRIALS).index(matrix)])
            values = features_of(matrix, rng)[0][:NULL_PATIENTS]
            prognosis = programme(values, rng)[1]
            covariate = (prognosis + rng.normal(size=NULL_PATIENTS) > 0).astype(int)
            arm = (rng.random(NULL_PATIENTS) < np.take(chances, covariate)).astype(int)
            covariates = covariate[:, None][:, : len(set(chances)) - 1] - 0.5
            risk = PROGNOSIS_SD * prognosis + UNIFORM_EFFECT * arm + 0.5 * covariates.sum(axis=1)
            y = Hazards(risk, risk).outcomes(rng).assign(arm=arm)
            for row in verdicts(pd.DataFrame(values), y, covariates, None, rng):
                yield {"truth": f"uniform effect, {name}", "scenario": matrix, **row}


def benefit_trials(first_seed: int) -> Iterator[dict]:
    """The trials of the power benchmark, at their full size."""
    for number, design in enumerate(designs(first_seed)):
        trial, size = simulate(design), SIZES[design.matrix][-1]
        X, y, rng = trial.expression[:size], trial.outcome[:size], np.random.default_rng(number)
        for row in verdicts(X, y, np.empty((size, 0)), trial.gene_sets or None, rng):
            yield {"truth": "benefit differs", "scenario": design.scenario, **row}


def rates(trials: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    groups = trials.groupby(keys, sort=False)
    return groups.size().to_frame("trials").join(groups[STATISTICS].mean()).reset_index()


def record_rates(trials: pd.DataFrame) -> None:
    record("power_verdict_by_scenario", rates(trials, ["truth", "scenario", "endpoint"]))
    record("power_verdict", rates(trials, ["truth", "endpoint"]).round(3))


def main() -> None:
    with threadpool_limits(1):
        with_benefit = [row for seed in FIRST_SEEDS for row in benefit_trials(seed)]
        record_rates(pd.DataFrame([*with_benefit, *null_trials()]))


if __name__ == "__main__":
    main()
