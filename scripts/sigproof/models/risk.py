"""What the survival models with one risk score share: their C-index and their survival curves."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sigproof.arrays import Floats
from sigproof.data.outcomes import survival_outcome
from sigproof.models.base import Estimator
from sigproof.models.forecast import time_steps
from sigproof.stats.concordance import c_index
from sigproof.stats.cox import cox_fit
from sigproof.stats.curves import StepFunction, efron_baseline
from sigproof.stats.guanrank import guan_rank

_MAX_LOG_HAZARD = 300
_FEATURES_SHOWN = 500


def importance_table(features: ArrayLike, effects: Floats) -> pd.DataFrame:
    """The features with the largest effects, whose size is the `importance` and whose sign is in `effect`."""
    largest = np.argsort(-np.abs(effects), kind="stable")[: min(_FEATURES_SHOWN, np.count_nonzero(effects))]
    shown = effects[largest]
    return pd.DataFrame(
        {"feature": np.asarray(features)[largest], "importance": np.abs(shown), "effect": shown}
    )


class RiskModel(Estimator):
    def predict(self, X: Any) -> Floats:
        """One risk score for each row of `X`. Higher means an earlier event."""
        raise NotImplementedError

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C-index of the scores for `X`, against `time` and `event` in `y`."""
        return c_index(*survival_outcome(y), self.predict(X))

    def predict_survival(self, X: Any, times: ArrayLike) -> Floats:
        """Samples × times survival probabilities, from a Cox model on the risk score."""
        hazard_ratios = np.exp(self._log_hazard(self.predict(X)))
        baseline = StepFunction(self.baseline_times_, self.baseline_hazard_, 0.0)
        return np.exp(-np.outer(hazard_ratios, baseline.at(times)))

    @property
    def event_times(self) -> Floats:
        """Those of the training patients that the baseline gives away."""
        times = self.baseline_times_
        return times[:0] if len(times) and np.isin(time_steps(times), times).all() else times

    def _log_hazard(self, scores: Floats) -> Floats:
        return np.clip(
            self.calibration_slope_ * (scores - self.mean_score_), -_MAX_LOG_HAZARD, _MAX_LOG_HAZARD
        )

    def _calibrate(
        self, time: Floats, event: NDArray[np.bool_], scores: Floats, slope: float | None = None
    ) -> None:
        """Scores that show no rise in hazard get the slope 0, so that curves never reverse their order."""
        self.calibration_slope_ = (
            float(np.fmax(cox_fit(time, event, scores).coef[0], 0)) if slope is None else slope
        )
        self.mean_score_ = float(scores.mean())
        baseline = efron_baseline(time, event, self._log_hazard(scores))
        self.baseline_times_, self.baseline_hazard_ = baseline.times, baseline.values

    def _outcome(self, y: Any) -> tuple[Floats, NDArray[np.bool_]]:
        """Time and event. Sets `no_signature_` if they put no two patients in order."""
        time, event = survival_outcome(y)
        if np.isnan(c_index(time, event, time)):
            self.no_signature_ = "no training patient is known to outlive another's event"
        return time, event

    def _target(self, time: Floats, event: NDArray[np.bool_]) -> Floats:
        return np.zeros(len(time)) if self.no_signature_ else guan_rank(time, event)
