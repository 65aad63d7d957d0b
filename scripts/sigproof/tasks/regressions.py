"""The score beside the covariates, each alone and all in one Cox or logistic model."""

from collections.abc import Iterator
from functools import partial
from itertools import repeat

import numpy as np
import pandas as pd

from sigproof.arrays import Floats
from sigproof.models.covariates import CovariateEncoder
from sigproof.stats.estimable import estimable
from sigproof.tasks.calls import Calls, Patients, Term
from sigproof.tasks.endpoint import Effect, Endpoint
from sigproof.tasks.estimate import Estimate, Group


def terms_of(covariates: pd.DataFrame) -> Iterator[Term]:
    """One for each coded column. A number's ratio is for a round step near its standard deviation."""
    for name, levels in CovariateEncoder().fit(covariates).levels_.items():
        if levels is None:
            values = covariates[name].dropna().astype(float)
            step = 10.0 ** np.round(np.log10(values.std(ddof=0) or 1))
            step = max(step, 1) if (values % 1 == 0).all() else step
            binary = set(values) == {0, 1}
            yield Term(name, f"{name}: 1 against 0" if binary else f"{name}, per {step:g}", step)
        else:
            yield from (Term(name, f"{name}: {level} against {levels[0]}", 1) for level in levels[1:])


def per_sd(score: Floats) -> Floats:
    return (score - score.mean()) / (score.std() or 1)


def effects(endpoint: Endpoint, patients: Patients, design: Floats) -> list[Effect]:
    """Of every column, given the others and the strata."""
    count = len(patients)
    if not count:
        return [Effect(np.nan, np.nan, 0, "no patients")] * design.shape[1]
    values, errors, independent = estimable(design, patients.strata, partial(endpoint.coefficients, patients))
    reasons = np.select(
        [~np.isnan(values), independent, np.ptp(design, axis=0) > 0],
        ["", "it separates the outcomes, so its ratio has no bound", "it repeats other terms"],
        "it does not vary",
    )
    return list(map(Effect, values, errors, repeat(count), reasons.tolist()))


class Regressions:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, ratio = endpoint, endpoint.ratio
        self.alone, self.together = (
            ratio._replace(key=f"{kind}_{ratio.key}", label=f"{kind.capitalize()} {ratio.name}")
            for kind in ("univariable", "multivariable")
        )

    def beside(self, calls: Calls, own: Floats) -> tuple[list[Effect], list[Estimate]]:
        """The effects of a design's `own` columns given the covariates, and the covariates' rows."""
        covariates, count = calls.patients.covariates / [term.step for term in calls.terms], own.shape[1]
        together, rows = effects(self.endpoint, calls.patients, np.column_stack([own, covariates])), []
        for name in dict.fromkeys(term.covariate for term in calls.terms):  # its levels enter together
            columns = [column for column, term in enumerate(calls.terms) if term.covariate == name]
            alone = effects(self.endpoint, calls.patients, covariates[:, columns])
            for column, effect in zip(columns, alone, strict=True):
                group = Group(calls.terms[column].label, "term")
                rows += [
                    Estimate(self.alone, group, *effect, predicted=False),
                    Estimate(self.together, group, *together[count + column]),
                ]
        return together[:count], rows
