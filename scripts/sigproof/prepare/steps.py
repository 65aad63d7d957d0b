"""The steps other than ComBat. Their public attributes are part of the signature format."""

import numpy as np

from sigproof.data.cells import counted
from sigproof.errors import InputError
from sigproof.prepare.block import Block, Floats, Positions, Step, mean_and_sd, present_means
from sigproof.prepare.scales import UNLOGGED, detect_scale

_FEWEST_REFERENCE_GENES = 50
_RARE_SHARE = 0.02


class Log2(Step):
    """log2(x + offset), unless the training values are logs already. Negative values count as 0."""

    def __init__(self, offset: float = 1) -> None:
        self.offset = offset

    def fit(self, block: Block) -> list[str]:
        self.active = detect_scale(block.values) in UNLOGGED
        if not self.active:
            return ["log2 was skipped, as the values are on a log scale already."]
        # Without an offset, zero has no log: it takes the smallest value that has one.
        self.floor = 0.0 if self.offset else float(block.values.min(where=block.values > 0, initial=np.inf))
        return []

    def apply(self, block: Block) -> None:
        if self.active:
            for row in block.values:
                np.log2(np.maximum(row, self.floor) + self.offset, out=row)

    def describe(self) -> str:
        return (f"log2(x + {self.offset:g})" if self.offset else "log2") if self.active else ""


class Unlog(Step):
    """For calibrating logs to a signature that was trained on linear values."""

    def apply(self, block: Block) -> None:
        np.exp2(block.values, out=block.values)

    def describe(self) -> str:
        return "2^x"


class SizeFactors(Step):
    """DESeq2's median of ratios (Anders and Huber 2010), against the training samples' geometric means."""

    def fit(self, block: Block) -> list[str]:
        from pydeseq2.preprocessing import deseq2_norm_fit

        counts = block.values
        if detect_scale(counts) not in UNLOGGED and (counts != np.rint(counts))[~np.isnan(counts)].any():
            raise InputError("normalize: deseq2 needs raw counts, but the values look like logs. Remove it.")
        if np.fmin.reduce(counts, axis=None) < 0:
            raise InputError("normalize: deseq2 needs raw counts, but some values are negative. Remove it.")
        with_reads = (counts > 0).sum(axis=0)
        usable, notes = with_reads == len(counts), []
        if usable.sum() >= min(_FEWEST_REFERENCE_GENES, len(usable) / 2):
            parts = np.array_split(np.flatnonzero(usable), 1 + usable.sum() // 500)  # small copies are faster
            self.log_means = np.concatenate([deseq2_norm_fit(counts.take(part, axis=1))[0] for part in parts])
        else:
            # pydeseq2's way out refits on new samples, which would let patients influence each other.
            usable = with_reads >= max(1, np.median(with_reads))
            chosen = counts.compress(usable, axis=1)
            self.log_means = present_means(np.log(np.where(chosen > 0, chosen, np.nan)))
            notes = ["Few genes have reads in every sample, so size factors use the counts above zero."]
        self.reference = block.columns[usable]
        return notes

    def needs(self) -> Positions:
        return self.reference

    def apply(self, block: Block) -> None:
        where, means = np.searchsorted(block.columns, self.reference), np.exp(self.log_means)
        for sample, row in zip(block.samples, block.values, strict=True):
            ratios = row.take(where) / means
            ratios = ratios[ratios > 0]  # as in R's DESeq2; zeros could make the median zero
            if not len(ratios):
                raise InputError(f"The sample {sample!r} has no reads in any reference gene. Remove it.")
            middle = len(ratios) // 2
            ratios.partition(middle)
            lower = ratios[middle] if len(ratios) % 2 else ratios[:middle].max()
            row /= np.sqrt(lower * ratios[middle])  # the median of the logs, without taking them all

    def describe(self) -> str:
        return "DESeq2 size factors"


class Fill(Step):
    """Missing values take the training mean. Before ComBat that is the mean of the sample's own batch."""

    def __init__(self, by_batch: bool) -> None:
        self.by_batch = by_batch

    def fit(self, block: Block) -> list[str]:
        means = present_means(block.values)
        self.means = block.by_feature(means)
        self.batch_means: dict[str, Floats] = {}
        if self.by_batch and block.batch is not None:
            for name in sorted(set(block.batch) - {None}):
                own = present_means(block.values[block.batch == name])
                self.batch_means[name] = block.by_feature(np.where(np.isnan(own), means, own))
        missing = np.count_nonzero(np.isnan(block.values))
        return [f"Missing values filled with training means: {missing:,}."] if missing else []

    def apply(self, block: Block) -> None:
        for position, row in enumerate(block.values):
            if (gaps := np.isnan(row)).any():
                means = (
                    self.means
                    if block.batch is None
                    else self.batch_means.get(block.batch[position], self.means)
                )
                row[gaps] = means[block.columns[gaps]]


def _midranks(values: Floats) -> Floats:
    """Ranks from 0, where ties share their mean rank."""
    order = np.argsort(values)
    ordered = values[order]
    edges = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1], [True])))
    ranks = np.empty(len(values))
    ranks[order] = np.repeat((edges[:-1] + edges[1:] - 1) / 2, np.diff(edges))
    return ranks


