"""Zip archives of plain data: one JSON tree, with arrays beside it as .npy files. Reading runs no code."""

import json
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sigproof.data.files import written_whole

_TREE = "content.json"


def _encode(value: Any, archive: zipfile.ZipFile, name_of: Callable[[type], str]) -> Any:
    def each(items: Any) -> list[Any]:
        return [item if type(item) is str else _encode(item, archive, name_of) for item in items]

    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case list():
            return each(value)
        case tuple():
            return {"tuple": each(value)}
        case dict():
            return {"dict": [each(value.keys()), each(value.values())]}
        case pd.Categorical():
            return {"categorical": each([value.codes, value.categories, value.ordered])}
        case pd.api.extensions.ExtensionArray() if isinstance(value.dtype, pd.StringDtype):
            return _encode(value.to_numpy(object, na_value=np.nan), archive, name_of)
        case np.ndarray() if value.dtype == object:
            return {"objects": each([value.ravel().tolist(), value.shape])}
        case np.ndarray():
            name = f"arrays/{len(archive.filelist)}.npy"
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.save(member, value, allow_pickle=False)
            return {"array": name}
        case pd.Index():
            return {"index": each([value.to_numpy(), value.name])}
        case pd.Series():
            return {"series": each([value.values, value.index, value.name])}
        case pd.DataFrame() if value.dtypes.nunique() == 1 and value.dtypes.iloc[0].kind == "f":
            return {"matrix": each([value.to_numpy(), value.index, value.columns])}
        case pd.DataFrame():
            return {
                "table": each([[column.values for _, column in value.items()], value.index, value.columns])
            }
        case _ if type(value).__module__.startswith("sigproof."):
            # Private attributes are caches.
            public = {name: item for name, item in vars(value).items() if not name.startswith("_")}
            try:
                return {"object": each([name_of(type(value)), public])}
            except TypeError as error:
                error.add_note(f"It is in a {type(value).__name__}.")
                raise
    raise TypeError(f"A {type(value).__name__} is not plain data, so it cannot be stored.")


def write_archive(
    content: object,
    path: Path | str,
    texts: Mapping[str, str] | None = None,
    name_of: Callable[[type], str] = lambda kind: kind.__name__,
) -> None:
    """Store numbers, text, containers, arrays, pandas objects and sigproof objects made of those."""
    with written_whole(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        tree = json.dumps(_encode(content, archive, name_of))
        for name, text in {**(texts or {}), _TREE: tree}.items():
            archive.writestr(zipfile.ZipInfo(name), text)  # its fixed date makes equal content equal bytes


def read_archive(
    path: Path | str,
    classes: Callable[[str], type] | None = None,
    migrate: Callable[[str, dict[str, Any]], tuple[str, dict[str, Any]]] = lambda *stored: stored,
) -> Any:
    """`classes` maps a stored name to a class that may be rebuilt, and raises KeyError for others.

    `migrate` first brings each object's name and attributes up to date, from the innermost outwards.
    """

    def instance(name: str, attributes: dict[str, Any]) -> object:
        name, attributes = migrate(name, attributes)
        if classes is None:
            raise KeyError(name)
        rebuilt: object = object.__new__(classes(name))
        vars(rebuilt).update(attributes)
        return rebuilt

    def table(columns: list[Any], index: pd.Index, names: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(dict(enumerate(columns)), index=index).set_axis(names, axis=1)

    builders: dict[str, Callable[..., Any]] = {
        "tuple": lambda *items: items,
        "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
        "categorical": pd.Categorical.from_codes,
        "objects": lambda items, shape: np.fromiter(items, object, len(items)).reshape(shape),
        "index": lambda values, name: pd.Index(values, name=name),
        "series": lambda values, index, name: pd.Series(values, index, name=name),
        "matrix": lambda values, index, columns: pd.DataFrame(values, index, columns, copy=False),
        "table": table,
        "object": instance,
    }

    with zipfile.ZipFile(path) as archive:

        def decode(node: dict[str, Any]) -> Any:
            ((kind, parts),) = node.items()
            if kind != "array":
                return builders[kind](*parts)
            with archive.open(parts) as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        return json.loads(archive.read(_TREE), object_hook=decode)
