"""The tables on known signatures and on random genes."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from sigproof.study.known import KnownScores
from sigproof.study.random_genes import Comparison
from sigproof.tasks.endpoint import Tables
from sigproof.tasks.estimate import EVERYONE, Measure
from sigproof.tasks.many import z_of
from sigproof.tasks.metrics import LEVEL, Metric, Metrics


def random_gene_tables(primary: Measure, comparisons: Mapping[str, Comparison], drawn: list[str]) -> Tables:
    """The draws themselves are kept only for the models in `drawn`."""
    rows = [
        (model, primary.key, *primary.from_statistic(np.array([each.value, np.median(each.draws)])), each.p())
        for model, each in comparisons.items()
    ]
    draws = [
        pd.DataFrame({"model": model, "metric": primary.key, "value": primary.from_statistic(each.draws)})
        for model, each in comparisons.items()
        if model in drawn
    ]
    tables = {
        "random_genes": pd.DataFrame(rows, columns=["model", "metric", "estimate", "random_median", "p"])
    }
    return (tables if rows else {}) | ({"random_gene_draws": pd.concat(draws)} if draws else {})


def _columns(row: Metric | None, name: str, prefix: str) -> dict[str, float]:
    values = (row.estimate, row.lower, row.upper) if row else (np.nan,) * 3
    return dict(zip((name, f"{prefix}lower", f"{prefix}upper"), values, strict=True))


def _p_values(row: Metric | None, prefix: str) -> dict[str, float]:
    values = (row.test.p, row.test.p_adjusted) if row and row.test else (np.nan,) * 2
    return dict(zip((f"{prefix}p", f"{prefix}p_adjusted"), values, strict=True))


def _comparison(row: Metric | None, count: int) -> str:
    """With the trained model. Bonferroni's rule allows for the number of signatures."""
    if row is None or row.reason:
        return ""
    if not abs(z := z_of(row)) > ndtri(1 - LEVEL / 2 / count):
        return "unclear"
    return "better" if z > 0 else "worse"


def _results(
    known: KnownScores, metrics: Metrics, comparisons: Mapping[str, Comparison]
) -> Iterator[dict[str, Any]]:
    task, difference = known.task, known.measures.difference
    rows = {
        (row.model, row.measure, external): row
        for external in (False, True)
        for row in metrics.overall(external).where(group=EVERYONE)
    }
    places = {False: ""} | ({True: "external_"} if known.cohort.external else {})
    # The best of several signatures must beat the best of as many random ones.
    draws = [comparisons[name].draws for name in known.names if name in comparisons]
    best = np.stack(draws or [np.zeros(1)]).max(axis=0)
    for name in known.names:
        found: dict[str, Any] = {"metric": task.primary.key}
        for external, prefix in places.items():
            own, paired = (rows.get((name, measure, external)) for measure in (task.primary, difference))
            found |= _columns(own, f"{prefix}estimate", prefix) | _p_values(own, prefix)
            found |= _columns(paired, f"{prefix}difference", f"{prefix}difference_")
            found |= {"external_difference_p": paired.p if paired else np.nan} if external else {}
        added, random = rows.get((name, task.added, False)), comparisons.get(name)
        found["comparison"] = _comparison(paired, len(known.names))
        found |= _columns(added, "gain", "gain_") | _p_values(added, "gain_")
        yield found | {
            "random_p": random.p() if random else np.nan,
            "random_p_adjusted": random.p(best) if random else np.nan,
        }


def known_table(
    known: KnownScores,
    metrics: Metrics,
    comparisons: Mapping[str, Comparison],
    factor: pd.DataFrame,
    rival: str,
) -> pd.DataFrame:
    """A row for each signature, also for one that had too few genes. The cohort with the fewest gives its coverage."""
    cohort = known.cohort
    parts = [part.coverage for each in (cohort, *cohort.external.values()) for part in each.known]
    coverage = pd.concat(parts).groupby(level=0, sort=False).min()
    learned = pd.Series(np.where(known.signs() > 0, "up", "down"), known.names).reindex(coverage.index)
    table = pd.DataFrame(
        {
            "genes_listed": coverage["listed"],
            "genes_found": coverage["found"],
            "coverage": coverage["share"],
            "direction": learned.mask(coverage["declared"], "declared"),
        }
    ).join(pd.DataFrame(_results(known, metrics, comparisons), known.names))
    table.insert(table.columns.get_loc("comparison"), "compared_with", rival)
    return (
        table.assign(leading_factor=factor.set_index("model")["correlation"])
        .rename_axis("model")
        .reset_index()
    )
