"""Do the tests of known signatures and random genes hold their level, and how fast are they? All data are simulated.

Takes `speed`, or parts of scenario names, to rerun only those.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

from benchmarks.big_cohort import write_cohort
from benchmarks.calibration_scenarios import FACTORS, GENES, Scenario, simulate
from benchmarks.harness import RESULTS, clock_seconds, record
from sigproof.data.cohort import Cohort
from sigproof.data.study import NO_MODELS, Study
from sigproof.datasets.download import Downloads
from sigproof.models.plan import rival_of
from sigproof.signature.other_cohort import by_batch
from sigproof.study.cross_validation import cross_validate
from sigproof.study.evaluation import known_metrics
from sigproof.study.external import External, score_external
from sigproof.study.known import KnownScores, own_tests
from sigproof.study.known_tables import known_table
from sigproof.study.predictions import Predictions
from sigproof.study.random_genes import of_panels
from sigproof.study.setup import set_up
from sigproof.study.training import fit_on_everyone
from sigproof.tasks.metrics import LEVEL, Metrics

DATA_SETS, SIGNATURES, SIZE, SHUFFLES = 200, 6, 8, 99
FRESH_PER_PATIENT = 10  # the true difference is that in this many times as many new patients
TESTS = ("shuffles_any", "paired_one", "paired_any", "random_one", "random_any")
Findings = Iterator[tuple[str, bool]]


@dataclass(frozen=True)
class Case:
    scenario: Scenario
    tests: tuple[str, ...]
    drawn: bool = False  # the signatures are random genes, and not each a group of co-expressed ones


def _cases(task: str, three: Scenario, model: str, signal: dict) -> dict[str, Case]:
    trained = replace(three, models=(model,))
    return {
        f"{task}: {label}": case
        for label, case in {
            "no signal": Case(trained, ("shuffles", "paired", "random")),
            "genes echo a covariate": Case(replace(three, covariate=1), ("shuffles",)),
            "external cohorts": Case(replace(trained, cohorts=0, external=3), ("paired",)),
            "signal, random lists": Case(replace(three, **signal), ("random",), drawn=True),
        }.items()
    }


_SURVIVAL, _RESPONSE = (Scenario(endpoint, (), 60, cohorts=3) for endpoint in ("survival", "response"))
_BENEFIT = replace(_SURVIVAL, patients=80, arms=(0.5, 0.5), genes=0.7, treatment=(-0.5, -0.5))
CASES = (
    _cases("survival", _SURVIVAL, "profile", {"genes": 0.7})
    | {
        "survival: external cohorts, signal": Case(
            Scenario("survival", ("profile",), 60, genes=0.7, external=3), ("true difference",)
        ),
        "survival: no signal, the panel": Case(replace(_SURVIVAL, models=("panel",)), ("panel",)),
    }
    | _cases("response", _RESPONSE, "profile", {"genes": 1.5})
    | _cases("benefit", _BENEFIT, "interaction", {"interaction": -0.8})
)


def signatures(drawn: bool, rng: np.random.Generator) -> dict[str, list[str]]:
    """Every other one declares its direction."""
    pools = [np.arange(GENES)] * FACTORS if drawn else np.split(np.arange(GENES), FACTORS)
    return {
        f"list{number}": [
            "+" * (number % 2) + f"gene{gene}" for gene in rng.choice(pool, SIZE, replace=False)
        ]
        for number, pool in enumerate(pools[:SIGNATURES])
    }


def _measured(study: Study, cohort: Cohort, frozen: dict) -> tuple[KnownScores, Metrics]:
    own = KnownScores(study, cohort)
    others = {name: KnownScores(study, other, own.signs()) for name, other in cohort.external.items()}
    external: dict[str, External] = {
        name: score_external(study, name, other, frozen, own.task.endpoint.times(study, cohort.samples))
        for name, other in cohort.external.items()
    }
    inside = (
        Predictions(pd.DataFrame(columns=["model", "repeat"])) if external else cross_validate(study, cohort)
    )
    return own, known_metrics(own, others, inside, external)


def _difference(own: KnownScores, other: Cohort, frozen: dict, signature: int) -> float:
    known = KnownScores(own.study, other, own.signs())
    (part,) = by_batch(frozen[rival_of(own.study)], other, [])
    scores = np.vstack([part.signature.score_prepared(part.values)["raw_score"], known.raw[signature]])
    return np.diff(known.measures.values(scores, known.measures.everyone))[0]


def _table(own: KnownScores, metrics: Metrics, comparisons: dict) -> pd.DataFrame:
    factor = pd.DataFrame(columns=["model", "correlation"])
    return known_table(own, metrics, comparisons, factor, rival_of(own.study))


def findings(case: Case, seed: int) -> Findings:
    """Each test, and whether it found something. There is nothing to find."""
    scenario, rng = case.scenario, np.random.default_rng([seed, *repr(case.scenario).encode()])
    changes = {"known": signatures(case.drawn, rng), "permutations": 0}
    changes |= {} if scenario.models else {"models": {NO_MODELS: {}}}
    study = scenario.study(seed).model_copy(update=changes)

    def cohorts(patients: int) -> Cohort:
        return set_up(
            study,
            Downloads("unused", offline=True),
            read=lambda _, source: simulate(scenario, patients, rng, int(source.dataset)),
        )

    cohort = cohorts(scenario.patients)
    own = KnownScores(study.model_copy(update={"permutations": SHUFFLES}), cohort)
    if "shuffles" in case.tests:
        measure = own.task.added if study.covariates else own.task.primary
        tests = [test for key, test in own_tests(own).items() if key.measure == measure]
        yield "shuffles_any", min(test.p_adjusted for test in tests) <= LEVEL
    if "random" in case.tests:
        table = _table(own, Metrics(), dict(own.against_random_genes()))
        yield "random_any", table["random_p_adjusted"].min() <= LEVEL
        yield "random_one", table["random_p"][seed % SIGNATURES] <= LEVEL
    if "panel" in case.tests:
        for _, comparison in of_panels(own.task, cohort, cross_validate(study, cohort)):
            yield "random_one", comparison.p() <= LEVEL
    if {"paired", "true difference"} & set(case.tests):
        frozen = fit_on_everyone(study, cohort) if study.external else {}
        own, metrics = _measured(study, cohort, frozen)
        one = {"model": own.names[seed % SIGNATURES], "measure": own.measures.difference}
        (paired,), truth = metrics.overall(bool(frozen)).where(**one), own.measures.difference.chance
        if "true difference" in case.tests:
            fresh = cohorts(scenario.patients * FRESH_PER_PATIENT).external.values()
            truth = np.mean([_difference(own, other, frozen, seed % SIGNATURES) for other in fresh])
        else:
            table = _table(own, metrics, {})
            yield "paired_any", table["comparison"].isin(["better", "worse"]).any()
            yield from [("shuffles_any", table["external_p_adjusted"].min() <= LEVEL)] if frozen else ()
        yield "paired_one", not paired.reason and not paired.allows(truth)


def error_rates(wanted: tuple[str, ...]) -> None:
    path = RESULTS / "known.tsv"
    rates = pd.read_csv(path, sep="\t", index_col=0).to_dict("index") if path.exists() else {}
    for name, case in CASES.items():
        if not wanted or any(part in name for part in wanted):
            with threadpool_limits(1), patch("sigproof.study.known.MANY_PERMUTATIONS", SHUFFLES):
                rates[name] = pd.DataFrame(dict(findings(case, seed)) for seed in range(DATA_SETS)).mean()
            rows = [{"scenario": each, **rates[each]} for each in CASES if each in rates]
            record("known", pd.DataFrame(rows, columns=["scenario", *TESTS]))


def _seconds(folder: Path, **keys: object) -> float:
    """By the clock on two cores, from the files to the report."""
    folder.mkdir()
    study = {"task": "survival", "simulated": True} | keys
    (folder / "study.yaml").write_text(yaml.safe_dump({"studies": {"study": study}}))
    arguments = ["--cores", 2, "--directory", folder, "--configfile", folder / "study.yaml"]
    return clock_seconds(Path(sys.executable).with_name("sigproof"), "run", *arguments, repeats=1)


def _in_ten(files: dict[str, str], folder: Path) -> dict[str, dict[str, str]]:
    expression, samples = (
        pd.read_csv(files[key], sep="\t", index_col=0) for key in ("expression", "samples")
    )
    cohorts = {}
    for number, ids in enumerate(np.split(samples.index.to_numpy(), 10)):
        own = cohorts[f"cohort{number}"] = {key: str(folder / f"{key}{number}.tsv") for key in files}
        expression[ids].to_csv(own["expression"], sep="\t")
        samples.loc[ids].to_csv(own["samples"], sep="\t")
    return cohorts


def speed() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = write_cohort(folder, 500, 20_000)
        (gmt := folder / "known.gmt").write_text(
            "".join((folder / "sets.gmt").read_text().splitlines(True)[:100])
        )
        cohorts, known = _in_ten(files, folder), {"known": str(gmt), "models": "none"}
        studies = {
            "100 known signatures, one cohort": files | known,
            "100 known signatures, ten cohorts": {"cohorts": cohorts} | known,
            "profile and panel, one cohort in ten folds": files | {"folds": 10, "permutations": 99},
            "profile and panel, ten cohorts": {"cohorts": cohorts, "permutations": 99},
        }
        rows = [(work, _seconds(folder / str(at), **keys)) for at, (work, keys) in enumerate(studies.items())]
    record("known_speed", pd.DataFrame(rows, columns=["work", "seconds"]))


if __name__ == "__main__":
    wanted = tuple(sys.argv[1:])
    if wanted in ((), ("speed",)):
        speed()
    if wanted != ("speed",):
        error_rates(wanted)
