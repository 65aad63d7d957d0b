"""Known signatures and random genes."""

from collections.abc import Iterator

import pandas as pd

from sigproof.figures.estimates import null_distributions
from sigproof.models.plan import known_permutations
from sigproof.report.rivals import Rivals
from sigproof.stats.random_genes import DRAWS
from sigproof.study.evaluation import Evaluation, evidence
from sigproof.tasks.many import difference_of
from sigproof.tasks.shown.shown import Cell, Shown
from sigproof.tasks.shown.view import Exhibit, View
from sigproof.tasks.shown.words import capitalised, count, decimal, listed, p_value

_MOST_SHOWN = 12
_DIRECTIONS = {
    "declared": "as declared",
    "up": "learned: high scores high",
    "down": "learned: low scores high",
}


class KnownReport:
    def __init__(self, view: View, shown: Shown, evaluation: Evaluation) -> None:
        self.view, self.shown, self.primary = view, shown, shown.task.primary
        self.rivals, self.trained = Rivals(shown.task, evaluation), list(evaluation.provenance)
        self.table, self.random, self.factor = (
            view.tables.get(name, pd.DataFrame(columns=["model"])).set_index("model")
            for name in ("known_signatures", "random_genes", "leading_factor")
        )
        rows = filter(None, (view.inside.row(name, self.primary) for name in self.rivals.names))
        ranked = [row.model for row in sorted(rows, key=evidence, reverse=True)]
        self.names = list(dict.fromkeys([*evaluation.strongest_known, *ranked]))[:_MOST_SHOWN]
        self.which = (
            f" These are the {len(self.names)} strongest of {len(ranked):,}, so they look better than they are. "
            "tables/known_signatures.tsv has all."
        ) * (len(ranked) > len(self.names))

    def _random_p(self, model: str) -> str:
        """The answer's, which allows for the number of known signatures."""
        if model not in self.random.index:
            return ""
        p = self.table["random_p_adjusted"][model] if model in self.table.index else self.random["p"][model]
        return f"one-sided {p_value(p)}"

    def _results(self) -> Exhibit:
        view, difference, rows = self.view, difference_of(self.shown.task), list[list[Cell]]()
        measures = [
            self.primary,
            *[difference] * view.study.trains,
            *[self.shown.task.added] * bool(view.study.covariates),
        ]
        for setting in view.summaries:
            rows.append([setting.title])
            rows += [[name, *(setting.row(name, measure) for measure in measures)] for name in self.names]
        note = "Permutation p-values allow for the number of signatures. Intervals and Wald tests do not."
        if view.study.trains:
            note += " A signature with a declared direction learned nothing here, so its own interval is not widened."
            rival = view.names[self.table["compared_with"].iloc[0]]
            note += f" The trained model is {rival}. That comparison is made within its folds and on percentiles, so it"
            note += " need not equal the gap between the two estimates."
        header = ["Signature", *(measure.label for measure in measures)]
        return self.shown.table(
            "known_table", "known", "The known signatures", note + self.which, header, rows
        )

    def _genes(self) -> Exhibit:
        rows = [
            [
                name,
                f"{row['genes_found']:,} of {row['genes_listed']:,}",
                _DIRECTIONS[row["direction"]],
                f"{decimal(self.random['random_median'][name])}\n{p}"
                if (p := self._random_p(name))
                else "not compared",
                "" if pd.isna(row["leading_factor"]) else decimal(row["leading_factor"]),
            ]
            for name, row in self.table.loc[self.names].iterrows()
        ]
        header = [
            "Signature",
            "Genes found",
            "Direction",
            "Median of random genes",
            "Correlation with the leading factor",
        ]
        note = "Genes are counted in the cohort with the fewest. P-values allow for the number of signatures."
        grid = self.shown.grid(header, rows)[0]
        return Exhibit(
            "known_genes", "known", "The known signatures' genes", note + self.which, grid, external=False
        )

    def _forest(self) -> Exhibit:
        view, models = self.view, [*filter(self.trained.__contains__, self.view.models), *self.names]
        lines = [
            (each.title, view.label(model), each.row(model, self.primary))
            for each in view.summaries
            for model in models
        ]
        note, plot = (
            f"The dotted line is no prediction at all.{self.which}",
            self.shown.forest(lines, self.primary.label),
        )
        return Exhibit("known_signatures", "known", f"The {self.primary.name} of each signature", note, plot)

    def _draws(self) -> Exhibit:
        draws = self.view.tables["random_gene_draws"]
        real = pd.DataFrame(
            [
                (model, self.random["estimate"][model], f"{self.view.label(model)}\n{self._random_p(model)}")
                for model in draws["model"].unique()
            ],
            columns=["model", "statistic", "title"],
        )
        note = (
            f"The line is the signature, and the bars are {DRAWS:,} random ones of like size and expression."
        )
        plot = null_distributions(draws, real, self.primary.label, "Random signatures")
        return Exhibit("random_genes", "known", "Against random genes", note, plot, external=False)

    def exhibits(self) -> Iterator[Exhibit]:
        yield from (self._results(), self._genes(), self._forest()) if self.names else ()
        yield from [self._draws()] if "random_gene_draws" in self.view.tables else ()

    def results(self) -> Iterator[str]:
        view = self.view
        if self.names:
            best, tested = self.names[0], len(self.rivals.names)
            values = listed(
                f"{self.shown.phrase(each.row(best, self.primary))} {each.where}" for each in view.summaries
            )
            subject = (
                f"Of the {tested:,} known signatures, the strongest was {best}. Its"
                if tested > 1
                else f"For {best}, the"
            )
            last = view.summaries[-1]
            matched = self.rivals.matched_by(best) or f"the trained model beat {best}"
            compared = "ratio of the two" if self.primary.scale == "log" else "difference"
            paired = last.row(best, difference_of(self.shown.task))
            yield (
                f"{subject} {self.primary.name} was "
                f"{values}{view.see('known_table', 'known_genes', 'known_signatures')}."
                + f" Patient for patient {last.where}, {matched}: the {compared} was {self.shown.phrase(paired)}."
                * bool(paired and not paired.reason)
            )
        models = list(dict.fromkeys([*view.models, *self.names[:1]]))
        for model in models:
            if p := self._random_p(model):
                row = self.random.loc[model]
                p += ", allowing for the number tested" * (model in self.names and len(self.names) > 1)
                yield (
                    f"{capitalised(view.names[model])} "
                    f"{self.rivals.no_better_than_random(model) or 'does better than random genes'}"
                    f" {view.inside.where}: their median {self.primary.name} was {decimal(row['random_median'])}, "
                    f"against its {decimal(row['estimate'])} ({p}){view.see('random_genes')}."
                )
        known = self.factor["correlation"].dropna() if len(self.factor) else {}
        if found := [
            f"{decimal(known[model])} for {view.names[model]}" for model in models if model in known
        ]:
            yield f"The absolute rank correlation with the leading expression factor was {listed(found)}."

    def methods(self) -> Iterator[str]:
        study = self.view.study
        if self.names:
            yield (
                f"We tested {count(len(self.rivals.names), 'known signature')}, scored as given and never refitted. "
                "Such a score is a percentile within its cohort, and its classes are the two halves."
            )
            if (self.table["direction"] != "declared").any():
                yield (
                    "A list without a direction took it, in each fold, from the other patients. Its intervals are "
                    "widened as in cross-validation."
                )
            if permutations := known_permutations(study):
                yield (
                    f"They were tested by {permutations:,} shuffles of the scores, one-sided, allowing "
                    "for their number "
                    "by the largest statistic (Westfall and Young 1993)."
                )
            cohorts = (self.view.cohort, *self.view.cohort.external.values())
            if any("was calibrated to this cohort" in note for cohort in cohorts for note in cohort.notes):
                yield "A frozen signature was calibrated, blind to outcomes, to the cohorts that the supplement names."
        if len(self.random):
            yield (
                f"Signatures were compared with {DRAWS:,} random ones of the same size and like expression, which got "
                "the same treatment (Venet 2011)."
            )
        if len(self.factor):
            yield "The leading expression factor is the first principal component of the most variable genes."
