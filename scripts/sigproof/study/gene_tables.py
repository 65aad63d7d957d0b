"""NCBI's and GEO's tables of genes, which a study fetches only if it cannot do without them."""

from collections.abc import Collection, Sequence

import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.gene_ids import are_codes, matched
from sigproof.data.study import NCBI, Study
from sigproof.datasets.download import DownloadError, Downloads
from sigproof.errors import InputError, some

_FEW = 0.1  # of the names, or of the features if those are fewer


def are_coded(ids: Collection[str]) -> bool:
    return bool(are_codes(ids).mean() > 0.5)


def asks_for_tables(study: Study) -> bool:
    return any(str(source.feature_map) == NCBI for source in study.all_sources())


def fetched_symbols(
    ids: Collection[str], downloads: Downloads, platform: str | None, problem: str
) -> pd.Series:
    """Current symbols by id. `problem` is a sentence on why they are needed."""
    from sigproof.datasets.annotation import symbols_of

    try:
        return symbols_of(ids, downloads, platform, patient=False)
    except DownloadError as error:
        raise InputError(
            f"{problem} Use the same kind of id, or give `feature_map`, a table from the ids to gene symbols, "
            f"since the public tables cannot be had. {error}"
        ) from None
    except InputError as error:
        raise InputError(
            f"{problem} {error} Or give `feature_map`, a table from the ids to symbols."
        ) from None


class GeneNames:
    """The further names that a list of genes needs in order to meet the features of these cohorts."""

    def __init__(self, study: Study, cohorts: Sequence[Cohort], downloads: Downloads) -> None:
        self._downloads, self._always = downloads, asks_for_tables(study)
        self._features = pd.Index([name for cohort in cohorts for name in cohort.expression.columns]).unique()
        maps = [each.genes for cohort in cohorts for each in cohort.feature_maps]
        self._mapped = pd.concat(maps) if maps else None
        first = next(iter(study.training_sources().values()))
        self._platform = first.platform or study.platform
        self.of_features: pd.Series | None = None  # once fetched

    def fetched_for_features(self, problem: str) -> pd.Series:
        if self.of_features is None:
            platform = self._platform if self._mapped is None else None
            self.of_features = fetched_symbols(self._features, self._downloads, platform, problem)
        return self.of_features

    def symbols_for(
        self, names: Collection[str], what: object, given: pd.Series | None = None
    ) -> pd.Series | None:
        """What `matched` takes. `given` are other ids that came with the list."""
        offline = [each for each in (self._mapped, given) if each is not None]
        symbols, features = pd.concat(offline) if offline else None, self._features
        few = len(matched(names, features, symbols)) < _FEW * min(len(names), len(features))
        if not (self._always or (few and (self._platform or are_coded(names) or are_coded(features)))):
            return symbols
        problem = f"{what} lists {some(names, 3)}, and the features are {some(features, 3)}."
        of_features = self.fetched_for_features(problem)
        of_names = fetched_symbols(names, self._downloads, self._platform, problem)
        return pd.concat([*offline, of_features, of_names])
