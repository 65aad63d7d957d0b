"""The simulated trials of the power benchmark. They were fixed before any model was tuned: do not change them.

Outcomes are always simulated. Expression is real or generated, and true effects are functions of it.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.harness import SHARED
from sigproof import read_expression
from sigproof.datasets.bundled import survset_cohort

Floats = NDArray[np.float64]

EVALUATION_SEEDS = (1, 2)  # tune on seeds from 100 up
SCENARIOS = ("controls worse", "treated better", "reversal", "graded", "one gene", "pathway", "nonlinear")
# Training patients. A real matrix's other patients are held out, as are 1,000 more generated ones.
SIZES = {"generated": (250, 500, 1000, 2000), "bortezomib": (250, 500), "GSE10846": (200,), "DBCD": (200,)}
GENERATED_PATIENTS, GENES, MODULES = 3000, 1000, 25
PROGRAMMES, PROGRAMME_GENES, SETS = 10, 30, 200
MEDIAN_MONTHS, WEIBULL_SHAPE, FOLLOW_UP, HORIZON = 36, 1.2, (24, 96), 60


class Design(NamedTuple):
    seed: int
    matrix: str
    scenario: str
    prognostic: bool


class Trial(NamedTuple):
    expression: pd.DataFrame
    outcome: pd.DataFrame
    gene_sets: dict[str, list[str]]
    truth: pd.DataFrame  # the benefit as `log_hr` (control against treated) and as `rmst` gain
    held_out: slice  # the first patients train


def designs(seeds: tuple[int, ...] = EVALUATION_SEEDS) -> Iterator[Design]:
    return (Design(*parts) for parts in product(seeds, SIZES, SCENARIOS, (False, True)))


def _standard(values: Floats) -> Floats:
    return (values - values.mean(axis=0)) / values.std(axis=0)


@cache
def _real_matrix(name: str) -> Floats:
    if name == "DBCD":
        return survset_cohort(name)[0].dropna(axis=1).to_numpy(float)
    folder = SHARED / "data/cohorts" / name
    table, samples = (
        read_expression(folder / "expression.tsv.gz"),
        pd.read_table(folder / "samples.tsv", index_col=0),
    )
    batches = table.groupby(
        samples["batch" if name == "bortezomib" else "arm"]
    )  # GSE10846's arms are batches
    return ((table - batches.transform("mean")) / batches.transform("std")).to_numpy(float)


def _expression(matrix: str, rng: np.random.Generator) -> Floats:
    """Generated genes load on one module each, with either sign, and on three factors that all share."""
    if matrix != "generated":
        values = _real_matrix(matrix)
        return _standard(rng.permutation(values[:, rng.permutation(values.shape[1])[:GENES]]))
    loadings = rng.uniform(0.3, 1.0, GENES) * rng.choice([1, -1], GENES, p=[0.8, 0.2])
    values = rng.normal(size=(GENERATED_PATIENTS, MODULES))[:, rng.integers(MODULES, size=GENES)] * loadings
    values += rng.normal(size=(GENERATED_PATIENTS, 3)) @ rng.normal(0, 0.25, (3, GENES))
    return _standard(values + rng.normal(size=values.shape))


def _programme(values: Floats, rng: np.random.Generator) -> tuple[NDArray[np.intp], Floats]:
    """The genes that correlate most with a random one, and their signed mean."""
    correlation = values[:, rng.integers(values.shape[1])] @ values
    genes = np.argsort(-np.abs(correlation))[:PROGRAMME_GENES]
    return genes, _standard(values[:, genes] @ np.sign(correlation[genes]))


def _restricted_mean(log_hazard: Floats) -> Floats:
    months = np.arange(HORIZON) + 0.5
    return np.exp2(-np.outer(np.exp(log_hazard), (months / MEDIAN_MONTHS) ** WEIBULL_SHAPE)).sum(axis=1)


def simulate(design: Design) -> Trial:
    """Half the gene sets take half their genes from one programme. The others are random."""
    seed, matrix, scenario, prognostic = design
    rng = np.random.default_rng([seed, list(SIZES).index(matrix), SCENARIOS.index(scenario), prognostic])
    values = _expression(matrix, rng)
    n, p = values.shape
    members, (first, second, third, *_) = zip(
        *(_programme(values, rng) for _ in range(PROGRAMMES)), strict=True
    )
    sets = [
        np.union1d(
            rng.choice(members[number % PROGRAMMES], size // 2, False), rng.choice(p, size // 2, False)
        )
        for number, size in enumerate(rng.integers(10, 41, SETS // 2))
    ]
    sets += [rng.choice(p, size, False) for size in (30, *rng.integers(10, 41, SETS // 2 - 1))]
    pathway = _standard(
        values[:, sets[SETS // 2][:20]] @ rng.uniform(0.5, 1.5, 20)
    )  # 20 of a random set's 30
    gene = values[:, rng.choice(sets[-1])].clip(-3, 3)
    subgroup = first > np.quantile(first, 0.7)
    side = np.where(first > np.median(first), 1, -1)
    low, high = np.quantile(first, [0.25, 0.75])
    middling = (low < first) & (first < high) & (second > np.quantile(second, 0.4))
    control, treated = {  # log hazards. Every true log HR has a standard deviation of about 0.5.
        "controls worse": (np.log(3) * subgroup, 0),
        "treated better": (0, -np.log(3) * subgroup),
        "reversal": (0.25 * side, -0.25 * side),
        "graded": (0.25 * first, -0.25 * first),
        "one gene": (0, -0.5 * gene),
        "pathway": (0, -0.5 * pathway),
        "nonlinear": (0, -np.log(3) * middling),
    }[scenario]
    prognosis = prognostic * (0.6 * third + values[:, rng.choice(p, 5, False)].clip(-3, 3) @ np.full(5, 0.25))
    arm = rng.permuted(np.tile([0, 1], (n // 2 + 1, 1)), axis=1).ravel()[:n]  # blocks of two
    hazard = np.exp(prognosis + np.where(arm, treated, control))
    months = MEDIAN_MONTHS * (rng.exponential(size=n) / np.log(2) / hazard) ** (1 / WEIBULL_SHAPE)
    follow_up, names = rng.uniform(*FOLLOW_UP, n), np.array([f"gene{number}" for number in range(p)])
    gain = _restricted_mean(prognosis + treated) - _restricted_mean(prognosis + control)
    return Trial(
        pd.DataFrame(values, columns=names),
        pd.DataFrame({"time": np.minimum(months, follow_up), "event": months <= follow_up, "arm": arm}),
        {f"set{number}": names[genes].tolist() for number, genes in enumerate(sets)},
        pd.DataFrame({"log_hr": control - treated, "rmst": gain}),
        slice(max(SIZES[matrix]), None),
    )
