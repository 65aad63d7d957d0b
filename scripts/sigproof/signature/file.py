"""The frozen form of a signature. docs/signatures.md describes the format."""

import json
import zipfile
from importlib import import_module
from pathlib import Path

from sigproof.data.archive import read_archive, write_archive
from sigproof.errors import InputError
from sigproof.models.registry import MODELS
from sigproof.runtime.fingerprint import module_of, source_of, with_imports
from sigproof.signature.scoring import Signature

FORMAT = 1
_HEADER = "signature.json"
_STORED_PACKAGES = ("sigproof.models.", "sigproof.prepare.", "sigproof.stats.")


def save_signature(signature: Signature, path: Path | str) -> None:
    header = {"format": FORMAT, "task": signature.task, "model": signature.model, **signature.provenance}
    write_archive(signature, path, {_HEADER: json.dumps(header, indent=2, ensure_ascii=False)})


def stored_classes(model: str) -> dict[str, type]:
    """The classes that a signature of this model may be made of. A file can name no others."""
    sources = with_imports(map(source_of, (MODELS[model].module_name, Signature.__module__)))
    modules = [import_module(name) for name in map(module_of, sources) if name.startswith(_STORED_PACKAGES)]
    return {"Signature": Signature} | {
        name: member
        for module in modules
        for name, member in vars(module).items()
        if isinstance(member, type) and member.__module__ == module.__name__
    }


def load_signature(path: Path | str) -> Signature:
    """Open a file from `results/<study>/signatures`. It holds only data, so opening it runs no code."""
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(_HEADER))
        if header["format"] > FORMAT or header["model"] not in MODELS:
            raise InputError(
                f"{path} is from a newer sigproof (format {header['format']}, model {header['model']!r}; this "
                f"release reads format {FORMAT}). Upgrade sigproof."
            )
        signature = read_archive(path, stored_classes(header["model"]).__getitem__)
        if not isinstance(signature, Signature):
            raise TypeError("it holds something else")
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Signatures are in results/<study>/signatures.") from None
    except Exception as error:  # damage shows as any of a dozen errors from zipfile, json and numpy
        raise InputError(
            f"{path} is damaged or is not a signature ({error}). "
            "Copy it again, and name it before the expression file."
        ) from error
    return signature
