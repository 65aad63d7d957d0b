"""The `gene_sets` setting of the benefit models."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sigproof.data.gene_sets import FEWEST_FEATURES, read_gmt
from sigproof.errors import InputError

GivenSets = Mapping[str, Sequence] | Path | str | None  # name → features, or a GMT file


def named_sets(given: GivenSets) -> Mapping[str, Sequence] | None:
    return read_gmt(given).members if isinstance(given, Path | str) else given


def no_usable_set() -> InputError:
    return InputError(f"No gene set has {FEWEST_FEATURES} or more of the features. Use the same ids in both.")
