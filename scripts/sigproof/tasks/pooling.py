"""One estimate from those of several cohorts, and how far they disagree."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from sigproof.stats.hazard_ratio import Z_95
from sigproof.stats.pooling import Pooled, pooled
from sigproof.tasks.metrics import Metric, Metrics

_ROUNDING = 1e-9  # a standard error that is 0 but for this would take all the weight


def _unbounded(row: Metric) -> tuple[float, float]:
    """The estimate and its standard error, as a log or logit where it has bounds."""
    if row.measure.scale != "share":
        return np.log(row.estimate) if row.measure.scale == "log" else row.estimate, row.se
    share = np.clip(row.estimate, 0.5 / (row.n + 1), 1 - 0.5 / (row.n + 1))
    se = np.sqrt(share * (1 - share) / row.n) if row.se < _ROUNDING else row.se  # perfect is not certain
    return logit(share), se / (share * (1 - share))


def pooled_row(rows: Metrics) -> tuple[Metric, Pooled | None]:
    """`rows` are one measure of one model in each cohort."""
    first = rows[0]
    row = Metric(
        first.model, first.measure, first.group, sum(each.n for each in rows), external=first.external
    )
    values, errors = np.array(list(map(_unbounded, rows))).T
    if lacking := [each.cohort for each, se in zip(rows, errors, strict=True) if not se > _ROUNDING]:
        return replace(row, reason=f"it has no estimate with a standard error in {', '.join(lacking)}"), None
    fit = pooled(values, errors)
    back = {"log": np.exp, "share": expit, "linear": np.asarray}[row.measure.scale]
    estimate, lower, upper = back(fit.value + np.array([0, -1, 1]) * Z_95 * fit.se)
    return replace(row, estimate=estimate, lower=lower, upper=upper), fit
