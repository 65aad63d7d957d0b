"""How well each benefit model ranks held-out patients by their true benefit, in simulated trials.

`python -m benchmarks.power [METHOD ...]` refits the named methods, or all, and keeps the others' recorded fits.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.harness import RESULTS, Timing, cpu_seconds, record
from benchmarks.power_methods import GRF_DEFAULT_TREES, GRF_TREES, METHODS, Runs, grf
from benchmarks.power_scenarios import EVALUATION_SEEDS, SIZES, Design, Trial, designs, simulate
from sigproof import Interaction
from sigproof.data.files import written_whole
from sigproof.data.gene_sets import random_gene_sets
from sigproof.data.simulate import simulate_trial
from sigproof.figures.style import new_figure

SCALES = {"log_hr": "true log hazard ratio", "rmst": "true gain in restricted mean survival"}
LABELS = {
    "interaction": "interaction",
    "gesture": "GESTURE",
    "grf": "causal survival forest",
    "lasso": "Lasso-Cox",
}


def accuracy(
    method: Callable[[Trial, Sequence[int]], Runs], chosen: Iterable[Design], only: Sequence[int] = ()
) -> pd.DataFrame:
    """One row per fit, with Spearman's correlation on each scale. A constant score counts as 0."""
    rows = []
    with threadpool_limits(1):
        for design in chosen:
            trial, sizes = simulate(design), only or SIZES[design.matrix]
            truth = trial.truth[trial.held_out].round(9).reset_index(drop=True)
            for size, (seconds, scores) in zip(sizes, method(trial, sizes), strict=True):
                found = dict.fromkeys(SCALES, 0.0)
                if np.ptp(scores):
                    found = truth.corrwith(pd.Series(scores), method="spearman")
                rows.append({**design._asdict(), "patients": size, **found, "seconds": seconds})
    return pd.DataFrame(rows)


def summary(fits: pd.DataFrame) -> pd.DataFrame:
    """Means over fits. A trial's sizes share their patients, so standard errors are taken over trials."""
    tables = []
    for keys in ([], ["prognostic"], ["scenario"], ["scenario", "prognostic"], ["matrix", "patients"]):
        for _, rows in fits.groupby(["method", *keys], sort=False):
            values = rows[list(SCALES)]
            by_trial = (values - values.mean()).groupby([rows[field] for field in Design._fields]).sum()
            errors = (by_trial.std() * np.sqrt(len(by_trial)) / len(rows)).add_suffix("_se")
            groups = dict.fromkeys(("scenario", "prognostic", "matrix", "patients"), "all")
            tables.append(
                groups | {**rows.iloc[0][[*keys, "method"]], "fits": len(rows), **values.mean(), **errors}
            )
    return pd.DataFrame(tables)


def record_overviews(table: pd.DataFrame) -> None:
    """The two tables of docs/methods/interaction.md, from the `summary`."""
    cells = table.assign(cell=table["log_hr"].map("{:.2f} / ".format) + table["rmst"].map("{:.2f}".format))
    cells["prognostic"] = cells["prognostic"].astype(str).replace({"False": "no", "True": "yes"})
    overall = (cells["matrix"] == "all") & ((cells["scenario"] == "all") == (cells["prognostic"] == "all"))
    for name, rows, keys in [
        ("power_by_scenario", overall, ["scenario", "prognostic"]),
        ("power_by_size", cells["matrix"] != "all", ["matrix", "patients"]),
    ]:
        wide = cells[rows].pivot_table("cell", keys, "method", "first", sort=False)
        record(name, wide.reset_index().rename(columns={"prognostic": "prognostic_genes"}))


