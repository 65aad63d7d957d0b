"""A study's figures and its report page."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.figures.pages import write_page
from sigproof.report.figures import METRIC_NAMES, study_figures


def write_report(
    name: str,
    study: Study,
    cohort: Cohort,
    tables: Mapping[str, pd.DataFrame],
    evaluation: dict[str, Any],
    folder: Path,
) -> None:
    """Write report.html and figures/ into the study's folder."""
    captions = {}
    for figure in study_figures(study, cohort, tables, evaluation):
        figure.plot.save(folder / "figures" / figure.name, study.label())
        captions[folder / "figures" / f"{figure.name}.png"] = figure.caption
    predictions = tables["predictions"]
    values = {
        "name": name,
        "study": study,
        "cohort": cohort,
        "figures": captions,
        "metric_names": METRIC_NAMES,
        "folds": predictions["fold"].nunique(),
        "repeats": predictions["repeat"].nunique(),
    }
    write_page("report.html", folder / "report.html", evaluation | values)
