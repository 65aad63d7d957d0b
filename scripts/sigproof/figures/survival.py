"""Figures for predictions of survival."""

import pandas as pd

from sigproof.figures.style import GREY, Plot, new_figure


def calibration(table: pd.DataFrame, horizon: str) -> Plot:
    """By `model`: `observed` against `predicted` survival."""
    figure, axes = new_figure(size=(5.5, 4.2))
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
    for (model, points), shape in zip(table.groupby("model", sort=False), "os^vDPX*", strict=False):
        axes.plot(points["predicted"], points["observed"], marker=shape, markersize=4, label=model)
    axes.set(
        xlabel=f"Predicted survival at {horizon}", ylabel="Observed survival (Kaplan–Meier)", aspect="equal"
    )
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return Plot(figure, table)


def auc_by_time(table: pd.DataFrame, unit: str | None) -> Plot:
    figure, axes = new_figure()
    axes.axhline(0.5, color=GREY, linewidth=0.8, linestyle=":")
    for (model, points), shape in zip(table.groupby("model", sort=False), "os^vDPX*", strict=False):
        axes.plot(points["time"], points["auc"], marker=shape, markersize=4, label=model)
    axes.set(xlabel=f"Time ({unit})" if unit else "Time", ylabel="Time-dependent AUC", xlim=0, ylim=(0, 1))
    axes.legend()
    return Plot(figure, table)
