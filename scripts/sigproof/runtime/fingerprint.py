"""Hashes of source code, so that cached kernels and finished jobs go stale when their code changes."""

import re
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from pathlib import Path

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^\s*from (sigproof[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_ONLY_FOR_TYPES = re.compile(r"^if TYPE_CHECKING:\n(?:(?: .*)?\n)*", re.MULTILINE)


@cache
def source_of(module: str) -> Path:
    path = _SOURCE_ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def module_of(file: Path) -> str:
    return ".".join(file.relative_to(_SOURCE_ROOT).with_suffix("").parts).removesuffix(".__init__")


@cache
def _imports(file: Path) -> list[Path]:
    modules = []
    for module, names in _IMPORT.findall(_ONLY_FOR_TYPES.sub("", file.read_text(encoding="utf-8"))):
        modules += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    return [path for path in map(source_of, modules) if path.is_file()]


def with_imports(files: Iterable[Path]) -> set[Path]:
    """These files and every sigproof module that they import, however indirectly."""
    found: set[Path] = set()
    pending = list(files)
    while pending:
        file = pending.pop()
        if file not in found:
            found.add(file)
            pending += _imports(file)
    return found


def fingerprint(files: Iterable[Path]) -> str:
    """A hash of the files' contents that does not depend on their order or location."""
    return sha256(b"".join(sorted(sha256(file.read_bytes()).digest() for file in files))).hexdigest()[:16]
