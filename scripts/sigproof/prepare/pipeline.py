"""Normalisation that is learned from training samples, and then applied to each patient alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from sigproof.data.cells import counted
from sigproof.data.names import respelled
from sigproof.errors import InputError, some, suggest
from sigproof.prepare.block import Block, Positions, Rows, Step, are_numbers, block_of, numbers_of
from sigproof.prepare.combat import Combat
from sigproof.prepare.kinds import COUNTS, LOG, SMALL_PANEL, UNLOGGED, are_probes, check_one_scale, kind_of
from sigproof.prepare.names import StepSpec, check_steps
from sigproof.prepare.scales import TrainingScale
from sigproof.prepare.steps import (
    Fill,
    Filter,
    Log2,
    Quantile,
    Rank,
    ReferenceGenes,
    Scale,
    SizeFactors,
    Unlog,
)

MIN_CALIBRATION_SAMPLES = 10

_STEPS: dict[str, Any] = {
    "log2": Log2,
    "deseq2": SizeFactors,
    "quantile": Quantile,
    "rank": Rank,
    "combat": Combat,
    "filter": Filter,
    "scale": Scale,
}


def _with_fill(steps: list[Step]) -> list[Step]:
    """Corrections for depth and logs cope with gaps, and a mean is more typical after them."""
    coping = SizeFactors | ReferenceGenes | Log2
    first = next((i for i, step in enumerate(steps) if not isinstance(step, coping)), len(steps))
    return [*steps[:first], Fill(any(isinstance(step, Combat) for step in steps)), *steps[first:]]


def _places(names: Sequence[str], features: pd.Index) -> Positions:
    """Where the names lie among the features, however they are spelled; -1 for those that do not."""
    places = features.get_indexer(pd.Index(names))
    return places if (places >= 0).all() else features.get_indexer(pd.Index(respelled(names, features)))


class Preparation:
    """Steps from log2, deseq2, quantile, rank, combat, filter and scale, run in the order given.

    `X` is samples × features and `batch` is a Series by sample. A mask `rows` stands for `X[rows]`, and spares
    that copy; only the kind of values is judged from all of `X`, so that every fold of a cohort agrees on it.
    docs/methods/normalisation.md defines each step.

    steps: with None, the kind of values chooses them. `["log2"]` gives plain logs, and reads no other gene.
    reference_genes: housekeeping genes, which set each sample's level in place of deseq2 and are no output.
    scaled: if false, a final `scale` is left out, so that each feature keeps its level and variance.
    features: the only outputs, which may be reference genes too.
        Steps that compare a sample's genes still read all of them.
    """

    def __init__(
        self,
        steps: Sequence[StepSpec] | None = None,
        reference_genes: Sequence[str] = (),
        scaled: bool = True,
        features: Iterable[str] | None = None,
    ) -> None:
        check_steps(steps)
        self.steps = None if steps is None else list(steps)
        self.reference_genes = list(reference_genes)
        self.scaled = scaled
        self.features = None if features is None else list(features)

    def fit(self, X: pd.DataFrame, batch: pd.Series | None = None) -> Self:
        self.fit_transform(X, batch)
        return self

    def fit_transform(
        self, X: pd.DataFrame, batch: pd.Series | None = None, rows: Rows = None
    ) -> pd.DataFrame:
        block = self._start(X, batch, rows, kind_of(numbers_of(X), X.columns))
        self._run(self._steps_for(block), block)
        if self.reference_genes or self.features is not None:
            self._keep_outputs(block)
        all_kept = len(block.columns) == X.shape[1]
        self.features_out_ = X.columns if all_kept else X.columns[block.columns]
        self._output_columns = block.columns
        self.output_mean_, self.output_sd_ = block.mean_and_sd()
        return pd.DataFrame(block.values, block.samples, self.features_out_, copy=False)

    def _steps_for(self, block: Block) -> list[Step]:
        if self.steps is not None:
            steps = [_STEPS[name](**settings) for name, settings in check_steps(self.steps) if name != "mas5"]
        else:
            size_factors = [SizeFactors()] * (block.kind == COUNTS and len(block.features) >= SMALL_PANEL)
            if block.kind == COUNTS and not size_factors and not self.reference_genes:
                self.notes_.append(
                    f"The counts were not corrected for depth: a panel of {len(block.features)} genes cannot be "
                    "normalised by itself. Name its housekeeping genes in `reference_genes`."
                )
            logs, combat = [Log2()] * (block.kind in UNLOGGED), [Combat()] * (block.batch is not None)
            steps = [*size_factors, *logs, *combat, Filter(), Scale()]
        if not self.scaled and steps and isinstance(steps[-1], Scale):
            steps.pop()
        if not self.reference_genes:
            return steps
        reference = _places(self.reference_genes, block.features)
        if (reference < 0).any():
            name = self.reference_genes[reference.argmin()]
            raise InputError(
                f"reference_genes: there is no feature {name!r}. {suggest(name, block.features)}"
            )
        return [ReferenceGenes(reference), *(step for step in steps if not isinstance(step, SizeFactors))]

    def _keep_outputs(self, block: Block) -> None:
        if self.features is None:
            kept = np.setdiff1d(block.columns, _places(self.reference_genes, block.features))
        else:
            kept = np.intersect1d(block.columns, _places(self.features, block.features))
        if not len(kept):
            raise InputError(
                "No feature is left to train on. Name features that vary and are not reference genes."
            )
        block.keep(kept)

    @cached_property
    def _output_columns(self) -> Positions:
        """Where `features_out_` lie among `features_in_`; -1 for those that calibration found absent."""
        return self._columns_of(self.features_out_)

    def _columns_of(self, features: pd.Index) -> Positions:
        return np.where(features.isin(self.absent_features_), -1, self.features_in_.get_indexer(features))

    def _start(self, X: pd.DataFrame, batch: pd.Series | None, rows: Rows, kind: str) -> Block:
        block = block_of(X, batch, X.columns, np.arange(X.shape[1]), rows)
        empty = np.isnan(block.values[: 1 if block.complete else None]).all(axis=0)
        if empty.all():
            raise InputError("There are no expression values to learn from. Check the expression file.")
        block.keep(np.flatnonzero(~empty))
        self.features_in_ = X.columns
        self.absent_features_ = X.columns[:0]
        self.calibration_: dict[str, Any] | None = None
        block.kind = kind
        self.notes_ = counted("Features with no training values left out", X.columns[empty])
        return block

    def _run(self, steps: list[Step], block: Block) -> None:
        if self.steps is None or any(isinstance(step, Log2) for step in steps):
            check_one_scale(block.values, block.samples)
        levelling = (
            (SizeFactors, ReferenceGenes, Rank) if block.kind == COUNTS else (SizeFactors, ReferenceGenes)
        )
        self.scale_ = TrainingScale(block, any(isinstance(step, levelling) for step in steps))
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
        block = block_of(X, batch, self.features_in_, needed[0], rows)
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

    def check_scale(
        self, X: pd.DataFrame, features: Iterable[str] | None = None, any_level: bool = False
    ) -> None:
        """Refuse new samples that are plainly on another scale, or miss most of the output `features`.

        With `any_level`, another depth or loading is no other scale.
        """
        present = np.flatnonzero(self.features_in_.isin(X.columns) & ~np.isnan(self.scale_.mean))
        if not len(present):
            return  # transform names the absent features
        block = block_of(X, None, self.features_in_, present)
        used = self.features_in_[present].isin(self._wanted(features))
        problems, scale, probes = defaultdict(list), copy(self.scale_), are_probes(self.features_in_)
        scale.levelled |= any_level
        for sample, row in zip(X.index, block.values, strict=True):
            if 2 * np.isnan(row[used]).sum() > used.sum():
                problems["are mostly missing"].append(sample)
            elif problem := scale.problem(row, present, probes):
                problems[problem].append(sample)
        if problems:
            found = " ".join(f"The values of {some(samples)} {what}." for what, samples in problems.items())
            raise InputError(
                f"{found} The signature expects {self.scale_.kind}, from about {self.scale_.lowest:.3g} to "
                f"{self.scale_.highest:.3g}. Convert or remove these samples, or run `sigproof calibrate`."
            )

    def calibrated(
        self, X_new: pd.DataFrame, batch_name: str | None = None, shift_only: bool = False
    ) -> "Preparation":
        """A preparation for the batch or platform of `X_new`, learned without outcomes.

        It gives each feature of the new samples the mean and standard deviation that it had in training, so
        they must be a similar mix of patients. Features that they lack take the training mean. `shift_only` matches
        the means alone, for a model of ratios between genes, which stretching them unequally would spoil.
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
        known = X_new.columns.isin(self.features_in_.union(self.features_out_, sort=False))
        X_new = X_new.loc[:, known | are_numbers(X_new)]
        kind, ranks = kind_of(numbers_of(X_new), X_new.columns), self._step(Rank)
        level = None if shift_only else self._levelling_of(X_new.columns, kind)
        if level is not SizeFactors:  # which are the better for more genes
            X_new = X_new.loc[:, X_new.columns.isin(self.features_in_.union(self.features_out_, sort=False))]
        new, standardise = Preparation(self.steps), Scale()
        block = new._start(X_new, None, None, kind)
        check_one_scale(block.values, block.samples)
        steps: list[Step] = [SizeFactors()] * (level is SizeFactors)
        if level is ReferenceGenes:
            steps.append(ReferenceGenes(np.flatnonzero(X_new.columns.isin(self.normalisers))))
        if self._stays_linear():
            steps += [Unlog()] * (kind == LOG)
        else:
            steps += [Log2()] * (kind in UNLOGGED)
        new._run([*steps, *([type(ranks)()] if ranks else []), standardise], block)
        if shift_only:
            sd = pd.Series(self.output_sd_, self.features_out_).reindex(X_new.columns).to_numpy()
            varies = (standardise.factor > 0) & (sd > 0)
            standardise.factor = np.divide(1, sd, out=np.zeros_like(sd), where=varies)
        new.features_out_, new.output_mean_, new.output_sd_ = (
            self.features_out_,
            self.output_mean_,
            self.output_sd_,
        )
        absent = ~self.features_out_.isin(new.features_in_[standardise.factor > 0])
        new.absent_features_ = self.features_out_[absent]
        label = None if batch_name is None else str(batch_name)
        new.calibration_ = {"batch": label, "samples": len(X_new), "linear": self._stays_linear()}
        new.calibration_["shift_only"] = shift_only
        new.notes_ += counted("Absent or constant features set to their training mean", new.absent_features_)
        return new

    @property
    def normalisers(self) -> pd.Index:
        """The features that the steps read in order to prepare any other."""
        return self.features_in_[self._needed(np.empty(0, np.intp))[0]]

    @property
    def gives_plain_logs(self) -> bool:
        """Whether doubling a sample's values, but for any correction of depth, adds 1 to every output."""
        return not (self._stays_linear() or self._step(Scale) or self._step(Rank))

    @property
    def changes_nothing(self) -> bool:
        """But for filling gaps and leaving features out."""
        return all(isinstance(step, Fill | Filter) for step in self.fitted_steps_)

    @property
    def takes_logs(self) -> bool:
        return any(isinstance(step, Log2) and step.active for step in self.fitted_steps_)

    @property
    def corrects_batches(self) -> bool:
        return self._step(Combat) is not None

    def _step(self, kind: type[Step]) -> Step | None:
        return next((step for step in self.fitted_steps_ if isinstance(step, kind)), None)

    def _levelling_of(self, features: pd.Index, kind: str) -> type[Step] | None:
        """The step that undoes depth or loading in another batch. A few signal genes must not serve for it."""
        normalisers = self.normalisers
        shared = int(normalisers.isin(features).sum())
        as_in_training = 2 * shared > len(normalisers)
        level: type[Step] | None
        if self._step(Rank):
            level, possible = None, as_in_training or shared >= SMALL_PANEL
        elif self._step(ReferenceGenes) and as_in_training:
            level, possible = ReferenceGenes, True
        elif kind == COUNTS and (len(normalisers) or self.scale_.kind != COUNTS):
            level, possible = SizeFactors, as_in_training or len(features) >= SMALL_PANEL
        else:
            level, possible = None, not self._step(ReferenceGenes) or len(features) >= SMALL_PANEL
        if not possible:
            lacking = normalisers.difference(features, sort=False)
            cure = (
                f"Add {some(lacking)}." if len(lacking) else "Normalise them to housekeeping genes, as logs."
            )
            raise InputError(
                f"The new data ({kind}) have too few genes to be corrected for depth or loading. {cure}"
            )
        return level

    def _stays_linear(self) -> bool:
        if self.calibration_ is not None:
            return bool(self.calibration_["linear"])
        return self.scale_.kind in UNLOGGED and not self._step(Log2)

    def describe(self) -> str:
        """A sentence for the report."""
        phrases = [phrase for step in self.fitted_steps_ if (phrase := step.describe())]
        if self.calibration_ is not None:
            matched = "mean" if self.calibration_.get("shift_only") else "mean and standard deviation"
            phrases[-1] = (
                f"matching of each feature's {matched} to the training cohort, "
                f"calibrated on {self.calibration_['samples']:,} samples"
            )
        if not phrases:
            return f"The expression data ({self.scale_.kind}) were used as given."
        return f"The expression data ({self.scale_.kind}) were prepared by {'; then '.join(phrases)}."
