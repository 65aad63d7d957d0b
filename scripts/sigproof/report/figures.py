"""The figures and tables that every task has: across models, cohorts and subgroups, and inside the models."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sigproof.figures.benefit import ensemble_sizes
from sigproof.figures.estimates import bars_by_panel, null_distributions
from sigproof.models.registry import MODELS
from sigproof.report.panel import gene_labels
from sigproof.study.predictions import Predictions
from sigproof.tasks.metrics import Metric, Metrics
from sigproof.tasks.pooling import pooled_row
from sigproof.tasks.shown.shown import Line, Shown
from sigproof.tasks.shown.view import Exhibit, Grid, Setting, View
from sigproof.tasks.shown.words import capitalised, p_value, three_digits

_MOST_BARS = 15
_FEWEST_IN_LEVEL, _FEWEST_OUTCOMES = 30, 10


def _pooled(view: View, shown: Shown) -> Iterator[tuple[str, list[Setting], Metric, str]]:
    """For each model and set of cohorts: the pooled estimate, and words on how far they disagree."""
    for settings in (view.left_out, view.outside):
        for model in view.models if len(settings) > 1 else ():
            row, fit = pooled_row(
                Metrics(filter(None, (each.row(model, shown.task.primary) for each in settings)))
            )
            yield model, settings, row, f"I² = {fit.i2:.0%}, Cochran's Q {p_value(fit.q_p)}" if fit else ""


def _kind(view: View, settings: list[Setting]) -> str:
    return "left-out " * view.study.trains + "cohorts" if settings is view.left_out else "external cohorts"


def on_cohorts(view: View, shown: Shown) -> Iterator[str]:
    for model, settings, row, spread in _pooled(view, shown):
        values = [each.estimate for setting in settings if (each := setting.row(model, row.measure))]
        if spread:
            pooled = f", with a random-effects mean of {shown.phrase(row)}" * (settings is view.left_out)
            yield (
                f"Over the {len(settings)} {_kind(view, settings)}, the {row.measure.name} of {view.names[model]} ran "
                f"from {min(values):.2f} to {max(values):.2f} ({spread}){pooled}{view.see('cohorts')}."
            )


def _cohorts(view: View, shown: Shown) -> Iterator[Exhibit]:
    lines, diamonds, primary = list[Line](), [], shown.task.primary
    for model, settings, row, spread in _pooled(view, shown):
        heading = f"{view.label(model)}, {_kind(view, settings)}" + f": {spread}" * bool(spread)
        lines += [
            (heading, each.cohort, each) for setting in settings if (each := setting.row(model, primary))
        ]
        lines.append((heading, "Pooled, random effects", row))
        diamonds.append(row)
        if settings is view.left_out:
            lines.append((heading, "All patients, as tested", view.inside.row(model, primary)))
    if lines:
        note = "I² is the share of the variation between cohorts that lies beyond chance."
        note += (
            " The estimate in all patients is the one that the permutations test. It weighs the cohorts differently "
            "from the pooled one"
            + (
                "."
                if view.inside.independent
                else ", and its interval is widened because they train each other's models."
            )
        ) * bool(view.left_out) + shown.lacking(lines)
        plot = shown.forest(lines, primary.label, diamonds)
        yield Exhibit("cohorts", "main", f"The {primary.name} in each cohort", note, plot, leading=True)


def _models(view: View, shown: Shown) -> Iterator[Exhibit]:
    primary, models = shown.task.primary, [model for model in view.names if model in MODELS]
    lines = [
        (each.title, view.label(model), each.row(model, primary))
        for each in view.summaries
        for model in models
    ]
    if set(models) - {*view.models, view.clinical}:  # the others are in the table of performance
        note = "The dotted line is no prediction at all." + shown.lacking(lines)
        yield Exhibit(
            "models", "supplement", "The models side by side", note, shown.forest(lines, primary.label)
        )


def _levels(view: View, shown: Shown) -> Iterator[Exhibit]:
    model, lines = view.models[0], list[Line]()
    for setting in view.settings:
        calls, own = setting.calls[model][0], list[Line]()
        for row in setting.rows(model, shown.by_level, "level"):
            samples = calls.patients.take(calls.levels[row.group.label]).table()
            outcomes = shown.task.endpoint.scarcest(samples)[1]
            if row.n >= _FEWEST_IN_LEVEL and outcomes >= _FEWEST_OUTCOMES and not row.reason:
                own += [(setting.title, f"{row.group.label}, {shown.endpoint.counts(samples)}", row)] * (
                    row.n < len(calls.score)
                )
        lines += own * (len(own) > 1)  # one alone has nothing to be compared with
    if lines:
        note = (
            f"Subgroups with under {_FEWEST_IN_LEVEL} patients or {_FEWEST_OUTCOMES} of an outcome, or without an "
            "estimate, are left to metrics.tsv."
        )
        title = f"{capitalised(view.names[model])} within levels of the covariates"
        yield Exhibit(
            "covariate_levels", "covariates", title, note, shown.forest(lines, shown.by_level.label)
        )


def _permutations(view: View, shown: Shown) -> Iterator[Exhibit]:
    rows = [row for model in view.models if (row := view.inside.row(model, shown.task.primary))]
    if tests := [(row, row.test) for row in rows if row.test]:
        draws = pd.concat(pd.DataFrame({"model": row.model, "value": test.draws}) for row, test in tests)
        real = pd.DataFrame(
            [(row.model, test.statistic, f"{view.label(row.model)}\n{shown.p(row)}") for row, test in tests],
            columns=["model", "statistic", "title"],
        )
        note = "The line is the real result, and the bars are the whole analysis rerun on shuffled cohorts."
        if any(test.p_adjusted > test.p for _, test in tests):
            note += " The first of two p-values allows for the other models."
        if any(test.scheme == "covariates" for _, test in tests):
            note += " Shuffles keep what the covariates predict, so they need not centre on no effect."
        plot = null_distributions(draws, real, shown.statistic, "Shuffles")
        yield Exhibit("permutations", "supplement", "The permutation tests", note, plot, external=False)


def _genes(view: View, panel: str | None) -> Iterator[Exhibit]:
    bars, labels = {}, []
    for model in view.models if "importance" in view.tables else ():
        column, label = (
            ("share_of_folds", "Share of folds that chose it")
            if model == panel
            else ("importance", "Mean importance")
        )
        top = view.tables["importance"].query("model == @model").nlargest(_MOST_BARS, column)
        if len(top):
            bars[view.label(model)] = top[column].set_axis(gene_labels(view, list(top["feature"])))
            labels.append(label)
    if bars:
        plot = bars_by_panel(bars, labels)
        note = "Across the folds. Importance is on each model's own scale, and means little unless the model predicts."
        yield Exhibit(
            "important_genes",
            "supplement",
            "The features that the models leaned on most",
            note,
            plot,
            external=False,
        )


def _gene_sets(view: View, predictions: Predictions) -> Iterator[Exhibit]:
    def exhibit(name: str, title: str, note: str, content: object) -> Exhibit:
        return Exhibit(name, "supplement", title, note, content, external=False)  # type: ignore[arg-type]

    if len(sizes := predictions.details.get("ensemble_size", pd.DataFrame())):
        yield exhibit(
            "ensemble_size",
            "How GESTURE chose its number of gene sets",
            "In each fold, the first size at which the smoothed curve stops falling. These ratios come from training, "
            "so they are no evidence.",
            ensemble_sizes(sizes[sizes["repeat"] == sizes["repeat"].min()]),
        )
    if len(genes := view.tables.get("over_represented_genes", pd.DataFrame())):
        top = -np.log10(genes.head(_MOST_BARS).set_index("gene")["p"].clip(lower=1e-300))
        title, note = (
            "Genes in GESTURE's sets",
            "Its chosen sets hold these more often than the whole collection does.",
        )
        yield exhibit(
            "over_represented_genes", title, note, bars_by_panel({"GESTURE": top}, ["−log10 p (uncorrected)"])
        )
    if "gene_sets" in view.tables:
        rows = view.tables["gene_sets"].groupby(["repeat", "fold"]).head(5)[["fold", "set", "description"]]
        grid = Grid(["Fold", "Set", "Description"], rows.fillna("").astype(str).to_numpy().tolist())
        yield exhibit("gene_sets", "GESTURE's first gene sets in each fold", "", grid)
    if "set_importance" in view.tables and view.study.gene_sets != "random":
        rows = view.tables["set_importance"].groupby("model").head(10).fillna({"description": ""})
        cells = [
            [view.label(row.model), str(row.set), row.description, three_digits(row.importance)]
            for row in rows.itertuples()
        ]
        yield exhibit(
            "set_importance",
            "The gene sets behind the scores",
            "",
            Grid(["Model", "Set", "Description", "Importance"], cells),
        )


def common_exhibits(
    view: View, shown: Shown, predictions: Predictions, panel: str | None
) -> Iterator[Exhibit]:
    yield from _cohorts(view, shown)
    yield from _levels(view, shown)
    yield from _models(view, shown)
    yield from _permutations(view, shown)
    yield from _genes(view, panel)
    yield from _gene_sets(view, predictions)
