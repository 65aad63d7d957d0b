"""The frozen form of a signature. docs/signatures.md describes the format."""

import json
import zipfile
from functools import partial
from pathlib import Path

from sigproof.data.archive import read_archive, write_archive
from sigproof.errors import InputError
from sigproof.models.registry import MODELS
from sigproof.signature.format import FORMAT, migrated, stored_class, stored_name
from sigproof.signature.scoring import Signature

_HEADER = "signature.json"


def save_signature(signature: Signature, path: Path | str) -> None:
    """Write a signature as a zip file, for `load_signature` or `sigproof predict`.

    Examples
    --------
    >>> signature = run_study(X, samples, task="survival", permutations=0).signatures["panel"]
    >>> save_signature(signature, "panel.zip")
    """
    header = {"format": FORMAT, "task": signature.task, "model": signature.model, **signature.provenance}
    write_archive(signature, path, {_HEADER: json.dumps(header, indent=2, ensure_ascii=False)}, stored_name)


def load_signature(path: Path | str) -> Signature:
    """Open a file from `results/<study>/signatures`. It holds only data, so opening it runs no code.

    Examples
    --------
    >>> run_study(X, samples, task="survival", permutations=0).save("results/study")
    >>> load_signature("results/study/signatures/panel.zip").model
    'panel'
    """
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(_HEADER))
        if header["format"] > FORMAT or header["model"] not in MODELS:
            raise InputError(
                f"{path} is from a newer sigproof (format {header['format']}, model {header['model']!r}; this "
                f"release reads format {FORMAT}). Upgrade sigproof."
            )
        signature = read_archive(path, stored_class, partial(migrated, header["format"]))
        if not isinstance(signature, Signature):
            raise TypeError("it holds something else")
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Signatures are in results/<study>/signatures.") from None
    except Exception as error:  # damage shows as any of a dozen errors from zipfile, json and numpy
        raise InputError(
            f"{path} is damaged or is not a signature ({error}). "
            "Give the model's .zip file before the expression file, or copy it again."
        ) from error
    return signature
