"""The steps other than ComBat. Their public attributes are part of the signature format."""

import numpy as np

from sigproof.arrays import Floats
from sigproof.data.cells import counted
from sigproof.errors import InputError, some
from sigproof.prepare.block import Block, Positions, Step, count_above, parts, present_means
from sigproof.prepare.kinds import CENTRED, LOG, UNLOGGED
from sigproof.prepare.ranks import replace_by_rank, with_halves

_FEWEST_REFERENCE_GENES = 50
_RARE_SHARE = 0.02


class Log2(Step):
    """log2(x + offset), unless the training values are logs already. Values below `floor` count as that."""

    def __init__(self, offset: float = 1, floor: float = 0) -> None:
        self.offset, self.floor = offset, float(floor)

    def fit(self, block: Block) -> list[str]:
        self.active = block.kind in UNLOGGED
        if not self.active:
            return ["log2 was skipped, as the values are on a log scale already."]
        block.kind = LOG
        # Without an offset, zero has no log: it takes the smallest value that has one.
        if not (self.offset or self.floor):
            self.floor = float(block.values.min(where=block.values > 0, initial=np.inf))
        return []

    def apply(self, block: Block) -> None:
        if self.active:
            for _, values in block.changing():
                if not values.min(initial=np.inf) >= self.floor:
                    np.maximum(values, self.floor, out=values)
                values += self.offset
                np.log2(values, out=values)

    def describe(self) -> str:
        return (f"log2(x + {self.offset:g})" if self.offset else "log2") if self.active else ""


class Unlog(Step):
    """For calibrating logs to a signature that was trained on linear values."""

    def apply(self, block: Block) -> None:
        for _, values in block.changing():
            np.exp2(values, out=values)

    def describe(self) -> str:
        return "2^x"


def _log_median(ratios: Floats) -> Floats:
    """Along the last axis: the median on the log scale, without taking logs. Reorders the ratios."""
    middle, odd = divmod(ratios.shape[-1], 2)
    ratios.partition(middle)
    lower = ratios[..., middle] if odd else ratios[..., :middle].max(axis=-1)
    return np.sqrt(lower * ratios[..., middle])


class SizeFactors(Step):
    """DESeq2's median of ratios (Anders and Huber 2010), against the training samples' geometric means."""

    def fit(self, block: Block) -> list[str]:
        from pydeseq2.preprocessing import deseq2_norm_fit

        counts = block.values
        if block.kind not in UNLOGGED and (counts != np.rint(counts))[~np.isnan(counts)].any():
            raise InputError("normalize: deseq2 needs raw counts, but the values look like logs. Remove it.")
        if np.fmin.reduce(counts, axis=None) < 0:
            raise InputError("normalize: deseq2 needs raw counts, but some values are negative. Remove it.")
        with_reads = count_above(counts, 0)
        usable, notes = with_reads == len(counts), []
        if usable.sum() < min(_FEWEST_REFERENCE_GENES, len(usable) / 2):
            # pydeseq2's way out refits on new samples, which would let patients influence each other.
            usable = with_reads >= max(1, np.median(with_reads))
            notes = ["Few genes have reads in every sample, so size factors use the counts above zero."]
        where = np.flatnonzero(usable)
        self.log_means = np.zeros(len(where))
        for part in parts(len(counts), len(where), 8):
            chosen = counts[part].take(where, axis=1)
            if notes:
                chosen = np.where(chosen > 0, chosen, 1)  # adds nothing to the sum of logs
            self.log_means += deseq2_norm_fit(chosen)[0] * len(chosen)
        self.log_means /= with_reads[usable]
        self.reference = block.columns[usable]
        return notes

    def needs(self) -> Positions:
        return self.reference

    def apply(self, block: Block) -> None:
        where, means = block.places(self.reference), np.exp(self.log_means)
        for part, values in block.changing():
            ratios = values.take(where, axis=1)
            ratios /= means
            if ratios.min() > 0:
                values /= _log_median(ratios)[:, None]
                continue
            for sample, row, own in zip(block.samples[part], values, ratios, strict=True):
                own = own[own > 0]  # as in R's DESeq2; zeros could make the median zero
                if not len(own):
                    raise InputError(f"The sample {sample!r} has no reads in any reference gene. Remove it.")
                row /= _log_median(own)

    def describe(self) -> str:
        return "DESeq2 size factors"


class ReferenceGenes(Step):
    """Brings each sample's reference genes to their training level: by a factor, or by a shift for logs and Ct."""

    def __init__(self, reference: Positions) -> None:
        self.reference = reference

    def fit(self, block: Block) -> list[str]:
        self.logged = block.kind not in UNLOGGED
        self.reference = np.intersect1d(self.reference, block.columns)
        self.log_means = present_means(self._logs(block)) if len(self.reference) else np.empty(0)
        return []

    def _logs(self, block: Block) -> Floats:
        values = block.values.take(block.places(self.reference), axis=1)
        return values if self.logged else np.log(np.where(values > 0, values, np.nan))

    def needs(self) -> Positions:
        return self.reference

    def apply(self, block: Block) -> None:
        levels = present_means((self._logs(block) - self.log_means).T)
        if len(lacking := block.samples[np.isnan(levels)]):
            raise InputError(f"The samples {some(lacking)} have no value in any reference gene. Remove them.")
        for part, values in block.changing():
            if self.logged:
                values -= levels[part, None]
            else:
                values /= np.exp(levels[part, None])

    def describe(self) -> str:
        return f"normalisation to {len(self.reference):,} reference gene{'s' * (len(self.reference) > 1)}"


