"""A fitted signature: all that it takes to score a patient from raw expression values."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sigproof.data.study import TASKS
from sigproof.errors import InputError, some, suggest
from sigproof.prepare.pipeline import Preparation
from sigproof.stats.percentiles import percentiles

# Samples are from another batch when their typical feature is further from its training mean than this, in
# standard deviations: a margin for a different mix of patients, plus one for sampling.
_SHIFT_MARGIN, _SHIFT_PER_SAMPLE = 0.35, 1.5
_FEWEST_FEATURES_TO_JUDGE = 20


def raw_scores(task: str, estimator: Any, X: pd.DataFrame) -> NDArray[np.float64]:
    return np.asarray(
        estimator.predict(X) if task == "survival" else estimator.decision_function(X), np.float64
    )


def features_used(estimator: Any) -> list[str]:
    return list(getattr(estimator, "used_features_", estimator.feature_names_in_))


@dataclass
class Signature:
    task: str
    model: str
    preparation: Preparation
    estimator: Any
    training_scores: NDArray[np.float64]  # raw
    # The percentile above which the high class starts; None if the estimator has classes.
    threshold: float | None
    # Those that the model reads, with their levels or None for numbers.
    covariates: dict[str, list[str] | None]
    sample_column: str = "sample"
    batch_column: str = "batch"
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def features(self) -> list[str]:
        """The prepared features that the model reads."""
        return [name for name in features_used(self.estimator) if name not in self.covariates]

    def score_prepared(self, X: pd.DataFrame) -> pd.DataFrame:
        """`predict` for values that are already prepared, with any covariates beside them."""
        raw = raw_scores(self.task, self.estimator, X)
        score = percentiles(raw, self.training_scores)
        high = self.estimator.predict(X) if self.threshold is None else score > self.threshold
        classes = np.array(TASKS[self.task].classes, object)[np.asarray(high, int)]
        return pd.DataFrame({"score": score, "class": classes, "raw_score": raw}, X.index.rename("sample"))

    def predict(
        self, expression: pd.DataFrame, samples: pd.DataFrame | None = None, same_batch: bool = False
    ) -> pd.DataFrame:
        """`score` (a percentile of the training scores), `class` and `raw_score`, for samples × features.

        `samples`, indexed by sample, gives the batch and covariates where the signature needs them. Each patient is
        scored alone. Values on another scale are refused, and so is a shifted batch unless `same_batch` is set.
        """
        return self.score_prepared(self.checked(expression, samples, same_batch))

    def predict_survival(
        self,
        expression: pd.DataFrame,
        times: ArrayLike,
        samples: pd.DataFrame | None = None,
        same_batch: bool = False,
    ) -> pd.DataFrame:
        """Samples × times survival probabilities."""
        if not hasattr(self.estimator, "predict_survival"):
            raise InputError(f"The model {self.model} gives no survival curves.")
        times, longest = np.atleast_1d(np.asarray(times, np.float64)), self.provenance["longest_time"]
        if not ((times >= 0) & (times <= longest)).all():
            unit = self.provenance["time_unit"] or "in the study's unit"
            raise InputError(
                f"Times must lie between 0 and the longest follow-up in training, {longest:g} {unit}."
            )
        curves = self.estimator.predict_survival(self.checked(expression, samples, same_batch), times)
        return pd.DataFrame(np.asarray(curves), expression.index.rename("sample"), times)

    def calibrate(self, expression: pd.DataFrame, batch: str | None = None) -> "Signature":
        """A new signature for the batch or platform of these samples, learned without their outcomes."""
        preparation = self.preparation.calibrated(expression, batch)
        absent = preparation.absent_features_.intersection(self.features)
        if len(absent) and len(absent) == len(self.features):
            raise InputError(f"The new data have none of the signature's features, such as {some(absent)}.")
        record = {"samples": len(expression), "features": len(self.features), "absent_features": len(absent)}
        return replace(self, preparation=preparation, provenance=self.provenance | {"calibration": record})

    def prepared(self, expression: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
        """What the estimator sees."""
        samples, features = samples.loc[expression.index], self.features
        X = (
            self.preparation.transform(expression, samples.get(self.batch_column), features)
            if features
            else samples[[]]
        )
        return X.join(self._covariates(samples)) if self.covariates else X

    def checked(
        self, expression: pd.DataFrame, samples: pd.DataFrame | None, same_batch: bool = False
    ) -> pd.DataFrame:
        """`prepared`, for values that look like those of training."""
        samples = expression[[]] if samples is None else samples
        if len(unlisted := expression.index.difference(samples.index)):
            raise InputError(f"The samples table lacks {some(unlisted)}. Add a line for each.")
        if self.features:
            self.preparation.check_scale(expression, self.features)
        X, batch = self.prepared(expression, samples), samples.loc[expression.index].get(self.batch_column)
        if self.features and not same_batch:
            for _, part in expression.groupby(np.zeros(len(X)) if batch is None else batch, dropna=False):
                self._check_batch(part, None if batch is None else batch[part.index])
        return X

    def _check_batch(self, expression: pd.DataFrame, batch: pd.Series | None) -> None:
        preparation, trained = self.preparation, self.provenance.get("batches")
        named = set() if batch is None else set(batch.dropna().astype(str))
        if trained and preparation.calibration_ is None and (unseen := sorted(named - set(trained))):
            raise InputError(f"Training never saw the batch {some(unseen)}. Run `sigproof calibrate` on it.")
        known = preparation.features_out_.isin(expression.columns) & (preparation.output_sd_ > 0)
        if known.sum() < _FEWEST_FEATURES_TO_JUDGE:
            return
        means = preparation.transform(expression, batch, preparation.features_out_[known]).mean().to_numpy()
        shift = np.median(np.abs(means - preparation.output_mean_[known]) / preparation.output_sd_[known])
        if shift > _SHIFT_MARGIN + _SHIFT_PER_SAMPLE / np.sqrt(len(expression)):
            raise InputError(
                f"The samples {some(expression.index, 3)} look like a new batch: their typical feature is {shift:.1f} "
                "standard deviations from its training mean. Run `sigproof calibrate` on the batch first."
            )

    def _covariates(self, samples: pd.DataFrame) -> pd.DataFrame:
        if absent := [name for name in self.covariates if name not in samples]:
            raise InputError(f"The model {self.model} needs {some(absent)} in a samples table (`--samples`).")
        columns = {}
        for name, levels in self.covariates.items():
            given = samples[name].astype(object)
            if levels is None:
                column = pd.to_numeric(given, errors="coerce")
            else:
                text = given.map(lambda cell: f"{cell:g}" if isinstance(cell, float) else str(cell), "ignore")
                spelled = text.map(str.casefold, "ignore").map({level.casefold(): level for level in levels})
                column = spelled.astype(pd.CategoricalDtype(levels))
            if (wrong := column.isna() & given.notna()).any():
                sample = wrong.idxmax()
                cure = suggest(given[sample], levels) if levels else "Give a number."
                raise InputError(f"Sample {sample!r}: training never saw {given[sample]!r} as {name}. {cure}")
            columns[name] = column
        return pd.DataFrame(columns)
