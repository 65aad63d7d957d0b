"""A fitted signature: all that it takes to score a patient from raw expression values."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sigproof.arrays import Floats
from sigproof.data.gene_ids import FeatureMap
from sigproof.data.study import TASKS
from sigproof.errors import InputError, some
from sigproof.models.outlook import Outlook
from sigproof.prepare.block import are_numbers
from sigproof.prepare.pipeline import Preparation
from sigproof.signature.covariates import Limits, check_complete, check_limits, coded
from sigproof.signature.digests import Digests
from sigproof.signature.expected import as_columns, risks_of
from sigproof.signature.gaps import check_filled, with_gaps, without_false_zeros, zero_shares_of
from sigproof.signature.matching import under_names
from sigproof.signature.patient_values import patient_values_in, without_patients
from sigproof.signature.shares import score_shares
from sigproof.stats.percentiles import percentiles

# Samples are from another batch when their typical feature is further from its training mean than this, in
# standard deviations: a margin for a different mix of patients, plus one for sampling.
_SHIFT_MARGIN, _SHIFT_PER_SAMPLE = 0.35, 1.5
_STEADY_FEATURES = 20  # the median of fewer varies more, so the limit widens


def raw_scores(estimator: Any, X: pd.DataFrame) -> NDArray[np.float64]:
    """A model of survival alone has no classes, so its `predict` gives the score."""
    return np.asarray(getattr(estimator, "decision_function", estimator.predict)(X), np.float64)


def features_used(estimator: Any) -> list[str]:
    return list(getattr(estimator, "used_features_", estimator.feature_names_in_))


class Checked(NamedTuple):
    """New patients who may be scored."""

    values: pd.DataFrame  # prepared
    filled_in: pd.Series  # the share of the score that rests on values they lack
    training_patient: pd.Series  # NA where the signature cannot tell


@dataclass
class Signature:
    """A model that was fitted on a whole cohort, with its normalisation, its threshold and its checks.

    Get one from `run_study` or `load_signature`. Its methods take `expression` as samples × features, with the values
    as they were given in training. Features are matched by name. `provenance` says what it was trained on.

    Examples
    --------
    >>> signature = run_study(X, samples, task="survival", permutations=0).signatures["panel"]
    >>> signature.predict(X[:3], times=[12]).columns.tolist()
    ['score', 'class', 'raw_score', 'survival_at_12', 'training_patient', 'filled_in']
    >>> signature.predict_survival(X[:3], [12, 24]).shape
    (3, 2)
    >>> signature.calibrate(X[:50] + 2).predict(X[50:53] + 2).shape
    (3, 5)
    """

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
    # What freezing records to judge new patients by. Files of format 1 have none of it.
    shares: Floats | None = None  # of the score, for each of `features`
    ignores_level: bool = False  # the score compares a patient's genes, so depth and loading cancel
    zero_shares: Floats | None = None  # of the training patients, for each input feature
    covariate_limits: Limits | None = None
    digests: Digests | None = None
    outlook: Outlook | None = None
    # All the study's covariates, in the form of `covariates`. The outlook uses them where they are given.
    study_covariates: dict[str, list[str] | None] = field(default_factory=dict)
    feature_maps: list[FeatureMap] = field(default_factory=list)  # from the ids of the study's cohorts
    symbols: pd.Series | None = None  # by feature, where the features are not symbols themselves

    def __post_init__(self) -> None:
        self.study_covariates = self.study_covariates or self.covariates

    @property
    def features(self) -> list[str]:
        """The prepared features that the model reads."""
        return [name for name in features_used(self.estimator) if name not in self.covariates]

    @property
    def patient_values(self) -> str:
        """A sentence on what the file holds of single patients; empty if nothing."""
        return patient_values_in(self.estimator)

    def _matched(self, expression: pd.DataFrame) -> pd.DataFrame:
        features, kind = self.preparation.features_in_, self.preparation.scale_.kind
        return under_names(expression, features, self.feature_maps, self.symbols, kind)

    def trained_on(self, expression: pd.DataFrame) -> pd.Series:
        """For each row of samples × features, whether it is a training profile. NA where the signature cannot tell."""
        unknown = pd.Series(pd.NA, expression.index, "boolean")
        return self.digests.recognises(self._matched(expression)) if self.digests else unknown

    def raw_scores_of(self, values: Floats) -> Floats:
        """For an array of prepared features. Covariates are left empty, so that only the features count."""
        X = pd.DataFrame(values, columns=pd.Index(self.features), copy=False)
        if self.covariates:
            X = X.join(coded(pd.DataFrame(np.nan, X.index, list(self.covariates)), self.covariates))
        return raw_scores(self.estimator, X)

    @cached_property
    def _shares(self) -> Floats:
        """Without a record, they are measured on made-up patients with training's means and deviations."""
        if self.shares is not None:
            return self.shares
        where = self.preparation.features_out_.get_indexer(pd.Index(self.features))
        mean, sd = self.preparation.output_mean_[where], self.preparation.output_sd_[where]
        return score_shares(self.raw_scores_of, np.random.default_rng(0).normal(mean, sd, (256, len(sd))), sd)

    def score_prepared(self, X: pd.DataFrame) -> pd.DataFrame:
        """`predict` for values that are already prepared, with any covariates beside them."""
        raw = raw_scores(self.estimator, X)
        score = percentiles(raw, self.training_scores)
        high = self.estimator.predict(X) if self.threshold is None else score > self.threshold
        classes = np.array(TASKS[self.task].classes, object)[np.asarray(high, int)]
        return pd.DataFrame({"score": score, "class": classes, "raw_score": raw}, X.index.rename("sample"))

    def predict(
        self,
        expression: pd.DataFrame,
        samples: pd.DataFrame | None = None,
        same_batch: bool = False,
        times: ArrayLike = (),
    ) -> pd.DataFrame:
        """`score` (a percentile of the training scores), `class` and `raw_score`, for samples × features.

        The expected outcome follows: the chance of a response, or survival at `times`.
        `training_patient` flags a profile that it was trained on, and `filled_in` is the share of the score that
        rests on values which the patient lacks.

        `samples`, indexed by sample, gives the batch and covariates where the signature needs them. Each patient is
        scored alone. Values on another scale are refused, and so is a shifted batch unless `same_batch` is set.
        """
        X, filled_in, training_patient = self.checked(expression, samples, same_batch)
        table, quantity = self.score_prepared(X), self.outlook.quantity if self.outlook else "survival"
        moments = np.zeros(1) if quantity == "response" and not np.size(times) else self.checked_times(times)
        if len(moments):
            covariates = self._given_covariates(samples, X.index)
            risks = risks_of(
                self.estimator, self.outlook, X, table["raw_score"].to_numpy(), covariates, moments
            )
            if covariates is not None and "combined" in risks:
                risks["combined"][covariates.isna().any(axis=1)] = np.nan
            table = table.assign(**as_columns(risks, quantity, moments))
        return table.assign(training_patient=training_patient, filled_in=filled_in)

    def _given_covariates(self, samples: pd.DataFrame | None, ids: pd.Index) -> pd.DataFrame | None:
        if samples is None or not samples.columns.isin(list(self.study_covariates)).any():
            return None
        covariates = coded(
            samples.loc[ids].reindex(columns=list(self.study_covariates)), self.study_covariates
        )
        check_limits(covariates, self.covariate_limits or {})
        return covariates

    def checked_times(self, times: ArrayLike) -> Floats:
        """The times as an array, if this signature can predict survival at them."""
        times = np.atleast_1d(np.asarray(times, np.float64))
        longest = self.provenance.get("longest_time") or 0
        if len(times) and not (longest and (self.outlook or hasattr(self.estimator, "predict_survival"))):
            raise InputError(f"The model {self.model} gives no survival curves.")
        if len(times) and not ((times >= 0) & (times <= longest)).all():
            unit = self.provenance["time_unit"] or "in the study's unit"
            raise InputError(
                f"Times must lie between 0 and the longest follow-up in training, {longest:g} {unit}."
            )
        return times

    def predict_survival(
        self,
        expression: pd.DataFrame,
        times: ArrayLike,
        samples: pd.DataFrame | None = None,
        same_batch: bool = False,
    ) -> pd.DataFrame:
        """Samples × times: the chance of being spared the event. For benefit, `predict` gives it under each arm."""
        times, X = self.checked_times(times), self.checked(expression, samples, same_batch).values
        risks = risks_of(self.estimator, self.outlook, X, raw_scores(self.estimator, X), None, times)
        if "alone" not in risks:
            raise InputError(
                f"The model {self.model} gives a curve for each arm. Call `predict` with `times`."
            )
        return pd.DataFrame(1 - risks["alone"], expression.index.rename("sample"), times)

    def calibrate(self, expression: pd.DataFrame, batch: str | None = None) -> "Signature":
        """A new signature for the batch or platform of these samples, learned without their outcomes.

        `expression` is 10 or more samples × features. With a name in `batch`, other batches are refused from then on.
        """
        features, before = self.features, self.preparation
        known = before.features_in_.union(before.features_out_, sort=False)
        given = under_names(expression, known, self.feature_maps, self.symbols, None)
        given = without_false_zeros(
            given.loc[:, given.columns.isin(before.features_in_) | are_numbers(given)]
        )
        preparation = before.calibrated(given, batch, self.ignores_level)
        calibrated = replace(
            self,
            preparation=preparation,
            estimator=without_patients(self.estimator),
            training_scores=np.sort(self.training_scores),
            shares=self._shares if features else None,
            zero_shares=zero_shares_of(given, preparation.features_in_),
        )
        filled = 0.0
        if features:
            values = given.reindex(columns=preparation.features_in_)
            shares, lacking = calibrated._filled_in(values)
            check_filled(shares, lacking, on_average=True)
            filled = float(shares.mean())
            preparation.check_scale(values, (), self.ignores_level)
        absent = preparation.absent_features_.intersection(features)
        record = {"samples": len(given), "features": len(features), "absent_features": len(absent)}
        calibrated.provenance = self.provenance | {"calibration": record | {"filled_in": filled}}
        return calibrated

    def prepared(self, expression: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
        """What the estimator sees, unchecked."""
        samples, features = samples.loc[expression.index], self.features
        X = (
            self.preparation.transform(expression, samples.get(self.batch_column), features)
            if features
            else samples[[]]
        )
        return X.join(self.coded_covariates(samples)) if self.covariates else X

    def checked(
        self, expression: pd.DataFrame, samples: pd.DataFrame | None, same_batch: bool = False
    ) -> Checked:
        """`prepared`, for patients whose expression and covariates look like those of training."""
        if isinstance(expression, pd.Series):
            raise InputError("Give one patient as a table of one row, as in `X.loc[[name]]` or `X[:1]`.")
        samples = expression[[]] if samples is None else samples
        if len(unlisted := expression.index.difference(samples.index)):
            raise InputError(f"The samples table lacks {some(unlisted)}. Add a line for each.")
        samples = samples.loc[expression.index]
        checked = self.checked_expression(expression, samples.get(self.batch_column), same_batch)
        if not self.covariates:
            return checked
        check_complete(covariates := self.coded_covariates(samples))
        self.check_covariates(X := checked.values.join(covariates))
        return checked._replace(values=X)

    def checked_expression(
        self,
        expression: pd.DataFrame,
        batch: pd.Series | None = None,
        same_batch: bool = False,
        on_average: bool = False,
    ) -> Checked:
        """The prepared features alone. `on_average` limits the cohort's filled-in share, and not each patient's."""
        preparation, features = self.preparation, self.features
        expression = self._matched(expression) if features else expression
        trained_on = self.trained_on(expression)
        if not features:
            return Checked(expression[[]], pd.Series(0.0, expression.index), trained_on)
        values = with_gaps(expression, preparation, self.zero_shares)
        preparation.check_scale(values, (), self.ignores_level)
        filled, lacking = self._filled_in(values)
        check_filled(filled, lacking, on_average)
        X = preparation.transform(values, batch, features)
        if self.ignores_level and len(lacking):  # a training mean is at training's depth, not this patient's
            gaps = self._gaps(values)
            typical = pd.Series(preparation.output_mean_, preparation.features_out_)[features]
            X += gaps.mul((X - typical).mask(gaps).mean(axis=1), axis=0)
        if not same_batch:
            for _, part in values.groupby(np.zeros(len(X)) if batch is None else batch, dropna=False):
                self._check_batch(part, None if batch is None else batch[part.index])
        return Checked(X, filled, trained_on)

    def _gaps(self, values: pd.DataFrame) -> pd.DataFrame:
        gaps = values.isna().reindex(columns=self.features, fill_value=True)
        return gaps | gaps.columns.isin(self.preparation.absent_features_)

    def _filled_in(self, values: pd.DataFrame) -> tuple[pd.Series, pd.Index]:
        """Each patient's share of the score that rests on gaps, and the features with gaps, weightiest first."""
        gaps = self._gaps(values)
        shares = self._shares if gaps.any(axis=None) else np.zeros(gaps.shape[1])
        filled = gaps.astype(float) @ shares
        lacking = (gaps.mean() * shares)[gaps.any()].sort_values(ascending=False, kind="stable").index
        if not self.ignores_level and len(normalisers := self.preparation.normalisers):
            # Without a share f of them, a sample's level can be off by about f standard deviations.
            gaps = values[normalisers].isna()
            if (of_level := gaps.mean(axis=1) ** 2).max() > filled.max():
                lacking = normalisers[gaps.any()]
            filled = filled.clip(lower=of_level)
        return filled, lacking

    def _check_batch(self, expression: pd.DataFrame, batch: pd.Series | None) -> None:
        preparation, trained = self.preparation, self.provenance.get("batches")
        named = set() if batch is None else set(batch.dropna().astype(str))
        if trained and preparation.calibration_ is None and (unseen := sorted(named - set(trained))):
            raise InputError(f"Training never saw the batch {some(unseen)}. Run `sigproof calibrate` on it.")
        measured = expression.columns[expression.notna().any()]
        known = preparation.features_out_.isin(measured) & (preparation.output_sd_ > 0)
        if not known.any():
            return
        means = preparation.transform(expression, batch, preparation.features_out_[known]).mean().to_numpy()
        shifts = means - preparation.output_mean_[known]
        shifts -= np.median(shifts) if self.ignores_level else 0
        shift = np.median(np.abs(shifts) / preparation.output_sd_[known])
        widening = max(1, _STEADY_FEATURES / known.sum()) ** 0.25
        if shift > widening * (_SHIFT_MARGIN + _SHIFT_PER_SAMPLE / np.sqrt(len(expression))):
            raise InputError(
                f"The samples {some(expression.index, 3)} look like a new batch: their typical feature is {shift:.1f} "
                "standard deviations from its training mean. Run `sigproof calibrate` on the batch first."
            )

    def coded_covariates(self, samples: pd.DataFrame) -> pd.DataFrame:
        """Samples × the covariates that the model reads, with training's levels."""
        if absent := [name for name in self.covariates if name not in samples]:
            raise InputError(f"The model {self.model} needs {some(absent)} in a samples table (`--samples`).")
        return coded(samples, self.covariates)

    def check_covariates(self, X: pd.DataFrame) -> None:
        """Refuse numbers far outside training's range. Without a record of that, a far score gives them away."""
        numbers = [name for name, levels in self.covariates.items() if levels is None]
        if self.covariate_limits is not None:
            check_limits(X, self.covariate_limits)
        elif numbers and (width := np.ptp(self.training_scores)):
            off = np.abs(raw_scores(self.estimator, X) - np.median(self.training_scores))
            if len(far := X.index[off > 2 * width]):
                raise InputError(
                    f"The samples {some(far, 3)} score far outside the range of training. "
                    f"Check that {some(numbers)} is in training's unit."
                )
