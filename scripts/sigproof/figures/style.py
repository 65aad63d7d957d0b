"""One look for every figure, and saving a figure with its numbers."""

from dataclasses import dataclass
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from sigproof.data.files import write_table, written_whole

# Okabe and Ito's palette, which readers with the common colour blindnesses can tell apart.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, GREY = COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#666666",
)

mpl.rcParams.update(
    {
        "axes.prop_cycle": mpl.cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
        "axes.titlesize": 10,
        "font.size": 9,
        "legend.frameon": False,
        "legend.fontsize": 8,
        "pdf.fonttype": 42,  # journals ask for embedded TrueType
        "savefig.dpi": 200,
        "text.parse_math": False,  # users' labels may hold dollar signs
    }
)


@dataclass(frozen=True)
class Plot:
    """A figure and the numbers that it shows."""

    figure: Figure
    table: pd.DataFrame


def new_figure(rows: int = 1, columns: int = 1, size: tuple[float, float] = (5.5, 4), **grid: Any) -> Any:
    """A figure of `size` inches and its axes, as `pyplot.subplots` gives them."""
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, **grid)


def save_plot(plot: Plot, stem: Path | str, caveat: str = "") -> None:
    """Write <stem>.pdf, .png and .tsv. The caveat, such as "Simulated data", is printed on the figure."""
    if caveat:
        width = int(plot.figure.get_figwidth() * 16)
        plot.figure.suptitle(fill(caveat, width), fontsize=8, color=VERMILION, x=0.01, ha="left")
    with written_whole(f"{stem}.png") as partial:
        plot.figure.savefig(partial)
    plot.figure.set_layout_engine("none")  # laying out again would take as long as drawing
    with written_whole(f"{stem}.pdf") as partial:
        plot.figure.savefig(partial, metadata={"CreationDate": None})
    write_table(plot.table, f"{stem}.tsv")
