"""Do the permutation tests hold their level, and do the intervals cover? All data here are simulated.

Takes scenario names, to rerun only those. The whole takes about half a CPU hour.
"""

import sys
from dataclasses import dataclass, field, replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from sigproof.study.fold_tables import Tables, join_tables, survival_table
from sigproof.study.horizon import evaluation_times
from sigproof.study.permutation_jobs import schemes_of
from threadpoolctl import threadpool_limits

from benchmarks.harness import RESULTS, record
from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.models.registry import models_of
from sigproof.stats.hazard_ratio import quick_hazard_ratio
from sigproof.study.cross_validation import training_without
from sigproof.study.metrics import MEASURES, TEST, metrics_table, statistics_of
from sigproof.study.permutation import permute
from sigproof.study.splits import draw_splits, folds_of

PERMUTATIONS, GENES, FACTORS = 19, 120, 6
FRESH_PER_PATIENT = 20  # the truth is each fold's model on this many times as many new patients
PATIENTS = {"benefit": 240, "survival": 120, "response": 60}


@dataclass(frozen=True)
class Scenario:
    task: str
    model: str
    genes: float = 0  # the first factor's effect on the outcome
    covariate: float = 0  # the covariate's effect on the outcome
    treatment: float = 0  # log HR
    interaction: float = 0
    treated: tuple[float, float] = (0.5, 0.5)  # by stratum, or by covariate if `confounded`
    confounded: bool = False
    coverage: bool = False
    idle_covariates: int = field(default=0, repr=False)  # listed first
    data_sets: int = field(default=200, repr=False)

    @property
    def null(self) -> bool:
        return not (self.interaction if self.task == "benefit" else self.genes)


_UNIFORM = {"genes": 0.7, "treatment": -0.5}
SCENARIOS = {
    "survival: no signal": Scenario("survival", "guanrank_gp", coverage=True),
    "survival: signal": Scenario("survival", "guanrank_gp", genes=0.7, covariate=0.7, coverage=True),
    "survival: genes only echo a covariate": Scenario("survival", "guanrank_gp", covariate=1),
    "survival: the same, after five idle covariates": Scenario(
        "survival", "guanrank_gp", covariate=1, idle_covariates=5
    ),
    "response: no signal": Scenario("response", "dlda", coverage=True),
    "response: signal": Scenario("response", "dlda", genes=1.5, covariate=1, coverage=True),
    **{
        f"{model}: {label}": Scenario(task, model, genes=genes * strength, coverage=True)
        for task, model, strength in (
            ("survival", "lasso_cox", 0.7),
            ("survival", "forest", 0.7),
            ("response", "ridge", 1.5),
            ("response", "flowps_ridge", 1.5),
        )
        for label, genes in (("no signal", 0), ("signal", 1))
    },
    "gesture: no effect": Scenario("benefit", "gesture"),
    "gesture: uniform effect, prognostic genes": Scenario("benefit", "gesture", **_UNIFORM, coverage=True),
    "interaction: no effect": Scenario("benefit", "interaction", coverage=True, data_sets=1000),
    "interaction: uniform effect": Scenario("benefit", "interaction", treatment=-0.5),
    "interaction: prognostic genes": Scenario("benefit", "interaction", genes=0.7),
    "interaction: uniform effect, prognostic genes": Scenario("benefit", "interaction", **_UNIFORM),
    "interaction: the same, arms 3 to 1": Scenario(
        "benefit", "interaction", **_UNIFORM, treated=(0.75, 0.75)
    ),
    "interaction: the same, arms differ by stratum": Scenario(
        "benefit", "interaction", **_UNIFORM, treated=(0.25, 0.75)
    ),
    "interaction: the same, arms follow a covariate": Scenario(
        "benefit", "interaction", **_UNIFORM, covariate=0.7, treated=(0.25, 0.75), confounded=True
    ),
    "interaction: signal": Scenario(
        "benefit", "interaction", genes=0.5, covariate=0.5, interaction=-0.8, coverage=True
    ),
}


