"""One look for every figure, and saving a figure with its numbers."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator, NullLocator

from sigproof.data.files import as_tsv, written_whole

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
        "axes.prop_cycle": cycler(color=COLOURS),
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

    def files(self, caveat: str = "") -> dict[str, bytes]:
        """By suffix. The caveat, such as "Simulated data", is printed on the figure."""
        if caveat:
            width = int(self.figure.get_figwidth() * 16)
            self.figure.suptitle(fill(caveat, width), fontsize=8, color=VERMILION, x=0.01, ha="left")
        png, pdf = BytesIO(), BytesIO()
        self.figure.savefig(png, format="png")
        self.figure.set_layout_engine("none")  # laying out again would take as long as drawing
        self.figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return {"png": png.getvalue(), "pdf": pdf.getvalue(), "tsv": as_tsv(self.table).encode()}

    def save(self, stem: Path | str, caveat: str = "") -> None:
        for suffix, content in self.files(caveat).items():
            with written_whole(f"{stem}.{suffix}") as partial:
                partial.write_bytes(content)


def new_figure(rows: int = 1, columns: int = 1, size: tuple[float, float] = (5.5, 4), **grid: Any) -> Any:
    """A figure of `size` inches and its axes, as `pyplot.subplots` gives them."""
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, **grid)


def short(label: object, width: int = 36) -> str:
    """A user's label, cut so that it cannot squeeze the plot away."""
    text = str(label)
    return text if len(text) <= width else text[: width - 1] + "…"


def ratio_axis(axis: Any) -> None:
    """Plain numbers on a logarithmic axis of hazard ratios."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(
        LogLocator(subs=(1, 2, 5) if 4 < high / low < 2000 else (1,) if high / low > 4 else range(1, 10))
    )
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def panel_grid(count: int, size: tuple[float, float], most_columns: int = 3, extra_width: float = 0.6) -> Any:
    """A figure and a list of `count` axes, each of `size` inches."""
    columns = min(count, most_columns)
    rows = -(-count // columns)
    figure, grid = new_figure(
        rows, columns, (size[0] * columns + extra_width, size[1] * rows + 0.3), squeeze=False
    )
    for spare in grid.flat[count:]:
        spare.remove()
    return figure, list(grid.flat[:count])
