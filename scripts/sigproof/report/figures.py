"""Which figures a study gets, and their captions."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import TASKS, Study
from sigproof.figures import benefit, response, survival
from sigproof.figures.curves import CLASS_AND_ARM_LOOKS, by_arm, by_class_and_arm, survival_curves
from sigproof.figures.estimates import forest_plot, null_distributions, ranked_bars
from sigproof.figures.style import BLUE, VERMILION, Plot

_MOST_BARS, _MOST_PANELS = 15, 6
METRIC_NAMES = {
    "hr": "Hazard ratio",
    "hr_against_all": "Hazard ratio, divided by everyone's",
    "interaction_hr": "Interaction hazard ratio",
    "adjusted_interaction_hr": "Interaction hazard ratio beyond the covariates",
    "rmst_gain_over_all": "Mean survival gained over treating everyone",
    "rmst_gain_over_none": "Mean survival gained over treating no one",
    "c_index": "C-index",
    "c_index_gain": "C-index gained by averaging it into the clinical model",
    "iauc": "AUC integrated over the event times",
    "time_auc": "AUC at the horizon",
    "brier": "Brier score at the horizon",
    "crps": "CRPS (mean Brier score)",
    "auc": "AUC",
    "auc_gain": "AUC gained by averaging it into the clinical model",
    "pr_auc": "Precision-recall AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
}


class StudyFigure(NamedTuple):
    name: str
    plot: Plot
    caption: str


class _Figures:
    def __init__(
        self, study: Study, cohort: Cohort, tables: Mapping[str, pd.DataFrame], evaluation: dict[str, Any]
    ) -> None:
        self.study, self.cohort, self.details, self.evaluation = study, cohort, tables, evaluation
        self.metrics, self.tables = evaluation["metrics"], evaluation["tables"]
        predictions = tables["predictions"].join(cohort.samples, on="sample")
        first = predictions[predictions["repeat"] == predictions["repeat"].min()]
        self.predictions = dict(list(first.groupby("model", sort=False)))
        self.best = evaluation["verdict"]["model"]
        shown = list(dict.fromkeys([self.best, *self.predictions]))[:_MOST_PANELS]
        self.panels = {model: self.predictions[model] for model in shown}
        if "external_predictions" in self.tables:
            self.panels[f"{self.best}, external cohort"] = self.tables["external_predictions"].query(
                "model == @self.best"
            )

    def forest(self, rows: pd.DataFrame, axis_label: str, reference: float) -> Plot:
        labels = rows["model"] + ": " + rows["group"]
        table = rows[["model", "group", "metric", "estimate", "lower", "upper", "n"]].assign(label=labels)
        return forest_plot(table, axis_label, reference, ratios=reference == 1)

    def benefit(self) -> Iterator[StudyFigure]:
        arms, unit = self.cohort.arms, self.study.time_unit
        curves = survival_curves(
            {model: by_class_and_arm(rows, arms) for model, rows in self.panels.items()},
            unit,
            CLASS_AND_ARM_LOOKS,
        )
        yield StudyFigure(
            "kaplan_meier",
            curves,
            "Survival by predicted class and arm. Each patient was classed by a model that never saw them. A signature "
            "that works separates the two blue curves more than the two orange ones.",
        )
        ratios = self.metrics.query("metric == 'hr'")
        in_quartile = ratios["group"].str.contains("score quartile")
        label = f"Hazard ratio, {arms[1]} against {arms[0]}"[:90]
        yield StudyFigure(
            "forest",
            self.forest(ratios[~in_quartile], label, 1),
            "The treatment's hazard ratio in everyone, in each class, and in each fold's benefit class. Below 1 "
            "favours the treatment.",
        )
        yield StudyFigure(
            "score_quartiles",
            self.forest(ratios[in_quartile], label, 1),
            "The treatment's hazard ratio by quartile of the score. It should fall from the first to the fourth.",
        )
        yield StudyFigure(
            "hr_by_class_size",
            benefit.hr_against_size(self.tables["hr_by_class_size"], ratios["estimate"].iloc[0]),
            "The hazard ratio among the highest-scoring patients, as more are included. Small classes are noisy, and "
            "a cut picked from this curve would be optimistic.",
        )
        everyone = survival_curves({"Everyone": by_arm(self.cohort.samples, arms)}, unit)
        yield StudyFigure("kaplan_meier_arms", everyone, "Survival by arm, without any signature.")
        if len(sizes := self.details.get("ensemble_size", ())):
            yield StudyFigure(
                "ensemble_size",
                benefit.ensemble_sizes(sizes[sizes["repeat"] == sizes["repeat"].min()]),
                "How GESTURE chose its number of gene sets in each fold: the first size at which the smoothed curve "
                "stops falling. These ratios come from training, so they are no evidence.",
            )
        if len(genes := self.tables.get("over_represented_genes", ())):
            top = genes.head(_MOST_BARS).set_index("gene")["p"].clip(lower=1e-300)
            yield StudyFigure(
                "over_represented_genes",
                ranked_bars({"gesture": -np.log10(top)}, "−log10 p (uncorrected)"),
                "The genes that GESTURE's chosen sets hold more often than the collection as a whole does.",
            )

    def survival(self) -> Iterator[StudyFigure]:
        classes, unit = TASKS["survival"].classes, self.study.time_unit
        panels = {
            model: {name: rows[rows["class"] == name] for name in classes}
            for model, rows in self.panels.items()
        }
        yield StudyFigure(
            "kaplan_meier",
            survival_curves(panels, unit, [(BLUE, "-"), (VERMILION, "--")]),
            "Survival by predicted risk, cut at the median training score. Each patient was classed by a model that "
            "never saw them.",
        )
        yield StudyFigure(
            "auc_by_time",
            survival.auc_by_time(self.tables["auc_by_time"], unit),
            "How well the scores single out those who have had an event by each time.",
        )
        if "calibration" in self.tables:
            horizon = f"{self.evaluation['horizon']:g} {unit or '(time units)'}"
            yield StudyFigure(
                "calibration",
                survival.calibration(self.tables["calibration"], horizon),
                "Predicted against observed survival, in groups of like predictions. On the diagonal they agree.",
            )

    def response(self) -> Iterator[StudyFigure]:
        yield StudyFigure(
            "roc",
            response.roc_curves(self.predictions | self.panels),
            "ROC curves of the pooled out-of-fold percentiles. The tables' AUC is taken within folds, so it can differ "
            "a little from the area here.",
        )
        yield StudyFigure(
            "operating_points",
            response.rates_by_balance(self.tables["operating_points"]),
            "Out-of-fold rates when a false positive costs B false negatives. "
            "Each threshold was chosen inside its fold.",
        )
        if "markers" in self.tables:
            values = self.tables["markers"].set_index("sample")
            yield StudyFigure(
                "markers",
                response.marker_levels(values, self.cohort.samples["response"], "Prepared expression"),
                "The most often chosen markers. They were picked on these same patients, so they look better than "
                "they are.",
            )

    def shared(self) -> Iterator[StudyFigure]:
        primary, is_benefit = self.evaluation["primary"], self.study.task == "benefit"
        rows = self.metrics.query("metric == @primary")
        overall = rows["group"].isin(["all", "external"])
        name, reference = METRIC_NAMES[primary], 1 if is_benefit else 0.5
        yield StudyFigure(
            "models",
            self.forest(rows[overall], name, reference),
            "Each model with its 95% interval. The dashed line is no prediction at all.",
        )
        if len(levels := rows[~overall & (rows["model"] == self.best)]):
            yield StudyFigure(
                "covariate_levels",
                self.forest(levels, name, reference),
                "The best model within levels of the covariates.",
            )
        if "permutation_tests" in self.tables:
            tests = self.tables["permutation_tests"].query("metric == @primary")
            draws = self.tables["permutation_draws"].query("metric == @primary")
            yield StudyFigure(
                "permutations",
                null_distributions(draws, tests, "−log interaction HR" if is_benefit else name),
                "The real result against the whole analysis rerun on shuffled cohorts. "
                "These p-values are for each model alone.",
            )
        if len(importance := self.tables.get("importance", ())):
            measure = "share_of_folds" if self.study.task == "response" else "importance"
            labels = importance["feature"].astype(str) + (
                " " + importance["gene"].fillna("") if "gene" in importance else ""
            )
            by_model = importance.set_index(labels.str.strip()).groupby("model", sort=False)[measure]
            bars = {model: values.nlargest(_MOST_BARS) for model, values in by_model if model in self.panels}
            if bars:
                axis_label = "Mean importance" if measure == "importance" else "Share of folds that chose it"
                yield StudyFigure(
                    "important_genes",
                    ranked_bars(bars, axis_label),
                    "The features that each model leaned on most across folds. "
                    "They mean little unless the model predicts.",
                )


def study_figures(
    study: Study, cohort: Cohort, tables: Mapping[str, pd.DataFrame], evaluation: dict[str, Any]
) -> Iterator[StudyFigure]:
    """The task's main figure first, then the comparison of models, then the rest."""
    figures = _Figures(study, cohort, tables, evaluation)
    own = getattr(figures, study.task)()
    yield next(own)
    yield from figures.shared()
    yield from own
