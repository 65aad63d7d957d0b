"""The scores that could carry an effect: genes, gene sets and co-expression factors."""

from collections.abc import Mapping, Sequence
from itertools import chain, repeat

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from sigproof.data.gene_sets import FEWEST_FEATURES


def set_members(sets: Mapping[str, Sequence], features: pd.Index) -> tuple[list[str], csr_array]:
    """The usable sets' names, and their members as a sets × features matrix of ones."""
    column = {feature: number for number, feature in enumerate(features.tolist())}
    columns = np.fromiter(map(column.get, chain.from_iterable(sets.values()), repeat(len(column))), np.int32)
    starts = np.cumsum([0, *map(len, sets.values())])
    members = csr_array((np.ones(len(columns), np.float32), columns, starts), (len(sets), len(column) + 1))[
        :, :-1
    ]
    members.sum_duplicates()
    members.data[:] = 1
    usable = np.flatnonzero(np.diff(members.indptr) >= FEWEST_FEATURES)
    return np.array(list(sets), object)[usable].tolist(), members[usable]