def simulate(scenario: Scenario, patients: int, rng: np.random.Generator) -> Cohort:
    """Genes load on six factors. The covariate shifts the second factor, and the stratum the third."""
    stage, stratum = rng.integers(2, size=(2, patients))
    factors = rng.normal(size=(patients, FACTORS))
    factors[:, 1] += 1.5 * stage
    factors[:, 2] += stratum
    values = np.repeat(factors, GENES // FACTORS, axis=1) * 0.6 + rng.normal(size=(patients, GENES))
    arm = rng.random(patients) < np.take(scenario.treated, stage if scenario.confounded else stratum)
    risk = scenario.genes * factors[:, 0] + scenario.covariate * (stage - 0.5)
    samples = pd.DataFrame({"patient": range(patients)}, pd.Index(map(str, range(patients)), name="sample"))
    if scenario.task == "response":
        samples["response"] = (rng.logistic(size=patients) < risk).astype(int)
    else:
        if scenario.task == "benefit":
            risk += arm * (scenario.treatment + scenario.interaction * factors[:, 3]) + 0.5 * (stratum - 0.5)
            samples = samples.assign(arm=arm.astype(int), stratum=stratum)
        time, censoring = rng.exponential(np.exp(-risk)), rng.uniform(0.5, 3, patients)
        samples = samples.assign(time=np.minimum(time, censoring), event=(time <= censoring).astype(int))
    genes = [f"gene{number}" for number in range(GENES)]
    idle = {f"idle{number}": rng.normal(size=patients) for number in range(scenario.idle_covariates)}
    covariates = pd.DataFrame(
        idle | ({"stage": stage.astype(float)} if scenario.covariate else {}), samples.index
    )
    sets = {f"set{start}": genes[start : start + 10] for start in range(0, GENES, 5)}
    return Cohort(pd.DataFrame(values, samples.index, genes), samples, covariates, gene_sets=sets)


def predict_both(study: Study, cohort: Cohort, fresh: Cohort) -> tuple[Tables, Tables]:
    """Out-of-fold predictions, and those of the same fits for new patients."""
    parts: tuple[list, list] = ([], [])
    for fold in folds_of(cohort.splits, cohort.samples.index):
        training = training_without(fold, study, cohort, 1)
        share = np.arange(len(fresh.samples)) % study.fold_count == fold.number - 1
        for model in models_of(study):
            signature = training.fit(model)
            for part, patients, chosen in zip(parts, (cohort, fresh), (fold.held_out, share), strict=True):
                X = signature.prepared(patients.expression[chosen], patients.covariates[chosen])
                tables = {"predictions": signature.score_prepared(X).reset_index()}
                if study.task == "survival":
                    tables["survival"] = survival_table(
                        signature.estimator, X, evaluation_times(study, cohort.samples)
                    )
                part.append(
                    {
                        key: table.assign(model=model, repeat=1, fold=fold.name)
                        for key, table in tables.items()
                    }
                )
    return join_tables(parts[0]), join_tables(parts[1])


def rejects(study: Study, cohort: Cohort, tables: Tables) -> tuple[bool, str]:
    """At 5% with 19 permutations the first exceedance settles it, so the rest are skipped."""
    scheme = schemes_of(study)[-1]
    observed = statistics_of(study, cohort, tables, scheme).iloc[:1]
    numbers = (range(number, number + 1) for number in range(1, PERMUTATIONS + 1))
    draws = (permute(study, cohort, scheme, observed, number, {})[number[0]] for number in numbers)
    return all(draw[0] < observed.iloc[0] - 1e-12 for draw in draws), observed.index[0][2]


def one_data_set(scenario: Scenario, seed: int) -> tuple[dict | None, pd.DataFrame | None]:
    rng, patients = np.random.default_rng([seed, *repr(scenario).encode()]), PATIENTS[scenario.task]
    cohort = simulate(scenario, patients, rng)
    fresh = simulate(scenario, patients * (FRESH_PER_PATIENT if scenario.coverage else 1), rng)
    study = Study(
        task=scenario.task,
        dataset="simulated",
        treatment=["1"],
        models={scenario.model: {"repeats": 3} if scenario.model == "gesture" else {}},
        covariates=list(cohort.covariates),
        randomised=not scenario.confounded,
        normalize=["scale"],
        horizon=1.2,
        repeats=1,
        seed=seed,
    )
    cohort = replace(cohort, splits=draw_splits(cohort, study, seed))
    tables, fresh_tables = predict_both(study, cohort, fresh)
    naive = metrics_table(study, cohort, tables, out_of_fold=False).set_index(TEST)
    test = covered = None
    if scenario.null:
        rejected, metric = rejects(study, cohort, tables)
        row, nothing = (
            naive.loc[scenario.model, "all", metric],
            0 if "gain" in metric else 1 if "hr" in metric else 0.5,
        )
        test = {
            "statistic": metric,
            "permutation": rejected,
            "naive": row["lower"] > nothing or row["upper"] < nothing,
        }
    if scenario.coverage:
        ours = (
            metrics_table(study, cohort, tables).set_index(TEST).dropna(subset="lower").loc[[scenario.model]]
        )
        truth = metrics_table(study, fresh, fresh_tables).set_index(TEST)["estimate"][ours.index]
        naive = naive.loc[ours.index]
        inside = {
            "ours": truth.between(ours["lower"], ours["upper"]),
            "naive": truth.between(naive["lower"], naive["upper"]),
        }
        covered = pd.DataFrame(inside).reset_index()
    return test, covered


def update(name: str, scenario: str, rows: pd.DataFrame) -> None:
    path, order = RESULTS / f"{name}.tsv", {label: number for number, label in enumerate(SCENARIOS)}
    others = pd.read_csv(path, sep="\t").query("scenario != @scenario") if path.exists() else None
    table = pd.concat([others, rows.assign(scenario=scenario)[["scenario", *rows]]], ignore_index=True)
    record(name, table.sort_values("scenario", key=lambda labels: labels.map(order), kind="stable"))


def main(*names: str) -> None:
    # The kernel gives lifelines' hazard ratios, as the tests show, in a hundredth of the time.
    quick = [
        patch.object(MEASURES[task], "hazard_ratio", quick_hazard_ratio) for task in ("benefit", "survival")
    ]
    with threadpool_limits(1), quick[0], quick[1]:
        for name in names or SCENARIOS:
            scenario = SCENARIOS[name]
            tests, covered = zip(
                *(one_data_set(scenario, seed) for seed in range(scenario.data_sets)), strict=True
            )
            if scenario.null:
                rates = (
                    pd.DataFrame(tests)
                    .groupby("statistic")
                    .agg(
                        data_sets=("naive", "size"),
                        permutation=("permutation", "mean"),
                        naive=("naive", "mean"),
                    )
                )
                update("calibration", name, rates.reset_index())
            if scenario.coverage:
                table = pd.concat(covered)
                table["group"] = table["group"].replace(
                    {r" in D\d": " in one fold", r"quartile \d": "quartiles", "stage.*": "covariate levels"},
                    regex=True,
                )
                shares = table.groupby(TEST[1:], sort=False).agg(
                    intervals=("ours", "size"), ours=("ours", "mean"), naive=("naive", "mean")
                )
                update("coverage", name, shares.reset_index())


if __name__ == "__main__":
    main(*sys.argv[1:])
