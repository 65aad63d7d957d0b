"""The simulated trials of the power benchmark. They were fixed before the model was tuned: do not change them.

Arms and treatment effects are always simulated. Features are real or generated, and true effects are functions
of them.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, ndtri

from benchmarks.harness import SHARED
from sigproof import read_expression
from sigproof.arrays import Floats
from sigproof.datasets.bundled import survset_cohort
from sigproof.stats.guanrank import guan_rank

ENDPOINTS = {"survival": ["time", "event", "arm"], "response": ["response", "arm"]}
# Training patients: half, then all. A real matrix's other patients are held out, as are 1,000 generated ones.
SIZES = {
    "genes": (250, 500),
    "bortezomib": (250, 500),
    "GSE10846": (125, 250),
    "DBCD": (100, 200),
    "mutations": (250, 500),
    "markers": (125, 250),
    "ispy2": (125, 250),
}
_WIDE, _NARROW = ("genes", "genes", "bortezomib", "GSE10846", "DBCD"), ("markers", "ispy2") * 5
# Each entry gives two trials, one with prognostic features and one without.
MATRICES = {
    **dict.fromkeys(("controls worse", "treated better", "reversal", "graded"), _WIDE),
    **dict.fromkeys(("one gene", "pathway", "nonlinear"), _WIDE),
    **dict.fromkeys(("delayed", "two conditions", "many genes"), _WIDE),
    "real prognosis": ("bortezomib", "GSE10846", "DBCD") * 2,
    "rare markers": ("mutations",) * 8,
    **dict.fromkeys(("one marker", "marker group", "marker pair"), _NARROW),
    **dict.fromkeys(("waning", "either condition"), _WIDE),
}
NEVER_TUNED_ON = ("waning", "either condition")
FIRST_TUNING_SEED = 100  # the benchmark's own seeds count from 0

GENERATED_PATIENTS, GENES, MODULES, MARKERS, MUTATIONS = 1500, 1000, 25, 24, 100
PROGRAMMES, PROGRAMME_GENES, SETS = 10, 30, 200
MEDIAN_MONTHS, WEIBULL_SHAPE, FOLLOW_UP, HORIZON = 36, 1.2, (24, 96), 60
USUAL_LOG_ODDS, LOG_ODDS_PER_LOG_HAZARD = -0.8, -1.5


class Design(NamedTuple):
    scenario: str
    seed: int
    matrix: str
    prognostic: bool


class Trial(NamedTuple):
    expression: pd.DataFrame
    outcome: pd.DataFrame  # both endpoints
    gene_sets: dict[str, list[str]]
    truth: pd.DataFrame  # the benefit, by (endpoint, "relative" or "absolute")
    held_out: slice  # the first patients train
    share: float = 0.5  # the chance of treatment


def designs(first_seed: int = 0) -> Iterator[Design]:
    for scenario, matrices in MATRICES.items():
        if not (first_seed and scenario in NEVER_TUNED_ON):
            for number in range(2 * len(matrices)):
                yield Design(scenario, first_seed + number, matrices[number // 2], bool(number % 2))


def standard(values: Floats) -> Floats:
    return (values - values.mean(axis=0)) / values.std(axis=0)


@cache
def _real_cohort(name: str) -> tuple[Floats, Floats]:
    """The features, and the patients' real outcomes as normal scores of risk."""
    folder = SHARED / "data/cohorts" / name
    if name == "ispy2":  # its outcomes are not read
        values = (
            read_expression(folder / "expression.tsv.gz").dropna(axis=1, thresh=900).dropna().to_numpy(float)
        )
        return values, np.zeros(len(values))
    if name == "DBCD":
        table, samples = survset_cohort(name)
    else:
        table, samples = (
            read_expression(folder / "expression.tsv.gz"),
            pd.read_table(folder / "samples.tsv", index_col=0),
        )
        batches = table.groupby(
            samples["batch" if name == "bortezomib" else "arm"]
        )  # GSE10846's arms are batches
        table = (table - batches.transform("mean")) / batches.transform("std")
    risk = pd.Series(guan_rank(*samples.loc[table.index, ["time", "event"]].T.to_numpy(float)))
    return table.dropna(axis=1).to_numpy(float), ndtri(risk.rank().to_numpy() / (len(risk) + 1))


