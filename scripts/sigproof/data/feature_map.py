"""Reading a table from feature ids to gene symbols, with or without a header."""

import re
from pathlib import Path

import pandas as pd

from sigproof.data.cells import NO_VALUE
from sigproof.data.gene_ids import SEVERAL_GENES, are_codes, matched
from sigproof.data.soft import read_platform
from sigproof.data.tables import file_format, open_text, read_cells, reading
from sigproof.errors import InputError, some

_SYMBOLS = re.compile(
    r"(gene|hgnc|approved|official|current|new)*symbols?|(external)?genenames?|hugo(symbol)?"
)
_NO_GENE = NO_VALUE | {"---"}
_GLANCE = 2_000


def _cells(path: Path) -> pd.DataFrame:
    """The header is a row too, in case it is none."""
    with reading(path):
        if file_format(path) == "text":
            with open_text(path) as file:
                if file.read(1) == "^":  # a platform record from GEO
                    return read_platform(path).reset_index().fillna("").astype(object)
    cells = read_cells(path)[0]
    return pd.DataFrame([cells.columns, *cells.to_numpy()], columns=cells.columns)


def _symbol_column(cells: pd.DataFrame, places: list[int]) -> int:
    """By its header, or else the one with the most different symbols. The first column holds ids, if it can."""

    def merit(place: int) -> tuple[bool, bool, int, int]:
        values = pd.Index(cells.iloc[:, place].unique())
        symbols = ~are_codes(values) & values.str.fullmatch(r"[A-Za-z][\w.@-]*( ?///.*)?")
        titled = _SYMBOLS.fullmatch(re.sub("[^a-z]", "", cells.columns[place].lower()))
        return bool(titled), place > 0, symbols.sum() * (symbols.mean() > 0.5), -place

    return max(places, key=merit)


def read_feature_map(path: Path, features: pd.Index) -> pd.Series:
    """Gene by id, for the column of ids that holds most of `features`. Several genes are joined as `A /// B`."""
    cells = _cells(path)
    if (width := cells.shape[1]) < 2:
        raise InputError(f"{path} has one column. A `feature_map` needs the features' ids and their symbols.")
    glance = features[:: len(features) // _GLANCE + 1]
    found = [len(matched(glance, cells.iloc[:, place])) for place in range(width)]
    if not any(found):
        raise InputError(
            f"{path} has none of the features, such as {some(glance, 3)}. A `feature_map` needs a column with "
            "these ids, and one with their symbols."
        )
    places = list(range(width))
    if are_codes(glance).mean() > 0.5:  # so the column that holds them cannot be the symbols
        places.remove(found.index(max(found)))
    symbols = _symbol_column(cells, places)
    ids = max((place for place in range(width) if place != symbols), key=found.__getitem__)
    genes = cells.iloc[:, symbols].set_axis(pd.Index(cells.iloc[:, ids], name="feature")).rename("symbol")
    genes = genes[~genes.str.lower().isin(_NO_GENE) & (genes.index != "")]
    if (genes.index == cells.columns[ids]).all():  # nothing but the header
        raise InputError(f"{path} has no symbols. A `feature_map` needs a column of them beside the ids.")
    return one_line_each(genes)


def one_line_each(genes: pd.Series) -> pd.Series:
    """Joins the genes of an id that is repeated."""
    repeated = genes.index.duplicated(keep=False)
    joined = genes[repeated].groupby(level=0).agg(lambda each: SEVERAL_GENES.join(dict.fromkeys(each)))
    return pd.concat([genes[~repeated], joined]) if len(joined) else genes


def genes_of(features: pd.Index, genes: pd.Series) -> pd.Series:
    """By feature, for those that the map knows."""
    ids = {feature: found[0] for feature, found in matched(features, genes.index).items()}
    return genes[list(ids.values())].set_axis(pd.Index(list(ids), object))
