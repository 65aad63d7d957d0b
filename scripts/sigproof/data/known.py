"""What set-up records of the known signatures in one cohort. No outcome went into it."""

from dataclasses import dataclass

import pandas as pd


@dataclass
class Known:
    scores: pd.DataFrame  # samples × the signatures that can be scored, each with mean 0 and SD 1
    coverage: pd.DataFrame  # by signature: `declared`, `listed`, `found`, and the `share` of the weight found
    weights: dict[str, pd.Series]  # by feature, of each signature that is a formula
    logs: pd.DataFrame  # features × samples, centred: what random signatures are scored on
    means: pd.Series  # by feature
