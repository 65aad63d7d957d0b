"""Tables that a Python caller holds. They take the same way as files, through the same checks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from sigproof.errors import InputError


def _write_expression(table: pd.DataFrame, path: Path) -> None:
    try:
        values = table.to_numpy("float64", na_value=float("nan"))
    except (TypeError, ValueError) as error:
        raise InputError(f"Expression values must be numbers ({error}). Give samples × features.") from None
    names, ids = table.columns.astype(str), table.index.astype(str)
    if ids.has_duplicates:
        raise InputError(
            f"The expression table repeats the sample {ids[ids.duplicated()][0]!r}. Keep one row."
        )
    pd.DataFrame(values.T, names.rename("feature"), ids).to_parquet(
        path, compression=None, use_dictionary=False
    )


def _write_matrices(data: Any, path: Path) -> None:
    """Without the annotations, which may hold objects that have no form on disk."""
    from anndata import AnnData

    bare = AnnData(data.X, data.obs[[]], data.var[[]], layers=dict(data.layers))
    if data.raw is not None:
        bare.raw = AnnData(data.raw.X, data.obs[[]], data.raw.var[[]])
    bare.write_h5ad(path)


def as_files(keys: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """A study's keys, with each DataFrame or AnnData among them written into the folder."""
    found = {
        key: value for key, value in keys.items() if value is not None or key not in ("expression", "samples")
    }
    given: Any = found.get("expression")
    if hasattr(given, "obs") and not isinstance(given, pd.DataFrame):
        folder.mkdir(parents=True, exist_ok=True)
        found = {"samples": given.obs} | found | {"expression": folder / "expression"}
        _write_matrices(given, found["expression"])
    for number, (key, value) in enumerate(found.items()):
        if isinstance(value, Mapping):
            found[key] = as_files(value, folder / (key if str(key).isidentifier() else str(number)))
        elif isinstance(value, pd.DataFrame | pd.Series):
            folder.mkdir(parents=True, exist_ok=True)
            found[key] = path = folder / (key if str(key).isidentifier() else str(number))
            if key == "expression":
                _write_expression(value, path)
            elif key == "samples":
                id_column = (keys.get("columns") or {}).get("sample") or "sample"
                value.to_csv(path, sep="\t", index=id_column not in value, index_label=id_column)
            else:
                value.to_csv(path, sep="\t", index=not isinstance(value.index, pd.RangeIndex))
    return found
