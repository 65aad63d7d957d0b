"""How well each benefit model ranks held-out patients by their true benefit, in simulated trials.

`python -m benchmarks.power [METHOD ...]` refits the named methods, or all, and keeps the others' recorded fits.
"""

import sys
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from threadpoolctl import threadpool_limits

from benchmarks.harness import RESULTS, Timing, cpu_seconds, record
from benchmarks.power_methods import GRF_DEFAULT_TREES, METHODS, Job, grf, run
from benchmarks.power_scenarios import ENDPOINTS, SIZES, Design, Trial, designs, simulate
from sigproof import Interaction
from sigproof.arrays import Floats
from sigproof.data.files import written_whole
from sigproof.data.gene_sets import random_gene_sets
from sigproof.data.simulate import simulate_trial
from sigproof.figures.style import new_figure

SCALES = ["relative", "absolute"]
LABELS = {
    "interaction": "interaction",
    "grf": "grf",
    "ridge": "ridge",
    "lasso": "lasso",
    "gesture": "GESTURE",
}


def accuracy(design: Design, trial: Trial, runs: dict[Job, tuple[float, Floats]]) -> Iterator[dict]:
    """One row per fit, with Spearman's correlation on each scale. A constant score counts as 0."""
    if not trial.truth[trial.held_out].to_numpy().any():  # two conditions can exclude each other
        return
    for job, (seconds, scores) in runs.items():
        truth = trial.truth[job.endpoint][trial.held_out]
        found = {scale: spearmanr(truth[scale], scores)[0] if np.ptp(scores) else 0.0 for scale in SCALES}
        size = "full" if job.patients == SIZES[design.matrix][-1] else "half"
        yield {**design._asdict(), **job._asdict(), "size": size, **found, "seconds": seconds}


def fit_all(methods: Sequence[str]) -> Iterator[dict]:
    for design in designs():
        jobs = [Job(*parts) for parts in product(methods, ENDPOINTS, SIZES[design.matrix])]
        trial = simulate(design)
        yield from accuracy(
            design, trial, run(trial, [job for job in jobs if job[:2] != ("gesture", "response")])
        )


def summary(fits: pd.DataFrame) -> pd.DataFrame:
    """Means by scenario and over scenarios. `lead` is interaction's over the method, paired within trials."""
    keys, both = ["endpoint", "method", "size", "scenario"], pd.concat([fits, fits.assign(size="both")])
    trials = both.groupby([*keys, "seed"], sort=False)[SCALES].mean()
    ours = trials.xs("interaction", level="method").reindex(trials.index.droplevel("method"))
    leads = (ours.to_numpy() - trials).add_suffix("_lead")
    groups = trials.join(leads).groupby(keys, sort=False)
    means, errors = groups.mean(), groups.sem().add_suffix("_se")
    variances = (errors**2).groupby(keys[:-1], sort=False)
    overall = means.groupby(keys[:-1], sort=False).mean().join(np.sqrt(variances.sum()) / variances.count())
    table = pd.concat([overall.reset_index().assign(scenario="all"), means.join(errors).reset_index()])
    return table[[*keys, *overall]].round(3)


def overview(table: pd.DataFrame) -> pd.DataFrame:
    """The table of docs/methods/interaction.md."""
    rows = table[(table["scenario"] == "all") & (table["size"] != "both")]
    cells = rows["relative"].map("{:.2f} / ".format) + rows["absolute"].map("{:.2f}".format)
    wide = rows.assign(cell=cells).pivot_table("cell", ["endpoint", "size"], "method", "first", sort=False)
    return wide[list(LABELS)].reset_index()


def draw(table: pd.DataFrame) -> None:
    figure, axes = new_figure(1, 2, (8, 5.5), sharey=True)
    names = table["scenario"].unique().tolist()
    for axis, endpoint in zip(axes, ENDPOINTS, strict=True):
        for number, (method, marker) in enumerate(zip(LABELS, "os^Dv", strict=True)):
            rows = table[(table[["endpoint", "method", "size"]] == [endpoint, method, "both"]).all(axis=1)]
            places = rows["scenario"].map(names.index).to_numpy(float) + 0.12 * (number - 2)
            axis.errorbar(
                rows["relative"],
                places,
                xerr=rows["relative_se"],
                fmt=marker,
                ms=4,
                lw=0.7,
                label=LABELS[method],
            )
        for row in range(0, len(names), 2):
            axis.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)
        truth = "log hazard ratio" if endpoint == "survival" else "log odds ratio"
        axis.set(title=endpoint.capitalize(), xlabel=f"Correlation with the true {truth}", xlim=(-0.15, 0.9))
    axes[0].set_yticks(range(len(names)), names)
    axes[0].set_ylim(len(names) - 0.5, -0.5)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(LABELS))
    figure.suptitle(
        "Simulated trials, held-out patients: mean ± one standard error", fontsize=8, x=0.01, ha="left"
    )
    with written_whole(RESULTS.parents[1] / "docs/figures/power.png") as path:
        figure.savefig(path, dpi=130)


def timings(fits: pd.DataFrame) -> Iterator[Timing]:
    """The whole benchmark under each endpoint, then a whole genome."""
    peer = f"grf {{}}, {GRF_DEFAULT_TREES:,} trees".format
    for endpoint, forest in zip(ENDPOINTS, ("causal_survival_forest", "causal_forest"), strict=True):
        ours, theirs = (
            fits[(fits["method"] == name) & (fits["endpoint"] == endpoint)] for name in ("interaction", "grf")
        )
        work = f"interaction, {endpoint}: {len(ours)} fits, 100 to 500 patients × up to 1,000 genes"
        yield Timing(work, peer(forest), ours["seconds"].sum(), theirs["seconds"].sum(), 2, "simulated")

    X, samples, _ = simulate_trial(0, patients=610, genes=20_000)
    y = samples[["time", "event"]].assign(arm=(samples["arm"] == "treated").astype(int))
    sizes = np.geomspace(3, 500, 10_000).astype(int).tolist()
    model = Interaction(random_gene_sets(X.columns, 0, sizes), random_state=1)
    ((seconds, _),) = grf(Trial(X, y, {}, pd.DataFrame(), slice(600, None)), [600], GRF_DEFAULT_TREES)
    yield Timing(
        "interaction: one fit, 600 patients × 20,000 genes, 10,000 gene sets",
        peer("causal_survival_forest"),
        cpu_seconds(lambda: model.fit(X[:600], y[:600])),
        seconds,
        2,
        "simulated; grf uses no gene sets",
    )


def record_all(fits: pd.DataFrame) -> None:
    record("power_fits", fits.round(3))
    record("power", table := summary(fits))
    record("power_overview", overview(table))
    draw(table)
    record("power_speed", list(timings(fits)))


def main(refit: Sequence[str] = METHODS) -> None:
    with threadpool_limits(1):
        fits = pd.DataFrame(fit_all(refit))
    if others := [name for name in METHODS if name not in refit]:
        recorded = pd.read_table(RESULTS / "power_fits.tsv")
        fits = pd.concat([fits, recorded[recorded["method"].isin(others)]], ignore_index=True)
    record_all(fits)


if __name__ == "__main__":
    main(sys.argv[1:] or METHODS)
