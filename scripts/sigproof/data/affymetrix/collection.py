"""The CEL files in a list, a folder or a tar archive."""

import re
import tarfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from threading import Lock
from typing import NamedTuple

from sigproof.errors import InputError, some

_SUFFIX = re.compile(r"\.cel(\.gz)?$", re.IGNORECASE)


class CelFile(NamedTuple):
    sample: str
    name: str  # for messages
    read: Callable[[], bytes]


def sample_name(file: str) -> str:
    """The GEO accession that starts a file's name, or else the name without its suffix."""
    accession = re.match(r"GSM\d+", file, re.IGNORECASE)
    return accession[0].upper() if accession else _SUFFIX.sub("", file)


def _is_cel(path: PurePath) -> bool:
    return bool(_SUFFIX.search(path.name)) and not path.name.startswith(".")


def _on_disk(paths: Sequence[Path]) -> list[CelFile]:
    absent = [path for path in paths if not path.is_file()]
    if absent:
        raise InputError(f"These CEL files do not exist: {some(absent)}.")
    return [CelFile(sample_name(path.name), str(path), path.read_bytes) for path in paths]


def _in_archive(path: Path, archive: tarfile.TarFile) -> list[CelFile]:
    members, lock = archive.getmembers(), Lock()
    if path.stat().st_size < archive.offset + tarfile.BLOCKSIZE:  # tarfile takes such a cut for the end
        raise tarfile.ReadError("no end marker")

    def read(member: tarfile.TarInfo) -> bytes:
        with lock:
            file = archive.extractfile(member)
            assert file is not None
            return file.read()

    return [
        CelFile(sample_name(PurePath(member.name).name), f"{member.name} in {path}", partial(read, member))
        for member in sorted(members, key=lambda member: member.name)
        if member.isfile() and _is_cel(PurePath(member.name))
    ]


def _checked(files: list[CelFile], source: object) -> list[CelFile]:
    if not files:
        raise InputError(f"There are no .CEL or .CEL.gz files in {source}.")
    counts = Counter(file.sample for file in files)
    repeats = [file.name for file in files if counts[file.sample] > 1]
    if repeats:
        raise InputError(f"Some samples have several CEL files: {some(repeats)}. Keep one for each sample.")
    return files


@contextmanager
def cel_files(cels: Sequence[Path | str] | Path | str) -> Iterator[list[CelFile]]:
    """A list keeps its order; a folder or an archive is sorted by name. Nothing is unpacked to disk."""
    if not isinstance(cels, Path | str):
        yield _checked(_on_disk([Path(file) for file in cels]), "the list")
    elif (path := Path(cels)).is_dir():
        yield _checked(_on_disk(sorted(filter(_is_cel, path.iterdir()))), path)
    elif _is_cel(path) or not path.exists():
        yield _on_disk([path])
    else:
        try:
            with tarfile.open(path, "r:") as archive:
                yield _checked(_in_archive(path, archive), path)
        except tarfile.TarError as error:
            raise InputError(
                f"{path} is not a whole, uncompressed tar archive ({error}). "
                "Download it again, or give a folder of CEL files."
            ) from error
