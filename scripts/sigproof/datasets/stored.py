"""A built dataset on disk: the same tables that a user would bring, and where they came from."""

import json
from functools import cached_property
from pathlib import Path

import pandas as pd

from sigproof.data.files import write_table, written_whole


def store_dataset(
    folder: Path,
    expression: pd.DataFrame | None,
    samples: pd.DataFrame,
    source: str,
    splits: pd.DataFrame | None = None,
    platform: str | None = None,
) -> None:
    """Every file is written, empty where the dataset has no such part, so that all datasets look alike."""
    by_feature = (pd.DataFrame() if expression is None else expression).T.rename_axis(
        index="feature", columns=None
    )
    with written_whole(folder / "expression.parquet") as partial:
        by_feature.to_parquet(partial, compression=None, use_dictionary=False)
    write_table(samples.rename_axis("sample").reset_index(), folder / "samples.tsv")
    write_table(pd.DataFrame() if splits is None else splits, folder / "splits.tsv")
    with written_whole(folder / "about.json") as partial:
        partial.write_text(json.dumps({"source": source, "platform": platform}), encoding="utf-8")


class StoredDataset:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        about = json.loads((folder / "about.json").read_text(encoding="utf-8"))
        self.source: str = about["source"]
        self.platform: str | None = about["platform"]

    @cached_property
    def expression(self) -> pd.DataFrame:
        """Samples × features, as deposited."""
        return pd.read_parquet(self.folder / "expression.parquet").T.rename_axis("sample")

    @cached_property
    def samples(self) -> pd.DataFrame:
        path = self.folder / "samples.tsv"
        return pd.read_csv(
            path, sep="\t", dtype={"sample": str}, keep_default_na=False, na_values="", index_col=0
        )
