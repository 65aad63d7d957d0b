"""The panel: its formula, its genes and its size."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sigproof.figures.diagrams import heat_map
from sigproof.figures.lines import Axis, line_panels
from sigproof.signature.expected import risks_of
from sigproof.signature.formula import formula_of
from sigproof.signature.scoring import Signature
from sigproof.tasks.shown.shown import Shown
from sigproof.tasks.shown.view import Exhibit, Grid, View
from sigproof.tasks.shown.words import count, decimal, listed

_FEWEST_IN_GROUP, _MOST_GROUPS, _MOST_ROWS = 8, 10, 50
_PERCENTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


def gene_labels(view: View, features: list[str]) -> list[str]:
    """Symbols, with the cohort's own ids where those differ."""
    genes = view.cohort.genes
    symbols = (
        {} if genes is None else genes[genes.index.isin(features)].groupby(level=0).agg("/".join).to_dict()
    )
    return [name if symbols.get(name, name) == name else f"{symbols[name]} ({name})" for name in features]


def _apart(sizes: pd.Series) -> list[float]:
    """Ticks that do not collide on a logarithmic axis."""
    ticks = [sizes.max()]
    for size in sorted(sizes, reverse=True):
        ticks += [size] if 1.4 * size <= ticks[-1] else []
    return ticks[::-1]


def _around(values: pd.Series, chance: float, ratio: bool) -> tuple[float, float]:
    """An axis wide enough that noise does not look like a trend."""
    low, high = np.nanmin([*values, chance]), np.nanmax([*values, chance])
    return (low / 1.5, high * 1.5) if ratio else (max(low - 0.08, 0), min(high + 0.08, 1.02))


def _percent(risk: float) -> str:
    """A prediction is never printed as certain."""
    return "< 1%" if risk < 0.01 else "> 99%" if risk > 0.99 else f"{risk:.0%}"


def _exact(value: float) -> str:
    return f"{value:.6g}".replace("-", "−")


