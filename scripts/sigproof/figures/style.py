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
from matplotlib.transforms import Bbox

from sigproof.data.files import as_tsv, written_whole
from sigproof.figures.text import printable, use_small_font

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
        "font.sans-serif": ["DejaVu Sans", "Arial"],
        "font.size": 9,
        "legend.frameon": False,
        "legend.fontsize": 8,
        "pdf.fonttype": 42,  # journals ask for embedded TrueType
        "savefig.dpi": 200,
        "svg.fonttype": "none",  # text stays text
        "svg.hashsalt": "sigproof",  # ids are the same in every run
        "text.parse_math": False,  # users' labels may hold dollar signs
    }
)


@dataclass(frozen=True)
class Plot:
    """A figure and the numbers that it shows."""

    figure: Figure
    table: pd.DataFrame

    def files(self, caveat: str = "", for_journal: bool = False) -> dict[str, bytes]:
        """By suffix. The caveat, such as "Simulated data", is printed on the figure. A journal gets SVG too."""
        figure, frame, files = self.figure, None, {"tsv": as_tsv(self.table).encode()}
        width, height = figure.get_size_inches()
        text = fill(printable(caveat), int(width * 16))
        if caveat and figure.get_layout_engine():
            figure.suptitle(text, x=0.01, ha="left", fontsize=8, color=VERMILION)
        elif caveat:  # laid out by hand, so it gets room above
            figure.text(0.01, 1 + 0.03 / height, text, va="bottom", fontsize=8, color=VERMILION)
            frame = Bbox.from_bounds(0, 0, width, height + 0.08 + 0.135 * len(text.splitlines()))

        def draw(suffix: str, **options: Any) -> None:
            figure.savefig(content := BytesIO(), format=suffix, bbox_inches=frame, **options)
            figure.set_layout_engine(None)  # laying out again would take as long as drawing
            files[suffix] = content.getvalue()

        draw("png", dpi=300 if for_journal else 200, pil_kwargs={"compress_level": 4})
        if for_journal:
            draw("svg", metadata={"Date": None, "Creator": None})
            use_small_font(figure)
        draw("pdf", metadata={"CreationDate": None})
        return files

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
    text = printable(str(label))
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
