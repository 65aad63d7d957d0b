"""The survival forest beside randomForestSRC, grf, ranger and scikit-survival, and the FloWPS vote.

RSCRIPT names an Rscript with the three R packages, and SKSURV_PYTHON a Python with scikit-survival.
Every forest splits nodes of 30 patients or more on √p features, and grows each tree on 63.2% of them.
ranger draws 10 random cuts (its fastest rule); grf uses `fast.logrank` and no honesty.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import ONE_CORE, SHARED, Timing, cpu_seconds, record, run_r
from sigproof.models.forest import SurvivalForest
from sigproof.models.forest.encoding import survival_data
from sigproof.models.forest.tuning import tune_size
from sigproof.models.forest.vote import forest_vote
from sigproof.stats.concordance import c_index
from sigproof.stats.cox import cox_screen

TREES = 500
TARGETS = {"randomForestSRC": 10, "grf": 2, "ranger": 2, "scikit-survival": 2}


class Cohort(NamedTuple):
    name: str
    X: pd.DataFrame
    y: pd.DataFrame
    test_X: pd.DataFrame
    test_y: pd.DataFrame

    def peer(self, peer: str, trees: int) -> np.ndarray:
        with TemporaryDirectory() as folder:
            for name, table in (("train", self.X), ("test", self.test_X), ("outcome", self.y)):
                table.to_numpy(np.float64).tofile(Path(folder) / f"{name}.bin")
            arguments = [folder, str(self.X.shape[1]), peer, str(trees)]
            if peer != "scikit-survival":
                return np.array(run_r("forest.R", *arguments).split(), float)
            python = os.environ.get("SKSURV_PYTHON", sys.executable)
            command = [python, "-P", str(Path(__file__).with_name("forest_sksurv.py")), *arguments]
            return np.array(
                subprocess.check_output(command, env=os.environ | ONE_CORE, text=True).split(), float
            )

    def test_c_index(self, trees: int, **settings: int) -> str:
        """The mean and standard deviation over seeds. A peer's figure comes from one seed."""
        models = (
            SurvivalForest(trees, random_state=seed, **settings).fit(self.X, self.y) for seed in range(10)
        )
        scores = [model.score(self.test_X, self.test_y) for model in models]
        return f"{np.mean(scores):.3f} ± {np.std(scores, ddof=1):.3f}"


def lymphoma() -> Cohort:
    """R-CHOP patients on their 106 most prognostic probes, tested on the CHOP patients."""
    folder = SHARED / "data/cohorts/GSE10846"
    samples = pd.read_csv(folder / "samples.tsv", sep="\t", index_col=0)
    X = pd.read_csv(folder / "expression.tsv.gz", sep="\t", index_col=0).T.loc[samples.index]
    y, training = samples[["time", "event"]], samples["arm"] == "R-CHOP"
    X = X[cox_screen(y["time"][training], y["event"][training], X[training])["p"].nsmallest(106).index]
    return Cohort("233 × 106 (GSE10846)", X[training], y[training], X[~training], y[~training])


def simulated() -> Cohort:
    """A hidden risk shows in 200 of 20,000 genes."""
    rng = np.random.default_rng(1)
    risk, X = rng.normal(size=1118), rng.normal(size=(1118, 20_000))
    X[:, :200] += 0.7 * risk[:, None]
    death, last_seen = rng.exponential(np.exp(-risk)), rng.uniform(0, 1, 1118)
    y, table = (
        pd.DataFrame({"time": np.minimum(death, last_seen), "event": death < last_seen}),
        pd.DataFrame(X),
    )
    return Cohort("559 × 20,000 (simulated)", table[:559], y[:559], table[559:], y[559:])


def fits(cohort: Cohort, peer_trees: dict[str, int]) -> list[Timing]:
    seconds = cpu_seconds(lambda: SurvivalForest(TREES, random_state=1).fit(cohort.X, cohort.y))
    rows = []
    for peer, trees in peer_trees.items():
        one, some, *risk = cohort.peer(peer, trees)
        theirs = c_index(cohort.test_y["time"], cohort.test_y["event"], risk)
        note = f"test C-index {cohort.test_c_index(trees)}, peer {theirs:.3f}"
        if trees < TREES:
            note += f", both with {trees} trees; the peer's time is extended from 1 and {trees} trees"
        whole = one + (some - one) * (TREES - 1) / (trees - 1)
        rows.append(
            Timing(f"{TREES} survival trees, {cohort.name}", peer, seconds, whole, TARGETS[peer], note)
        )
    return rows


def importance(cohort: Cohort) -> Timing:
    model = SurvivalForest(TREES, random_state=1).fit(cohort.X, cohort.y)
    seconds = cpu_seconds(lambda: model.permutation_importance(cohort.X, cohort.y))
    peer_seconds, *theirs = cohort.peer("importance", TREES)
    ours = model.permutation_importance(cohort.X, cohort.y)
    reseeded = (
        model.set_params(random_state=2).fit(cohort.X, cohort.y).permutation_importance(cohort.X, cohort.y)
    )
    with_peer, with_itself = np.corrcoef(ours, theirs)[0, 1], ours.corr(reseeded)
    note = f"correlates with the peer at {with_peer:.2f}, with another seed at {with_itself:.2f}"
    return Timing(
        f"Permutation importance, {cohort.name}", "randomForestSRC", seconds, peer_seconds, 10, note
    )


def tuning(cohort: Cohort) -> Timing:
    data = survival_data(cohort.X, cohort.y)
    seconds, trials = cpu_seconds(lambda: tune_size(data, seed=1), repeats=1), tune_size(data, seed=1)
    peer_seconds, peer_trials, nodesize, mtry = cohort.peer("tuning", 50)
    ours = cohort.test_c_index(TREES, nodesize=trials["nodesize"][0], mtry=trials["mtry"][0])
    theirs = cohort.test_c_index(TREES, nodesize=int(nodesize), mtry=int(mtry))
    note = f"{len(trials)} trials, peer {peer_trials:.0f}; test C-index at our choice {ours}, at the peer's {theirs}"
    return Timing(
        f"Tuning mtry and nodesize, {cohort.name}", "randomForestSRC", seconds, peer_seconds, 10, note
    )


def vote(cohort: Cohort) -> Timing:
    X, labels = cohort.X.to_numpy()[:101, :10].copy(), cohort.y["event"].to_numpy(bool)[:100]
    seconds = (
        cpu_seconds(lambda: [forest_vote(X[:100], labels, X[100], 30, seed) for seed in range(1000)]) / 1000
    )
    peer = RandomForestClassifier(30, criterion="entropy", class_weight="balanced_subsample")
    peer_seconds = cpu_seconds(lambda: peer.fit(X[:100], labels).predict_proba(X[100:]))
    return Timing("30 class trees for one query, 100 × 10", "scikit-learn", seconds, peer_seconds, 2)


def main() -> None:
    small = lymphoma()
    rows = fits(small, dict.fromkeys(TARGETS, TREES))
    rows += fits(simulated(), {"randomForestSRC": 30, "grf": 100, "ranger": 20, "scikit-survival": 4})
    record("forest", [*rows, importance(small), tuning(small), vote(small)])


if __name__ == "__main__":
    main()
