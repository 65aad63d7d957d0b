"""The genome-wide screens, GuanRank-GPR and Lasso-Cox against R and scikit-learn."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.model_selection import RepeatedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import SHARED, Timing, cpu_seconds, record, run_r
from sigproof.models.gaussian_process import GuanRankGP
from sigproof.models.lasso_cox import LassoCox
from sigproof.stats.concordance import c_index
from sigproof.stats.cox import cox_screen
from sigproof.stats.guanrank import guan_rank
from sigproof.stats.mixture import mixture_screen

PROBES = 54_675


def in_r(peer: str, X: pd.DataFrame, y: pd.DataFrame, **more: object) -> tuple[float, np.ndarray]:
    with TemporaryDirectory() as folder:
        for name, values in {"X": X, "time": y["time"], "event": y["event"], **more}.items():
            np.ascontiguousarray(values, np.float64).tofile(Path(folder) / name)
        numbers = np.array(run_r("survival.R", peer, folder, len(X)).split(), np.float64)
    return numbers[0], numbers[1:]


def cox_timing(name: str, X: pd.DataFrame, y: pd.DataFrame, step: int) -> Timing:
    return _screen_timing(
        f"Cox screen, {name}", X, y, step, cox_screen, "coef", "cox", "survival::coxph.fit", 10
    )


def mixture_timing(name: str, X: pd.DataFrame, y: pd.DataFrame, step: int) -> Timing:
    return _screen_timing(
        f"Mixture screen, {name}", X, y, step, mixture_screen, "bic", "mclust", "mclust::Mclust", 20
    )


def _screen_timing(
    work: str, X: pd.DataFrame, y: pd.DataFrame, step: int, screen: Callable[..., pd.DataFrame], column: str,
    script: str, peer: str, target: float,
) -> Timing:  # fmt: skip
    """R takes every `step`th probe."""
    seconds, sample = cpu_seconds(lambda: screen(y["time"], y["event"], X)), X.iloc[:, ::step]
    peer_seconds, expected = in_r(script, sample, y)
    error = np.nanmax(np.abs(screen(y["time"], y["event"], sample)[column].to_numpy() - expected))
    note = (
        f"R timed on {sample.shape[1]:,} probes and spared the follow-up tests that sigproof's time includes; "
        f"largest difference in {column} {error:.0e}"
    )
    return Timing(work, peer, seconds, peer_seconds * X.shape[1] / sample.shape[1], target, note)


def screens() -> list[Timing]:
    cohort = SHARED / "data/cohorts/GSE10846"
    y = pd.read_csv(cohort / "samples.tsv", sep="\t", index_col=0).query("arm == 'R-CHOP'")
    real = pd.read_csv(cohort / "expression.tsv.gz", sep="\t", index_col=0)[y.index].T
    X = pd.DataFrame(real.to_numpy()[:, np.arange(PROBES) % real.shape[1]])
    name = f"{len(X)} × {PROBES:,} (GSE10846's {real.shape[1]:,} probes, repeated)"
    return [cox_timing(name, X, y, 5), mixture_timing(name, X, y, 55)]


def simulated(n: int, p: int = 20_000, follow_up: float = 1) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Genes load sparsely on 20 factors, of which two drive the hazard."""
    rng = np.random.default_rng(0)
    factors, loadings = (
        rng.normal(size=(n, 20)),
        rng.normal(size=(20, p)) * (rng.random((20, p)) < max(0.05, 3 / p)),
    )
    failure, censoring = (
        rng.exponential(np.exp(-0.5 * factors[:, :2].sum(axis=1))),
        rng.exponential(follow_up, n),
    )
    y = pd.DataFrame({"time": np.minimum(failure, censoring), "event": failure <= censoring})
    return pd.DataFrame(factors @ loadings + rng.normal(8, 1, (n, p))), y


def sklearn_gp(width: float, noise: float, tuned: bool) -> Pipeline:
    """With these settings, or tuned from them."""
    if tuned:
        regressor = GaussianProcessRegressor(ConstantKernel() * RBF(width) + WhiteKernel(noise))
    else:
        regressor = GaussianProcessRegressor(RBF(width), alpha=noise, optimizer=None)
    return make_pipeline(StandardScaler(), regressor.set_params(normalize_y=True))


def gaussian_process() -> list[Timing]:
    X, y = simulated(559)
    splits = list(RepeatedKFold(n_splits=5, n_repeats=5, random_state=0).split(X))
    ours, theirs, settings = {}, {}, {}

    def our_fold(fold: int) -> None:
        train, test = splits[fold]
        model = GuanRankGP().fit(X.iloc[train], y.iloc[train])
        ours[fold] = model.score(X.iloc[test], y.iloc[test])
        settings[fold] = model.process_.width_, model.process_.noise_

    def their_fold(fold: int, tuned: bool) -> None:
        (train, test), model = splits[fold], sklearn_gp(*settings[fold], tuned)
        model.fit(X.iloc[train], guan_rank(**y.iloc[train]))
        theirs[fold] = c_index(**y.iloc[test], risk=model.predict(X.iloc[test]))

    our_fold(0)
    seconds = cpu_seconds(lambda: [our_fold(fold) for fold in range(len(splits))], repeats=2)
    rows = []
    for peer, tuned, folds in [
        ("tuned per fold", True, range(1)),
        ("given sigproof's settings", False, range(5)),
    ]:
        sampled = cpu_seconds(lambda tuned=tuned, folds=folds: [their_fold(fold, tuned) for fold in folds], 1)
        our_c, their_c = (np.mean([scores[fold] for fold in folds]) for scores in (ours, theirs))
        note = (
            f"simulated; peer scaled up from {len(folds)} of 25 folds, "
            f"C-index there {our_c:.3f} against {their_c:.3f}"
        )
        work, scaled = "5 × 5 GuanRank-GPR, 559 × 20,000", sampled * len(splits) / len(folds)
        rows.append(Timing(work, f"scikit-learn GP, {peer}", seconds, scaled, 5, note))
    return rows


def lasso(name: str, X: pd.DataFrame, y: pd.DataFrame) -> Timing:
    model = LassoCox(random_state=0)
    seconds = cpu_seconds(lambda: model.fit(X, y))
    folds = np.zeros(len(X))
    for fold, training in enumerate(model.inner_folds(y["event"].to_numpy(bool)), start=1):
        folds[np.delete(np.arange(len(X)), training)] = fold
    later = y.assign(time=y["time"] + 1)  # glmnet refuses a time of 0
    peer_seconds, result = in_r("glmnet", X, later, penalties=model.search_["penalty"], folds=folds)
    agreement = np.corrcoef(model.predict(X), X @ result[1:])[0, 1]
    note = (
        f"same folds and {len(model.search_)} penalties; penalty {model.penalty_:.4f} against "
        f"{result[0]:.4f}; scores correlate at {agreement:.5f}"
    )
    return Timing(
        f"Lasso-Cox with 5 inner folds, {name}", "glmnet::cv.glmnet", seconds, peer_seconds, 2, note
    )


def main() -> None:
    record("survival", [*screens(), *gaussian_process(), lasso("400 × 20,000 (simulated)", *simulated(400))])


if __name__ == "__main__":
    main()