class Fill(Step):
    """Missing values take the training mean. Before ComBat that is the mean of the sample's own batch."""

    def __init__(self, by_batch: bool) -> None:
        self.by_batch = by_batch

    def fit(self, block: Block) -> list[str]:
        def means_of(batch: str | None) -> Floats:
            if block.complete:
                return block.moments(batch)[0].copy()
            return present_means(
                block.values, None if batch is None else np.flatnonzero(block.batch == batch)
            )

        means = means_of(None)
        self.means = block.by_feature(means)
        self.batch_means: dict[str, Floats] = {}
        if self.by_batch and block.batch is not None:
            for name in sorted(set(block.batch) - {None}):
                own = means_of(name)
                self.batch_means[name] = block.by_feature(np.where(np.isnan(own), means, own))
        missing = 0 if block.complete else np.count_nonzero(np.isnan(block.values))
        return [f"Missing values filled with training means: {missing:,}."] if missing else []

    def apply(self, block: Block) -> None:
        if block.complete:
            return
        names: dict[str | None, int] = {name: row for row, name in enumerate(self.batch_means, 1)}
        means = np.array([self.means, *self.batch_means.values()]).take(block.columns, axis=1)
        labels = [None] * len(block.values) if block.batch is None else block.batch
        own = np.array([names.get(label, 0) for label in labels], np.intp)
        for part, values in block.changing():
            rows, columns = np.divmod(np.flatnonzero(np.isnan(values)), len(block.columns))
            values[rows, columns] = means[own[part][rows], columns]
        block.complete = True


class Rank(Step):
    """Each value's rank within its sample, divided by the number of features."""

    def fit(self, block: Block) -> list[str]:
        self.columns = block.columns
        self.target = self._target(block)
        return []

    def _target(self, block: Block) -> Floats:
        block.kind = LOG  # ranks take no log
        return np.arange(1, len(block.columns) + 1) / len(block.columns)

    def needs(self) -> Positions:
        return self.columns

    def apply(self, block: Block) -> None:
        block.keep(self.columns)
        halves = with_halves(self.target)
        for _, values in block.changing():
            replace_by_rank(values, halves)

    def describe(self) -> str:
        return "ranks within each sample"


class Quantile(Rank):
    """Every sample takes the mean distribution of the training samples (Bolstad 2003), with limma's ties."""

    def _target(self, block: Block) -> Floats:
        values = block.values
        sums = (np.sort(values[part]).sum(axis=0) for part in parts(*values.shape))
        return sum(sums, np.zeros(values.shape[1])) / len(values)

    def describe(self) -> str:
        return "quantile normalisation"


class Filter(Step):
    """Drops features that are constant, or above their lowest value in hardly any sample."""

    def __init__(self, min_variance: float = 0, top: int | None = None) -> None:
        self.min_variance = min_variance
        self.top = top

    def fit(self, block: Block) -> list[str]:
        values = block.values
        variance = block.mean_and_sd()[1] ** 2
        expressed = count_above(values, values.min(axis=0))
        varies = (variance > 0) & (expressed >= _RARE_SHARE * len(values))
        spread = varies & (variance >= self.min_variance)
        kept = np.flatnonzero(spread)
        if not len(kept):
            raise InputError(
                f"normalize: filter leaves no feature; the largest variance is {variance.max():.3g}. "
                "Lower min_variance, or check the expression file."
            )
        outside = np.zeros_like(spread)
        if self.top is not None and self.top < len(kept):
            least = np.sort(variance[kept])[-self.top]
            outside = spread & (variance < least)
            # Ties fall by name, so that the order of the file's rows does not matter.
            tied = np.flatnonzero(spread & (variance == least))
            tied = tied[block.features[block.columns[tied]].to_numpy(str).argsort(kind="stable")]
            outside[tied[self.top - np.count_nonzero(spread & (variance > least)) :]] = True
            kept = np.flatnonzero(spread & ~outside)
        dropped = {
            "Constant or unexpressed features": block.columns[~varies],
            f"Features with a variance below {self.min_variance:g}": block.columns[varies & ~spread],
            f"Features outside the {len(kept):,} most variable": block.columns[outside],
        }
        block.keep(block.columns[kept])
        names = block.features.to_numpy()
        return [note for what, lost in dropped.items() for note in counted(f"{what} left out", names[lost])]

    def describe(self) -> str:
        variance = f" and those with a variance below {self.min_variance:g}" if self.min_variance else ""
        top = f", keeping the {self.top:,} most variable" if self.top else ""
        return f"removal of constant or unexpressed features{variance}{top}"


class Scale(Step):
    """Mean 0 and sample standard deviation 1 per feature. One that was constant in training is always 0."""

    def fit(self, block: Block) -> list[str]:
        mean, sd = block.mean_and_sd()
        block.kind = CENTRED
        self.mean = block.by_feature(mean.copy())
        self.factor = block.by_feature(np.divide(1, sd, out=np.zeros_like(sd), where=sd > 0))
        return []

    def apply(self, block: Block) -> None:
        block.standardise(self.mean[block.columns], self.factor[block.columns])

    def describe(self) -> str:
        return "scaling of each feature to mean 0 and standard deviation 1"
