"""Finding the two tables in what a portal gives."""

from pathlib import Path

from sigproof.data import cbioportal
from sigproof.data.folders import cbioportal_patients, find
from sigproof.errors import InputError, some


def _cbioportal_samples(folder: Path) -> list[Path]:
    return [path for path in find(r"data_.*clinical.*\.txt", folder, 1) if cbioportal_patients(path)]


def tables_in(expression: Path, samples: Path | None) -> tuple[list[Path], Path]:
    """The expression files, with the best first, and the sample table. Either path may be an unpacked download."""
    samples = samples or expression
    if samples.is_dir():
        found = _cbioportal_samples(samples) or find(r"(data_)?clinical(_patient)?\.(tsv|txt)", samples, 2)
        if len(found) != 1:
            raise InputError(
                f"{samples} has {some(found) or 'no clinical table of cBioPortal or GDC'}. "
                "Name the table of samples after the folder."
            )
        samples = found[0]
    elif samples.is_file():  # cBioPortal's patient file is read through the one that lists their samples
        joined = (
            path for path in _cbioportal_samples(samples.parent) if cbioportal_patients(path) == samples
        )
        samples = next(joined, samples)
    if not expression.is_dir() or not find(r"data_.*clinical.*\.txt", expression, 1):
        return [expression], samples
    if not (files := cbioportal.expression_files(expression)):
        raise InputError(
            f"{expression} has no file data_mrna_*.txt. Choose a cBioPortal study with mRNA expression."
        )
    return files, samples
