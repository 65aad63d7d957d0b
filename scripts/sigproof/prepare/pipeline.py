"""Normalisation that is learned from training samples, and then applied to each patient alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.cells import counted
from sigproof.errors import InputError, some
from sigproof.prepare.block import Block, Positions, Step, gathered
from sigproof.prepare.combat import Combat
from sigproof.prepare.names import StepSpec, check_steps
from sigproof.prepare.scales import COUNTS, LOG, UNLOGGED, TrainingScale, check_one_scale
from sigproof.prepare.steps import Fill, Filter, Log2, Quantile, Rank, Scale, SizeFactors, Unlog

MIN_CALIBRATION_SAMPLES = 10

Rows = NDArray[np.bool_] | None

_STEPS: dict[str, Any] = {
    "log2": Log2,
    "deseq2": SizeFactors,
    "quantile": Quantile,
    "rank": Rank,
    "combat": Combat,
    "filter": Filter,
    "scale": Scale,
}


def _onto_log_scale(scale: str) -> list[Step]:
    return [SizeFactors(), Log2()] if scale == COUNTS else [Log2()] if scale in UNLOGGED else []


def _with_fill(steps: list[Step]) -> list[Step]:
    """Size factors and logs cope with gaps, and a mean is more typical after them."""
    first = next((i for i, step in enumerate(steps) if not isinstance(step, SizeFactors | Log2)), len(steps))
    return [*steps[:first], Fill(any(isinstance(step, Combat) for step in steps)), *steps[first:]]


def _block(
    X: pd.DataFrame, batch: pd.Series | None, features: pd.Index, columns: Positions, rows: Rows = None
) -> Block:
    """A copy of `features[columns]` from X, matched by name, with the batches matched by sample."""
    if X.columns.has_duplicates:
        raise InputError(f"The features {some(X.columns[X.columns.duplicated()])} are repeated. Merge them.")
    where = columns if X.columns.is_(features) else X.columns.get_indexer(features[columns])
    if (where < 0).any():
        absent = features[columns[where < 0]]
        raise InputError(
            f"The expression data lack {len(absent):,} of the {len(columns):,} features needed: "
            f"{some(absent)}. Check that the ids are of the same kind. "
            "For another platform, run `sigproof calibrate` first."
        )
    if X.iloc[:0].to_numpy().dtype == object:  # other columns may hold text
        try:
            source, where = X.iloc[:, where].to_numpy(np.float64), np.arange(len(where))
        except (TypeError, ValueError) as error:
            raise InputError(f"Expression values must be numbers ({error}).") from None
    else:
        source = X.to_numpy()
    samples = X.index if rows is None else X.index[rows]
    values = gathered(source, np.arange(len(X)) if rows is None else np.flatnonzero(rows), where)
    complete = bool(np.isfinite(values).all())
    if not complete and (infinite := np.isinf(values).any(axis=1)).any():
        raise InputError(
            f"The samples {some(samples[infinite])} have infinite values. Replace those with NA."
        )
    labels = None
    if batch is not None:
        aligned = batch if batch.index.equals(X.index) else batch.reindex(X.index)
        given = aligned.to_numpy(object)[slice(None) if rows is None else rows]
        labels = np.where(pd.isna(given), np.array(None), np.array(list(map(str, given)), object))
    return Block(values, samples, features, columns, labels, complete)


class Preparation:
    """Steps from log2, deseq2, quantile, rank, combat, filter and scale, run in the order given.

    `X` is samples × features and `batch` is a Series by sample. With `steps=None` the training values choose
    the steps. docs/methods/normalisation.md defines each one. A mask `rows` stands for `X[rows]`, and spares
    that copy.
    """

    def __init__(self, steps: Sequence[StepSpec] | None = None, reference_genes: Sequence[str] = ()) -> None:
        check_steps(steps)
        self.steps = None if steps is None else list(steps)

    def fit(self, X: pd.DataFrame, batch: pd.Series | None = None) -> Self:
        self.fit_transform(X, batch)
        return self

    def fit_transform(
        self, X: pd.DataFrame, batch: pd.Series | None = None, rows: Rows = None
    ) -> pd.DataFrame:
        block = self._start(X, batch, rows)
        if self.steps is None:
            combat = [] if batch is None else [Combat()]
            steps = [*_onto_log_scale(self.scale_.kind), *combat, Filter(), Scale()]
        else:
            steps = [_STEPS[name](**settings) for name, settings in check_steps(self.steps) if name != "mas5"]
        self._run(steps, block)
        all_kept = len(block.columns) == X.shape[1]
        self.features_out_ = X.columns if all_kept else X.columns[block.columns]
        self._output_columns = block.columns
        self.output_mean_, self.output_sd_ = block.mean_and_sd()
        return pd.DataFrame(block.values, block.samples, self.features_out_, copy=False)

    @cached_property
    def _output_columns(self) -> Positions:
        """Where `features_out_` lie among `features_in_`; -1 for those that calibration found absent."""
        return self._columns_of(self.features_out_)

    def _columns_of(self, features: pd.Index) -> Positions:
        return np.where(features.isin(self.absent_features_), -1, self.features_in_.get_indexer(features))

    def _start(self, X: pd.DataFrame, batch: pd.Series | None, rows: Rows = None) -> Block:
        block = _block(X, batch, X.columns, np.arange(X.shape[1]), rows)
        empty = np.isnan(block.values[: 1 if block.complete else None]).all(axis=0)
        if empty.all():
            raise InputError("There are no expression values to learn from. Check the expression file.")
        block.keep(np.flatnonzero(~empty))
        self.features_in_ = X.columns
        self.absent_features_ = X.columns[:0]
        self.calibration_: dict[str, Any] | None = None
        self.scale_ = TrainingScale(block)
        self.notes_ = counted("Features with no training values left out", X.columns[empty])
        return block

    def _run(self, steps: list[Step], block: Block) -> None:
        if self.steps is None or any(isinstance(step, Log2) for step in steps):
            check_one_scale(block)
        self.fitted_steps_ = _with_fill(steps)
        for step in self.fitted_steps_:
            self.notes_ += step.fit(block)
            step.apply(block)

    def transform(
        self,
        X: pd.DataFrame,
        batch: pd.Series | None = None,
        features: Iterable[str] | None = None,
        rows: Rows = None,
    ) -> pd.DataFrame:
        """The output `features` (all by default). X may lack whatever is not needed to compute them."""
        wanted = self._wanted(features)
        outputs = self._output_columns if features is None else self._columns_of(wanted)
        measured = outputs >= 0
        outputs = outputs[measured]
        needed = self._needed(outputs)
        block = _block(X, batch, self.features_in_, needed[0], rows)
        for step, columns in zip(self.fitted_steps_, needed[1:], strict=True):
            step.apply(block)
            block.keep(columns)
        values = block.values
        if not np.array_equal(outputs, block.columns):
            values = values.take(block.places(outputs), axis=1)
        if self.calibration_ is not None:
            self._check_calibrated_batch(block)
            scores = np.zeros((len(values), len(wanted)))
            scores[:, measured] = values
            where = self.features_out_.get_indexer(wanted)
            values = scores * self.output_sd_[where] + self.output_mean_[where]
        return pd.DataFrame(values, block.samples, wanted, copy=False)

    def _wanted(self, features: Iterable[str] | None) -> pd.Index:
        if features is None:
            return self.features_out_
        wanted = pd.Index(list(features), name=self.features_out_.name)
        if len(unknown := wanted[self.features_out_.get_indexer(wanted) < 0]):
            raise InputError(f"The preparation does not give the features {some(unknown)}.")
        return wanted

    def _needed(self, outputs: Positions) -> list[Positions]:
        """The columns that must be present before each step, and after the last."""
        used = np.zeros(len(self.features_in_), bool)
        used[outputs] = True
        needed = [np.flatnonzero(used)]
        for step in reversed(self.fitted_steps_):
            used[step.needs()] = True
            needed.insert(0, np.flatnonzero(used) if len(step.needs()) else needed[0])
        return needed

    def _check_calibrated_batch(self, block: Block) -> None:
        own = (self.calibration_ or {}).get("batch")
        if own is not None and block.batch is not None and (others := set(block.batch) - {None, own}):
            raise InputError(
                f"This signature is calibrated for the batch {own!r}, not {some(sorted(others))}. "
                "Run `sigproof calibrate` on the original signature for each new batch."
            )

    def check_scale(self, X: pd.DataFrame, features: Iterable[str] | None = None) -> None:
        """Refuse new samples that are plainly on another scale, or miss most of the output `features`."""
        present = np.flatnonzero(self.features_in_.isin(X.columns) & ~np.isnan(self.scale_.mean))
        if not len(present):
            return  # transform names the absent features
        block = _block(X, None, self.features_in_, present)
        used = self.features_in_[present].isin(self._wanted(features))
        problems = defaultdict(list)
        for sample, row in zip(X.index, block.values, strict=True):
            if 2 * np.isnan(row[used]).sum() > used.sum():
                problems["are mostly missing"].append(sample)
            elif problem := self.scale_.problem(row, present):
                problems[problem].append(sample)
        if problems:
            found = " ".join(f"The values of {some(samples)} {what}." for what, samples in problems.items())
            raise InputError(
                f"{found} The signature expects {self.scale_.kind}, from about {self.scale_.lowest:.3g} to "
                f"{self.scale_.highest:.3g}. Convert or remove these samples, or run `sigproof calibrate`."
            )

    def calibrated(self, X_new: pd.DataFrame, batch_name: str | None = None) -> "Preparation":
        """A preparation for the batch or platform of `X_new`, learned without outcomes.

        It gives each feature of the new samples the mean and standard deviation that it had in training, so
        they must be a similar mix of patients. Features that they lack take the training mean.
        """
        if len(X_new) < MIN_CALIBRATION_SAMPLES:
            raise InputError(
                f"Calibration needs at least {MIN_CALIBRATION_SAMPLES} samples of the new batch, "
                f"and there are {len(X_new)}. Add more; they need no outcomes."
            )
        if not self.features_out_.isin(X_new.columns).any():
            raise InputError(
                f"The new data ({some(X_new.columns, 3)}) share no feature with the signature "
                f"({some(self.features_out_, 3)}). Convert them to the same kind of id."
            )
        known = self.features_in_.union(self.features_out_, sort=False)
        new = Preparation(self.steps)
        block = new._start(X_new.loc[:, X_new.columns.isin(known)], None)
        check_one_scale(block)
        scale = new.scale_.kind
        ranks: list[Step] = [type(step)() for step in self.fitted_steps_ if isinstance(step, Rank)]
        steps = _onto_log_scale(scale)
        if self._stays_linear():
            steps = steps[:-1] if scale in UNLOGGED else [Unlog()] if scale == LOG else []
        standardise = Scale()
        new._run([*steps, *ranks, standardise], block)
        new.features_out_, new.output_mean_, new.output_sd_ = (
            self.features_out_,
            self.output_mean_,
            self.output_sd_,
        )
        absent = ~self.features_out_.isin(new.features_in_[standardise.factor > 0])
        new.absent_features_ = self.features_out_[absent]
        label = None if batch_name is None else str(batch_name)
        new.calibration_ = {"batch": label, "samples": len(X_new), "linear": self._stays_linear()}
        new.notes_ += counted("Absent or constant features set to their training mean", new.absent_features_)
        return new

    def _stays_linear(self) -> bool:
        if self.calibration_ is not None:
            return bool(self.calibration_["linear"])
        return self.scale_.kind in UNLOGGED and not any(isinstance(step, Log2) for step in self.fitted_steps_)

    def describe(self) -> str:
        """A sentence for the report."""
        phrases = [phrase for step in self.fitted_steps_ if (phrase := step.describe())]
        if self.calibration_ is not None:
            phrases[-1] = (
                "matching of each feature's mean and standard deviation to the training cohort, "
                f"calibrated on {self.calibration_['samples']:,} samples"
            )
        if not phrases:
            return f"The expression data ({self.scale_.kind}) were used as given."
        return f"The expression data ({self.scale_.kind}) were prepared by {'; then '.join(phrases)}."
