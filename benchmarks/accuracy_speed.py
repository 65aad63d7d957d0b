"""What a shuffled cross-validation of `profile` and `panel` costs, beside cv.glmnet's ridge."""

import numpy as np
import pandas as pd

from benchmarks.accuracy_cohorts import FOLDS, Fold
from benchmarks.accuracy_peers import in_r
from benchmarks.harness import Timing, cpu_seconds, record
from benchmarks.survival import simulated
from sigproof.models.panel import Panel
from sigproof.models.profile import Profile
from sigproof.models.reruns import Outcomes, Rerunner

PATIENTS, SHUFFLES, AT_ONCE = 500, 999, 100


def our_seconds(fold: Fold) -> tuple[float, float]:
    """For both models: the work that no outcome affects, and one run."""
    rng = np.random.default_rng(0)

    def prepare() -> list[Rerunner]:
        shared: dict = {}
        return [model().rerunner(fold.X, fold.y, fold.X_new, shared) for model in (Profile, Panel)]

    def rerun() -> None:
        orders = rng.random((AT_ONCE, len(fold.y))).argsort(axis=1)
        columns = {name: values.to_numpy()[orders] for name, values in fold.y.items()}
        for rerunner in rerunners:
            rerunner(Outcomes(columns, np.empty((*orders.shape, 0))))

    rerunners = prepare()
    return cpu_seconds(prepare), cpu_seconds(rerun) / AT_ONCE


def timing(endpoint: str, X: pd.DataFrame, y: pd.DataFrame) -> Timing:
    new = np.arange(len(X)) % FOLDS == 0
    fold = Fold(endpoint, X[~new], y[~new], X[new], y[new])
    once, each = our_seconds(fold)
    return Timing(
        f"One shuffled cross-validation of `profile` and `panel`, {endpoint}, {len(X)} × {X.shape[1]:,}",
        "glmnet::cv.glmnet, ridge",
        FOLDS * (each + once / SHUFFLES),
        FOLDS * in_r([fold], ("glmnet_default_ridge",))[0][0],
        1000,
        f"both timed on one of {FOLDS} folds; ours takes {once:.2f} s once, shared by {SHUFFLES} shuffles, "
        f"and {1000 * each:.1f} ms for each",
    )


if __name__ == "__main__":
    X, y = simulated(PATIENTS)
    response = pd.DataFrame({"response": y["time"] < y["time"].median()})
    record("accuracy_speed", [timing("survival", X, y), timing("response", X, response)])