def draw_curves(table: pd.DataFrame) -> None:
    figure, axes = new_figure(1, 2, (8, 3.6), sharey=True)
    sizes = SIZES["generated"]
    for axis, (scale, truth) in zip(axes, SCALES.items(), strict=True):
        for (method, label), marker in zip(LABELS.items(), "os^D", strict=True):
            rows = table[(table["matrix"] == "generated") & (table["method"] == method)]
            axis.errorbar(sizes, rows[scale], rows[f"{scale}_se"], marker=marker, markersize=4, label=label)
        axis.set(xscale="log", xlabel="Training patients", title=f"Against the {truth}", ylim=(0, 1))
        axis.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axis.minorticks_off()
    axes[0].set_ylabel("Spearman correlation, held-out patients")
    axes[0].legend(loc="upper left")
    figure.suptitle(
        "Simulated data: mean of all scenarios ± one standard error", fontsize=8, x=0.01, ha="left"
    )
    with written_whole(RESULTS.parents[1] / "docs/figures/power.png") as path:
        figure.savefig(path, dpi=130)


def timings(fits: pd.DataFrame) -> list[Timing]:
    """The whole benchmark, then grf's default forest on a part of it and on a whole genome."""
    ours, theirs = (fits[fits["method"] == method] for method in ("interaction", "grf"))
    seed, default_grf = EVALUATION_SEEDS[0], partial(grf, trees=GRF_DEFAULT_TREES)
    default = accuracy(
        default_grf, (design for design in designs((seed,)) if design.matrix == "generated"), [500]
    )
    ours_there, theirs_there = (
        rows[(rows["seed"] == seed) & (rows["matrix"] == "generated") & (rows["patients"] == 500)]
        for rows in (ours, theirs)
    )

    X, samples, _ = simulate_trial(0, patients=610, genes=20_000)
    y = samples[["time", "event"]].assign(arm=(samples["arm"] == "treated").astype(int))
    sizes = np.geomspace(3, 500, 10_000).astype(int).tolist()
    model = Interaction(random_gene_sets(X.columns, 0, sizes), randomised=True, random_state=1)
    ((wide_seconds, _),) = default_grf(Trial(X, y, {}, pd.DataFrame(), slice(600, None)), [600])

    peer = "grf causal_survival_forest, {:,} trees".format
    return [
        Timing(
            f"interaction: {len(ours)} fits, 200 to 2,000 patients × up to 1,000 genes",
            peer(GRF_TREES),
            ours["seconds"].sum(),
            theirs["seconds"].sum(),
            2,
            f"simulated; Spearman with the true log HR {ours['log_hr'].mean():.2f} against "
            f"{theirs['log_hr'].mean():.2f}",
        ),
        Timing(
            f"interaction: {len(default)} fits, 500 patients × 1,000 genes",
            peer(GRF_DEFAULT_TREES),
            ours_there["seconds"].sum(),
            default["seconds"].sum(),
            2,
            f"simulated; Spearman with the true log HR {ours_there['log_hr'].mean():.2f} against "
            f"{default['log_hr'].mean():.2f} ({theirs_there['log_hr'].mean():.2f} with {GRF_TREES} trees)",
        ),
        Timing(
            "interaction: one fit, 600 patients × 20,000 genes, 10,000 gene sets",
            peer(GRF_DEFAULT_TREES),
            cpu_seconds(lambda: model.fit(X[:600], y[:600])),
            wide_seconds,
            2,
            "simulated; grf uses no gene sets",
        ),
    ]


def main(refit: Sequence[str] = tuple(METHODS)) -> None:
    def fits_of(name: str) -> pd.DataFrame:
        if name in refit:
            return accuracy(METHODS[name], designs()).assign(method=name)
        return pd.read_table(RESULTS / "power_fits.tsv").query("method == @name")

    fits = pd.concat(map(fits_of, METHODS), ignore_index=True)
    record("power_fits", fits)
    record("power", table := summary(fits))
    record_overviews(table)
    draw_curves(table)
    record("power_speed", timings(fits))


if __name__ == "__main__":
    main(sys.argv[1:] or tuple(METHODS))
