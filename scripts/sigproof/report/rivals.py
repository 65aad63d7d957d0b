"""What the answer says of known signatures, of random genes and of the cohort's leading factor."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from sigproof.stats.random_genes import DRAWS
from sigproof.study.evaluation import Evaluation
from sigproof.tasks.many import difference_of, z_of
from sigproof.tasks.metrics import LEVEL, Metric
from sigproof.tasks.task import Task

_PLAINLY_LARGE_P = 0.2
_CLOSE_CORRELATION, _GOOD_COVERAGE = 0.7, 0.8


class Rivals:
    def __init__(self, task: Task, evaluation: Evaluation) -> None:
        def by_model(table: str) -> dict[str, Any]:
            return {row.model: row for row in evaluation.tables.get(table, pd.DataFrame()).itertuples()}

        self.task, self.external = task, bool(evaluation.external)
        self._known, self._random, self._factor = map(
            by_model, ("known_signatures", "random_genes", "leading_factor")
        )
        self.names = [name for name, row in self._known.items() if pd.notna(row.metric)]
        paired = evaluation.metrics.overall(self.external).where(measure=difference_of(task))
        self._paired = {row.model: row for row in paired if not row.reason}

    def called(self, model: str) -> str:
        return f"The {'known signature' if model in self._known else 'model'} {model}"

    def _random_p(self, model: str) -> float:
        return self._known[model].random_p_adjusted if model in self._known else self._random[model].p

    def no_better_than_random(self, model: str) -> str:
        """Empty if it is better, or was not compared."""
        if model not in self._random or (p := self._random_p(model)) <= LEVEL:
            return ""
        return f"{'does no' if p > _PLAINLY_LARGE_P else 'is not clearly'} better than random genes"

    def on_random_genes(self, model: str) -> Iterator[str]:
        if row := self._random.get(model):
            finding = self.no_better_than_random(model) or "does better than random genes"
            allowing = ", allowing for the number tested" * (model in self._known and len(self.names) > 1)
            yield (
                f"{self.called(model) if model in self._known else f'The {model}'} {finding}: {DRAWS:,} random "
                f"signatures of like size and expression have a median {self.task.primary.name} of "
                f"{row.random_median:.2f}, against its {row.estimate:.2f} (p = {self._random_p(model):.2g}{allowing})."
            )

    def on_leading_factor(self, model: str) -> Iterator[str]:
        if (row := self._factor.get(model)) and row.correlation >= _CLOSE_CORRELATION:
            yield (
                f"The score of {model} largely follows the cohort's leading expression factor (rank correlation "
                f"{row.correlation:.2f}), as many unrelated gene lists would."
            )

    def matched_by(self, name: str) -> str:
        """A clause on how this known signature compares with the trained model. Empty if it is worse."""
        if name not in self._paired or (row := self._known[name]).comparison == "worse":
            return ""
        if row.comparison == "better":
            return f"the known signature {name} does better than {row.compared_with}"
        if z_of(self._paired[name]) < 0:  # an unclear loss is no proof of a draw
            return f"{row.compared_with} was not shown to beat the known signature {name}"
        return f"the known signature {name} does as well as {row.compared_with}"

    def on_known(self, name: str, primary: Metric, where: str) -> Iterator[str]:
        """`primary` is from the patients who have the last word, and `where` names them."""
        row = self._known[name]
        if row.direction != "declared":
            side = "high" if row.direction == "up" else "low"
            yield (
                f"The list {name} declares no direction, so each fold took it from the other patients. "
                f"Over all of them, {side} expression gives a high score."
            )
        elif primary.clearly_worse:
            yield f"{self.called(name)} runs against its declared direction{where}. Check the signs of its weights."
        if paired := self._paired.get(name):
            finding = self.matched_by(name) or f"{row.compared_with} beats the known signature {name}"
            compared = "ratio of the two" if paired.measure.scale == "log" else "difference"
            yield f"In the same patients{where}, {finding}: the {compared} is {paired}."
        yield from self.on_random_genes(name)
        yield from self.on_leading_factor(name)

    def doubts(self, model: str) -> list[str]:
        if (row := self._known.get(model)) and row.coverage < _GOOD_COVERAGE:
            return [
                f"Only {row.genes_found:,} of the {row.genes_listed:,} genes of {model} were found, "
                "so it was not tested as published."
            ]
        return []
