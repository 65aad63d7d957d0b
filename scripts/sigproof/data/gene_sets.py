"""Gene sets: GMT files, random sets, and matching sets to a cohort's features."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from sigproof.data.gene_ids import matched
from sigproof.data.tables import open_text, reading
from sigproof.errors import InputError

FEWEST_FEATURES = 2
RANDOM_SETS, LARGEST_RANDOM_SET = 500, 100
MOST_SETS = 200_000


@dataclass(frozen=True)
class GeneSets:
    members: dict[str, list[str]]
    descriptions: dict[str, str]


def read_gmt(path: Path | str) -> GeneSets:
    """One set per line: a name, a description and the members, separated by tabs."""
    sets = GeneSets({}, {})
    with reading(Path(path)), open_text(Path(path)) as file:
        lines = list(islice(file, MOST_SETS + 1))
    if len(lines) > MOST_SETS:
        raise InputError(
            f"{path} has more than {MOST_SETS:,} lines, which is the limit. Keep fewer gene sets."
        )
    for number, line in enumerate(lines, 1):
        cells = list(map(str.strip, line.split("\t")))
        name, description, *members = (
            *([cell.strip('"').strip() for cell in cells] if '"' in line else cells),
            "",
        )
        members = list(dict.fromkeys(filter(None, members)))
        if not members:  # an empty row, a title or an empty set
            continue
        if sets.members.setdefault(name, members) != members:
            raise InputError(f"{path}, line {number}: another set is already called {name!r}. Rename one.")
        sets.descriptions[name] = description
    if not sets.members:
        raise InputError(
            f"{path} has no gene set. Each line needs a name, a description and genes, split by tabs."
        )
    return sets


def random_gene_sets(features: Sequence, seed: int, sizes: Sequence[int] | None = None) -> dict[str, list]:
    """Sets of the given sizes. By default small sets are the most common, as in curated collections."""
    rng, names = np.random.default_rng(seed), np.array(features, object)
    if sizes is None:
        largest = max(min(LARGEST_RANDOM_SET, len(names)), FEWEST_FEATURES)
        sizes = (
            np.exp(rng.uniform(np.log(FEWEST_FEATURES), np.log(largest + 1), RANDOM_SETS))
            .astype(int)
            .tolist()
        )
    return {
        f"random{number}": rng.choice(names, min(size, len(names)), replace=False).tolist()
        for number, size in enumerate(sizes, 1)
    }


def in_features(
    members: dict[str, list[str]], features: pd.Index, symbols: pd.Series | None
) -> dict[str, list[str]]:
    """The usable sets, each with every feature that measures one of its genes."""
    found = matched((gene for genes in members.values() for gene in genes), features, symbols, every=True)
    sets = {
        name: list(dict.fromkeys(feature for gene in listed for feature in found.get(gene, ())))
        for name, listed in members.items()
    }
    return {name: features for name, features in sets.items() if len(features) >= FEWEST_FEATURES}
