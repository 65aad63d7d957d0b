"""scikit-survival's side of the forest benchmark, with the arguments and output of r/forest.R.

It runs in its own interpreter, since scikit-survival pins another scikit-learn.
"""

import sys
import time
from math import ceil, sqrt
from pathlib import Path

import numpy as np

if __name__ == "__main__":
    from sksurv.ensemble import RandomSurvivalForest
    from sksurv.util import Surv

    folder, features, trees = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[4])
    X, test = (np.fromfile(folder / name).reshape(-1, features) for name in ("train.bin", "test.bin"))
    times, events = np.fromfile(folder / "outcome.bin").reshape(-1, 2).T
    # It only draws with replacement, and n such draws hold 63.2% of the patients.
    model = RandomSurvivalForest(
        min_samples_split=30, min_samples_leaf=1, max_features=ceil(sqrt(features)), random_state=1
    )
    for count in (1, trees):
        start = time.process_time()
        model.set_params(n_estimators=count).fit(X, Surv.from_arrays(events > 0, times))
        print(time.process_time() - start)
    print(*model.predict(test))
