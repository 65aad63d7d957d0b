"""A built dataset on disk: the same tables that a user would bring, and where they came from."""

import json
from functools import cached_property
from pathlib import Path

import pandas as pd

from sigproof.data.files import unguarded, write_table, written_whole
from sigproof.data.study import TASKS, PaperStudy, Study
from sigproof.errors import InputError

CONSTANT = (
    "no_covariate"  # a column of zeros, on which a clinical model without covariates predicts a constant
)


def store_dataset(
    folder: Path,
    expression: pd.DataFrame | None,
    samples: pd.DataFrame,
    source: str,
    splits: pd.DataFrame | None = None,
    platform: str | None = None,
    **about: object,
) -> None:
    """Every file is written, empty where the dataset has no such part, so that all datasets look alike.

    `about` may give `cautions`, `lacks` and `stand_in`, which `StoredDataset` describes.
    """
    by_feature = (pd.DataFrame() if expression is None else expression).T.rename_axis(
        index="feature", columns=None
    )
    with written_whole(folder / "expression.parquet") as partial:
        by_feature.to_parquet(partial, compression=None, use_dictionary=False)
    if about.get("lacks"):
        samples = samples.assign(**{CONSTANT: 0})
    write_table(samples.rename_axis("sample").reset_index(), folder / "samples.tsv")
    write_table(pd.DataFrame() if splits is None else splits, folder / "splits.tsv")
    with written_whole(folder / "about.json") as partial:
        partial.write_text(json.dumps({"source": source, "platform": platform} | about), encoding="utf-8")


class StoredDataset:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        about = json.loads((folder / "about.json").read_text(encoding="utf-8"))
        self.source: str = about["source"]
        self.platform: str | None = about["platform"]
        self.cautions: list[str] = about.get("cautions", [])  # where it is not what the paper had
        self.lacks: dict[str, str] = about.get("lacks", {})  # column → why it is absent, and the cure
        self.stand_in: str = about.get("stand_in", "")  # why it can reproduce nothing

    def require(self, *columns: str | list[str] | None) -> None:
        for column in pd.Series(columns, dtype=object).explode():
            if column in self.lacks:
                raise InputError(self.lacks[column])

    def fitted(self, study: Study) -> Study:
        """The study on this dataset's platform. A paper's goes on without a covariate that the source lacks."""
        self.require(*study.subset, *study.columns.values(), *TASKS[study.task].roles)
        if not isinstance(study, PaperStudy):
            self.require(*study.covariates)
        covariates = [name for name in study.covariates if name not in self.lacks]
        covariates = covariates or [CONSTANT] * bool(study.covariates)
        return study.model_copy(
            update={"platform": study.platform or self.platform, "covariates": covariates}
        )

    @cached_property
    def expression(self) -> pd.DataFrame:
        """Samples × features, as deposited."""
        return pd.read_parquet(self.folder / "expression.parquet").T.rename_axis("sample")

    @cached_property
    def samples(self) -> pd.DataFrame:
        path = self.folder / "samples.tsv"
        return pd.read_csv(
            path, sep="\t", converters={"sample": unguarded}, keep_default_na=False, na_values="", index_col=0
        )