class PanelReport:
    def __init__(self, view: View, shown: Shown, signature: Signature) -> None:
        self.view, self.shown, self.signature, self.model = view, shown, signature, signature.model
        formula = formula_of(signature)
        assert formula is not None
        self.formula = formula.sort_values("weight", ascending=False, kind="stable", ignore_index=True)
        self.features = list(self.formula["feature"])
        self.fits = int((view.tables["fits"]["model"] == self.model).sum())
        used = view.tables.get("importance", pd.DataFrame(columns=["model", "feature", "share_of_folds"]))
        shares = used[used["model"] == self.model].set_index("feature")["share_of_folds"]
        self.chosen = (shares.reindex(self.features, fill_value=0) * self.fits).round().astype(int)
        self.sizes = view.tables["panel_sizes"][view.tables["panel_sizes"]["model"] == self.model]

    def rule(self) -> str:
        first = self.formula.iloc[0]
        constants = listed(
            _exact(value) + str(name).removeprefix("constant").replace("_", " in the batch ", 1)
            for name, value in first.filter(regex="^constant").items()
        )
        return (
            f"A patient's raw score is a constant, {constants}, plus the sum of weight × {first['transform']} over the "
            f"genes. Above the cut-off of {_exact(first['cutoff'])}, the class is “{first['above_cutoff']}”."
        )

    def takes(self) -> str:
        kind = self.signature.preparation.scale_.kind
        if self.view.study.cohorts:
            return (
                f"The panel takes {kind} on the common scale to which the training cohorts were calibrated. For "
                "values as they are measured, use sigproof calibrate and sigproof predict."
            )
        return f"The panel takes {kind}, measured as in training."

    def _heat_map(self) -> Iterator[Exhibit]:
        cohort, score = self.view.cohort, self.view.inside.calls[self.model][0].score
        if (
            len(score) != len(cohort.samples)
            or (groups := min(len(score) // _FEWEST_IN_GROUP, _MOST_GROUPS)) < 2
        ):
            return
        features = list(
            self.formula["feature"][np.sort(self.formula["weight"].abs().nlargest(_MOST_ROWS).index)]
        )
        preparation, batches = self.signature.preparation, cohort.cells("batch")
        values = preparation.transform(cohort.expression, cohort.samples.get("batch"), features)
        values = (values - values.groupby(batches).transform("mean")) / values.groupby(batches).transform(
            "std"
        )
        group = 1 + score.argsort(kind="stable").argsort() * groups // len(score)
        means = values.groupby(group).mean().T.set_axis(gene_labels(self.view, features))
        yield Exhibit(
            "panel_heat_map",
            "panel",
            "The panel's genes by score",
            f"Each cell is a gene's mean in a group of about {len(score) // groups} patients, ordered by their "
            "cross-validated score. Genes run from the highest weight to the lowest. They were chosen on these "
            "patients, so the pattern describes the score and is no evidence that it predicts.",
            heat_map(means.rename_axis("gene"), "Score group, from low to high", "Mean expression (SD)"),
            external=False,
        )

    def _expected(self) -> Iterator[Exhibit]:
        """With the formula, it lets a reader get a probability from the paper alone."""
        view, signature = self.view, self.signature
        *weights, constant = signature.estimator.formula()["weight"]
        scores, weights = np.quantile(signature.training_scores, _PERCENTILES), np.array(weights)
        values = pd.DataFrame(
            np.outer(scores - constant, weights / (weights @ weights)), columns=signature.features
        )
        risks = risks_of(signature.estimator, signature.outlook, values, scores, None, view.times[-1:])
        control, treated = view.cohort.arms
        titles = {"alone": "Predicted", "treated": f"On {treated}", "control": f"On {control}"}
        rows = [
            [
                f"{100 * share:g}",
                f"{score:.3g}".replace("-", "−"),
                *(_percent(each[row, 0]) for each in risks.values()),
            ]
            for row, (share, score) in enumerate(zip(_PERCENTILES, scores, strict=True))
        ]
        grid = Grid(["Percentile in training", "Raw score", *(titles[basis] for basis in risks)], rows)
        note = "From the fit on all patients"
        note += ", at their average covariates" * ("treated" in risks and bool(view.study.covariates))
        note += ". It holds only for patients like them. calculator.html gives it for any score."
        title = f"The predicted {self.shown.endpoint.chance(view)}, for some scores of the panel"
        yield from [Exhibit("expected", "panel", title, note, grid, external=False)] if risks else ()

    def exhibits(self) -> Iterator[Exhibit]:
        view, primary = self.view, self.shown.task.primary
        columns = gene_labels(view, self.features), map(_exact, self.formula["weight"]), map(str, self.chosen)
        header = ["Gene", "Weight", f"Folds that chose it, of {self.fits}"]
        grid = Grid(header, list(map(list, zip(*columns, strict=True))))
        note = f"{self.rule()} {self.takes()}"
        yield Exhibit("formula", "panel", "The panel's formula", note, grid, external=False)
        yield from self._expected()
        x = Axis("genes", "Genes in the panel", None, _apart(self.sizes["genes"]), True)
        table = self.sizes.assign(model=view.inside.title)
        ratio = primary.scale == "log"
        y = Axis(primary.key, primary.label, _around(table[primary.key], primary.chance, ratio), log=ratio)
        yield Exhibit(
            "panel_sizes",
            "panel",
            "Accuracy against the panel's size",
            "Each fold chose its own genes. The size was fixed beforehand, and one picked from this curve would look "
            "better than it is. The level line is chance, and "
            f"{'lower' if primary.better < 0 else 'higher'} is better.",
            line_panels(table, x, y, reference=primary.chance, points=True),
            external=False,
        )
        yield from self._heat_map()

    def text(self) -> str:
        view, primary = self.view, self.shown.task.primary
        values = self.sizes[primary.key]
        return (
            f"Fitted on all patients, the panel has {count(len(self.features), 'gene')}, of which "
            f"{(2 * self.chosen > self.fits).sum() or 'none'} were also chosen in more than half of the "
            f"{self.fits} folds{view.see('formula', 'expected', 'panel_heat_map')}. "
            "Other genes might do as well, so a place in the panel is no "
            f"evidence of a role in the disease. With {self.sizes['genes'].min()} to {self.sizes['genes'].max()} "
            f"genes, the cross-validated {primary.name} lay between {decimal(values.min())} and "
            f"{decimal(values.max())}{view.see('panel_sizes')}."
        )