class Rank(Step):
    """Each value's rank within its sample, divided by the number of features."""

    def fit(self, block: Block) -> list[str]:
        self.columns = block.columns
        self.target = self._target(block.values)
        return []

    def _target(self, values: Floats) -> Floats:
        return np.arange(1, values.shape[1] + 1) / values.shape[1]

    def needs(self) -> Positions:
        return self.columns

    def apply(self, block: Block) -> None:
        block.keep(self.columns)
        # Mean ranks are whole or half numbers, so a table with the halfway points serves every sample.
        halves = np.interp(np.arange(2 * len(self.target) - 1) / 2, np.arange(len(self.target)), self.target)
        for row in block.values:
            row[:] = halves[(2 * _midranks(row)).astype(np.intp)]

    def describe(self) -> str:
        return "ranks within each sample"


class Quantile(Rank):
    """Every sample takes the mean distribution of the training samples (Bolstad 2003), with limma's ties."""

    def _target(self, values: Floats) -> Floats:
        return sum((np.sort(row) for row in values), np.zeros(values.shape[1])) / len(values)

    def describe(self) -> str:
        return "quantile normalisation"


class Filter(Step):
    """Drops features that are constant, or above their lowest value in hardly any sample."""

    def __init__(self, min_variance: float = 0, top: int | None = None) -> None:
        self.min_variance = min_variance
        self.top = top

    def fit(self, block: Block) -> list[str]:
        values = block.values
        variance = mean_and_sd(values)[1] ** 2
        lowest, expressed = values.min(axis=0), np.zeros(len(variance), np.int32)
        for row in values:
            expressed += row > lowest
        varies = (variance > 0) & (expressed >= _RARE_SHARE * len(values))
        spread = varies & (variance >= self.min_variance)
        kept = np.flatnonzero(spread)
        if not len(kept):
            raise InputError(
                f"normalize: filter leaves no feature; the largest variance is {variance.max():.3g}. "
                "Lower min_variance, or check the expression file."
            )
        if self.top is not None:
            # Ties fall by name, so that the order of the file's rows does not matter.
            names = block.features[block.columns[kept]].to_numpy(str)
            kept = np.sort(kept[np.lexsort((names, -variance[kept]))[: self.top]])
        names = block.features[block.columns]
        dropped = {
            "Constant or unexpressed features": names[~varies],
            f"Features with a variance below {self.min_variance:g}": names[varies & ~spread],
            f"Features outside the {len(kept):,} most variable": names[spread].difference(
                names[kept], sort=False
            ),
        }
        block.keep(block.columns[kept])
        return [note for what, lost in dropped.items() for note in counted(f"{what} left out", lost)]

    def describe(self) -> str:
        variance = f" and those with a variance below {self.min_variance:g}" if self.min_variance else ""
        top = f", keeping the {self.top:,} most variable" if self.top else ""
        return f"removal of constant or unexpressed features{variance}{top}"


class Scale(Step):
    """Mean 0 and sample standard deviation 1 per feature. One that was constant in training is always 0."""

    def fit(self, block: Block) -> list[str]:
        mean, sd = mean_and_sd(block.values)
        self.mean = block.by_feature(mean)
        self.factor = block.by_feature(np.divide(1, sd, out=np.zeros_like(sd), where=sd > 0))
        return []

    def apply(self, block: Block) -> None:
        mean, factor = self.mean[block.columns], self.factor[block.columns]
        for row in block.values:
            row -= mean
            row *= factor

    def describe(self) -> str:
        return "scaling of each feature to mean 0 and standard deviation 1"
