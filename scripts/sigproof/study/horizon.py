"""The times at which survival predictions are judged."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.study import Study

_TIMES = 8


def horizon_of(study: Study, samples: pd.DataFrame) -> float:
    """The study's own, or else about the time at which a quarter of the patients are still followed."""
    if study.horizon:
        return study.horizon
    time = samples["time"]
    # Someone must be followed beyond it, also where follow-up ends at a fixed time.
    quartile = min(time[time > 0].quantile(0.75), time[time < time.max()].max() or time.max() / 2)
    rounded = float(f"{quartile:.2g}")
    return rounded if rounded < time.max() else float(quartile)


def evaluation_times(study: Study, samples: pd.DataFrame) -> NDArray[np.float64]:
    """Equal steps up to the horizon."""
    return horizon_of(study, samples) * np.arange(1, _TIMES + 1) / _TIMES
