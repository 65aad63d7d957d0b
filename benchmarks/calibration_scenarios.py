"""The simulated studies in which error rates and coverage are measured."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study

GENES, FACTORS, PERMUTATIONS = 120, 6, 19
SMALLER = {"gesture": {"repeats": 3}, "forest": {"n_estimators": 100, "covariates": []}}


@dataclass(frozen=True)
class Scenario:
    endpoint: str
    models: tuple[str, ...]
    patients: int
    arms: tuple[float, float] | None = None  # the treated share by stratum, or by covariate if `allocated`
    genes: float = 0  # the first factor's effect on the outcome
    covariate: float = 0  # the covariate's effect on the outcome
    treatment: tuple[float, float] = (0, 0)  # its log ratio, by stratum
    interaction: float = 0
    allocated: bool = False
    groups: str = ""  # "stratum" or "batch": a role that shifts both the genes and the outcome
    biopsies: int = 1
    cohorts: int = 0  # for training, in place of one
    external: int = 0  # then it is their test that counts
    coverage: bool = False
    idle_covariates: int = 0  # listed first
    data_sets: int = field(default=200, repr=False)

    @property
    def null(self) -> bool:
        return not (self.interaction if self.arms else self.genes)

    def study(self, seed: int) -> Study:
        def others(count: int) -> dict:
            return {
                f"cohort{number}": {"dataset": str(number + 1), "randomised": True} for number in range(count)
            }

        keys = (
            {"task": "benefit", "treatment": "1", "randomised": True}
            if self.arms
            else {"task": self.endpoint}
        )
        return Study(
            **keys,
            **({"cohorts": others(self.cohorts)} if self.cohorts else {"dataset": "0"}),
            external=others(self.external),
            models={model: SMALLER.get(model, {}) for model in self.models},
            covariates=[f"idle{number}" for number in range(self.idle_covariates)]
            + ["stage"] * bool(self.covariate),
            gene_sets="random" if "gesture" in self.models else None,
            horizon=[1.2] if self.endpoint == "survival" else None,
            permutations=0 if self.external or not self.null else PERMUTATIONS,
            seed=seed,
        )


def _one_arm(endpoint: str, patients: int, strength: float, older: tuple[str, ...]) -> dict[str, Scenario]:
    plain = Scenario(endpoint, ("profile", "panel"), patients)
    second_look = 600 if endpoint == "survival" else plain.data_sets  # the first 200 gave 8.5% and 9.5%
    return {
        f"{endpoint}: {label}": replace(plain, **changes)
        for label, changes in {
            "no signal": {"coverage": True},
            "signal": {"genes": strength, "covariate": 0.7, "coverage": True, "data_sets": 100},
            "genes mark the stratum": {"groups": "stratum"},
            "genes mark the batch": {"groups": "batch"},
            "two biopsies each": {"biopsies": 2, "data_sets": second_look},
            "genes echo a covariate": {"covariate": 1},
            "the same, after five idle covariates": {"covariate": 1, "idle_covariates": 5},
            "three training cohorts": {"cohorts": 3, "patients": patients // 2, "data_sets": second_look},
            "one external cohort, genes mark the stratum": {"external": 1, "groups": "stratum"},
            "three external cohorts": {"external": 3, "patients": patients // 2},
            "three external cohorts, signal": {
                "external": 3,
                "genes": strength,
                "coverage": True,
                "data_sets": 100,
            },
            "the best of the older models": {"models": older},
        }.items()
    }


def _two_arms(endpoint: str, benefit: float, prognosis: float) -> dict[str, Scenario]:
    plain = Scenario(endpoint, ("interaction", "panel"), 240, (0.5, 0.5))
    uniform = {"genes": prognosis, "treatment": (benefit, benefit)}
    pooled = {"groups": "stratum", "treatment": (1.6 * benefit, 0)}
    return {
        f"benefit in {endpoint}: {label}": replace(plain, **changes)
        for label, changes in {
            "no effect": {},
            "prognostic genes": {"genes": prognosis},
            "and a uniform effect": uniform | {"coverage": True},
            "and arms 3 to 1": uniform | {"arms": (0.75, 0.75)},
            "and arms that follow a covariate": uniform
            | {"covariate": 0.7, "arms": (0.25, 0.75), "allocated": True},
            "and harm to everyone": uniform | {"treatment": (-benefit, -benefit)},
            "two trials with different effects": pooled,
            "the same, in an external cohort": pooled | {"external": 1},
            "signal": {
                "genes": 0.5,
                "covariate": 0.5,
                "interaction": 1.6 * benefit,
                "coverage": True,
                "data_sets": 100,
            },
        }.items()
    }


SCENARIOS = (
    _one_arm("survival", 120, 0.7, ("guanrank_gp", "lasso_cox", "forest"))
    | _one_arm("response", 80, 1.5, ("dlda", "ridge"))
    | _two_arms("survival", -0.5, 0.7)
    | _two_arms("response", 0.8, 1.0)
    | {
        "benefit in survival: gesture, prognostic genes and a uniform effect": Scenario(
            "survival", ("gesture",), 240, (0.5, 0.5), genes=0.7, treatment=(-0.5, -0.5), data_sets=100
        )
    }
)


def simulate(scenario: Scenario, patients: int, rng: np.random.Generator, site: int = 0) -> Cohort:
    """Genes load on six factors. The covariate shifts the second, and the group the third.

    Each `site` but 0 has a platform and a baseline risk of its own.
    """
    stage, group = rng.integers(2, size=(2, patients))
    factors = rng.normal(size=(patients, FACTORS))
    factors[:, 1] += 1.5 * stage
    factors[:, 2] += 2 * group * bool(scenario.groups)
    risk = (
        scenario.genes * factors[:, 0]
        + scenario.covariate * (stage - 0.5)
        + bool(scenario.groups) * (group - 0.5)
    )
    risk += 0.5 * (site % 3 - 1) * bool(site)
    samples = pd.DataFrame(
        {"patient": range(patients)} | ({scenario.groups: group.astype(str)} if scenario.groups else {})
    )
    if scenario.arms:
        arm = samples["arm"] = (
            rng.random(patients) < np.take(scenario.arms, stage if scenario.allocated else group)
        ).astype(int)
        risk += arm * (np.take(scenario.treatment, group) + scenario.interaction * factors[:, 3])
    if scenario.endpoint == "response":
        samples["response"] = (rng.logistic(size=patients) < risk - 0.5).astype(int)
    else:
        time, censoring = rng.exponential(np.exp(-risk)), rng.uniform(0.5, 3, patients)
        samples = samples.assign(time=np.minimum(time, censoring), event=(time <= censoring).astype(int))
    idle = {f"idle{number}": rng.normal(size=patients) for number in range(scenario.idle_covariates)}
    covariates = pd.DataFrame(
        idle | ({"stage": stage.astype(float)} if scenario.covariate else {}), samples.index
    )
    values = np.repeat(factors, GENES // FACTORS, axis=1) * 0.6 + rng.normal(size=(patients, GENES))
    rows = np.repeat(np.arange(patients), scenario.biopsies)
    shift, stretch = np.random.default_rng(site).normal(size=(2, GENES)) * bool(site)
    values = 8 + shift + np.exp(stretch / 4) * (values[rows] + rng.normal(0, 0.4, (len(rows), GENES)))
    ids = pd.Index([f"site{site}-{row}" for row in range(len(rows))], name="sample")
    expression = pd.DataFrame(values, ids, [f"gene{number}" for number in range(GENES)])
    return Cohort(expression, samples.iloc[rows].set_axis(ids), covariates.iloc[rows].set_axis(ids))
