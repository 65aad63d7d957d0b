"""AnnData's .h5ad files. Only the parts that are needed are read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import h5py
import numpy as np
import pandas as pd
from anndata.io import read_elem

from sigproof.data.matrix import Matrix, check_size, choose_layer, dense
from sigproof.errors import InputError, some


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    with h5py.File(path, "r", locking=False) as file:
        if not all(isinstance(file.get(name), h5py.Group) for name in ("obs", "var")):
            raise InputError(
                f"{path} is an HDF5 file with {some(file)}, not AnnData of version 0.7 or later. Save it with "
                "anndata's `write_h5ad`. For kallisto, give the folder with the files abundance.tsv."
            )
        try:
            yield file
        except InputError:
            raise
        except Exception as error:  # h5py, anndata and scipy each have their own
            raise InputError(f"{path} is damaged ({error}). Copy or save it again.") from None


def _index(frame: h5py.Group) -> h5py.Dataset | h5py.Group:
    return frame[frame.attrs["_index"]]


def read_values(path: Path, layer: str | None, notes: list[str]) -> Matrix:
    with _opened(path) as file:
        places = {"X": "X", "raw": "raw/X"} | {name: f"layers/{name}" for name in file.get("layers", ())}
        places = {name: place for name, place in places.items() if place in file}
        name = choose_layer(path, layer or ("X" if "X" in places else None), list(places), notes)
        stored = file[places[name]]
        shape = tuple(map(int, stored.shape if isinstance(stored, h5py.Dataset) else stored.attrs["shape"]))
        check_size(path, *shape)
        frames = file["obs"], file["raw/var" if places[name] == "raw/X" else "var"]
        samples, features = (
            [str(label).strip() for label in cast(Any, read_elem(_index(frame)))] for frame in frames
        )
        values = read_elem(stored)
        values = np.asarray(values, np.float64) if isinstance(values, np.ndarray) else dense(values)
        if values.shape != (len(samples), len(features)):
            raise ValueError("its values and names differ in number")
    return Matrix(values, samples, list(range(1, len(samples) + 1)), features, "sample", [])


def read_samples(path: Path, layer: str | None) -> pd.DataFrame:
    """`obs`, indexed by sample."""
    with _opened(path) as file:
        check_size(path, getattr(_index(file["obs"]), "size", 0), 1)
        return cast(pd.DataFrame, read_elem(file["obs"])).rename_axis("sample")
