"""The figure that stands where there is nothing to draw."""

import pandas as pd

from sigproof.figures.style import GREY, Plot, new_figure


def notice(text: str) -> Plot:
    figure, axes = new_figure(size=(5.5, 1.2))
    axes.set_axis_off()
    axes.text(0.5, 0.5, text, ha="center", va="center", color=GREY, wrap=True)
    return Plot(figure, pd.DataFrame({"note": [text]}))