def _clustered(
    rng: np.random.Generator, features: int, clusters: int, loadings: tuple[float, float]
) -> Floats:
    """Each feature loads on one cluster, with either sign, and on three factors that all share."""
    weights = rng.uniform(*loadings, features) * rng.choice([1, -1], features, p=[0.8, 0.2])
    values = (
        rng.normal(size=(GENERATED_PATIENTS, clusters))[:, rng.integers(clusters, size=features)] * weights
    )
    values += rng.normal(size=(GENERATED_PATIENTS, 3)) @ rng.normal(0, 0.25, (3, features))
    return values + rng.normal(size=values.shape)


def features_of(matrix: str, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Patients × features, and the patients' real risk where they have one."""
    if matrix == "genes":
        values = standard(_clustered(rng, GENES, MODULES, (0.3, 1.0)))
    elif matrix == "markers":
        values = standard(_clustered(rng, MARKERS, 5, (0.7, 2.5)))
    elif matrix == "mutations":  # in 1 to 35% of patients, and more often where the burden is high
        latent = 0.3 * rng.normal(size=(GENERATED_PATIENTS, 1)) + rng.normal(
            size=(GENERATED_PATIENTS, MUTATIONS)
        )
        values = 1.0 * (standard(latent) < ndtri(0.35 * np.arange(1, MUTATIONS + 1) ** -0.75))
    else:
        values, risk = _real_cohort(matrix)
        rows = rng.permutation(len(values))
        return standard(values[rows][:, rng.permutation(values.shape[1])[:GENES]]), risk[rows]
    return values, np.zeros(len(values))


def programme(values: Floats, rng: np.random.Generator) -> tuple[NDArray[np.intp], Floats]:
    """The features that correlate most with a random one, and their signed mean."""
    scores = standard(values)
    correlation = scores[:, rng.integers(values.shape[1])] @ scores
    genes = np.argsort(-np.abs(correlation))[: min(PROGRAMME_GENES, values.shape[1] // 5)]
    return genes, standard(scores[:, genes] @ np.sign(correlation[genes]))


def _gene_sets(
    members: tuple[NDArray[np.intp], ...], p: int, rng: np.random.Generator
) -> list[NDArray[np.intp]]:
    """Half take half their genes from one programme. The others are random, and the last has 30 genes."""
    sizes = rng.integers(10, 41, SETS - 1)
    sets = [
        np.union1d(
            rng.choice(members[number % PROGRAMMES], size // 2, False), rng.choice(p, size // 2, False)
        )
        for number, size in enumerate(sizes[: SETS // 2])
    ]
    return sets + [rng.choice(p, size, False) for size in (*sizes[SETS // 2 :], 30)]


def _log_hazards(
    scenario: str,
    values: Floats,
    first: Floats,
    second: Floats,
    pathway: NDArray[np.intp],
    rng: np.random.Generator,
) -> tuple[Floats | float, Floats | float, Floats | None]:
    """Of controls, of treated patients and, if it differs, of treated patients in the early months."""

    def top(score: Floats, share: float) -> NDArray[np.bool_]:
        return score > np.quantile(score, 1 - share)

    p, third, share = values.shape[1], np.log(3), rng.uniform(0.25, 0.45)
    subgroup, one = top(first, share), values[:, rng.integers(p)].clip(-3, 3)
    match scenario:
        case "controls worse":
            return third * subgroup, 0, None
        case "treated better":
            return 0, -third * subgroup, None
        case "reversal":
            return top(first, 0.5) / 2 - 0.25, 0.25 - top(first, 0.5) / 2, None
        case "graded":
            return 0.25 * first, -0.25 * first, None
        case "one gene" | "one marker":
            return 0, -0.5 * one, None
        case "pathway":
            return 0, -0.5 * standard(values[:, pathway[:20]] @ rng.uniform(0.5, 1.5, 20)), None
        case "nonlinear":
            return 0, -third * (top(first, 0.75) & ~top(first, 0.25) & top(second, 0.6)), None
        case "delayed":
            return 0, -np.log(6) * subgroup, np.log(1.5) * subgroup
        case "waning":
            return 0, np.log(1.2) * subgroup, -np.log(8) * subgroup
        case "two conditions" | "marker pair":
            return 0, -np.log(3.5) * (top(first, 0.5) & top(second, share + 0.15)), None
        case "either condition":
            return 0, -third * (top(first, share / 2) | top(second, share / 2)), None
        case "many genes":
            return 0, -0.5 * standard(values @ rng.normal(size=p)), None
        case "rare markers":  # any of three, each in 4 to 10% of patients
            return 0, -np.log(4) * values[:, rng.choice(np.arange(5, 18), 3, False)].max(axis=1), None
    treated_part = rng.choice([0, 0.5, 1])  # "real prognosis" and "marker group"
    return 0.5 * (1 - treated_part) * first, -0.5 * treated_part * first, None


def _cumulative(months: Floats | float) -> Floats:
    return np.log(2) * (months / MEDIAN_MONTHS) ** WEIBULL_SHAPE


def chance_of_response(log_hazard: Floats) -> Floats:
    return expit(USUAL_LOG_ODDS + LOG_ODDS_PER_LOG_HAZARD * log_hazard)


class Hazards(NamedTuple):
    """Each patient's log hazard before and after the month `switch`."""

    early: Floats
    late: Floats
    switch: float = 0

    def until(self, months: float) -> Floats:
        before = _cumulative(min(months, self.switch))
        return np.exp(self.early) * before + np.exp(self.late) * (_cumulative(months) - before)

    @property
    def net(self) -> Floats:
        """The constant log hazard that gives the same survival at the horizon."""
        return np.log(self.until(HORIZON) / _cumulative(HORIZON))

    @property
    def restricted_mean(self) -> Floats:
        return np.sum([np.exp(-self.until(month + 0.5)) for month in range(HORIZON)], axis=0)

    def outcomes(self, rng: np.random.Generator) -> pd.DataFrame:
        fatal = rng.exponential(size=len(self.late))
        early = np.minimum(fatal, self.until(self.switch))
        baseline = early / np.exp(self.early) + (fatal - early) / np.exp(self.late)
        months = MEDIAN_MONTHS * (baseline / np.log(2)) ** (1 / WEIBULL_SHAPE)
        follow_up = rng.uniform(*FOLLOW_UP, len(months))
        response = rng.random(len(months)) < chance_of_response(self.net)
        return pd.DataFrame(
            {"time": np.minimum(months, follow_up), "event": months <= follow_up, "response": response}
        )


def simulate(design: Design) -> Trial:
    """Every true log hazard ratio has a standard deviation of about 0.5."""
    scenario, seed, matrix, prognostic = design
    rng = np.random.default_rng([seed, list(MATRICES).index(scenario)])
    values, real_risk = features_of(matrix, rng)
    n, p = values.shape
    members, (first, second, third, *_) = zip(
        *(programme(values, rng) for _ in range(PROGRAMMES)), strict=True
    )
    sets = _gene_sets(members, p, rng) if matrix in _WIDE else []
    control, treated, early = _log_hazards(scenario, values, first, second, (sets or members)[-1], rng)
    singles = standard(values[:, rng.choice(p, 5, False)]).clip(-3, 3).sum(axis=1)
    prognosis = prognostic * (0.6 * third + 0.25 * singles)
    if scenario == "real prognosis":
        prognosis = (1.5 if prognostic else 1.0) * real_risk
    switch, share = (
        rng.uniform(*((24, 36) if scenario == "waning" else (6, 15))),
        rng.choice([1 / 3, 0.5, 0.5, 2 / 3]),
    )
    untreated = Hazards(prognosis + control, prognosis + control, switch)
    given = Hazards(prognosis + (treated if early is None else early), prognosis + treated, switch)
    arm = rng.permuted(np.tile(np.arange(6) < round(6 * share), (n // 6 + 1, 1)), axis=1).ravel()[
        :n
    ]  # blocks of six
    outcome = Hazards(*np.where(arm, given[:2], untreated[:2]), switch).outcomes(rng)
    truth = {
        ("survival", "relative"): untreated.net - given.net,
        ("survival", "absolute"): given.restricted_mean - untreated.restricted_mean,
        ("response", "relative"): LOG_ODDS_PER_LOG_HAZARD * (given.net - untreated.net),
        ("response", "absolute"): chance_of_response(given.net) - chance_of_response(untreated.net),
    }
    names = np.array([f"gene{number}" for number in range(p)])
    return Trial(
        pd.DataFrame(values, columns=names),
        outcome.assign(arm=arm.astype(int)),
        {f"set{number}": names[genes].tolist() for number, genes in enumerate(sets)},
        pd.DataFrame(truth).round(9),
        slice(max(SIZES[matrix]), None),
        share,
    )
