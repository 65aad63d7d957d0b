"""Which files are read for a path that a study names. The Snakefile loads this, so it stays light."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

# A folder may hold several tools' output, and then the first of these is taken.
_TOOLS = (
    r"quant\.sf",
    r".*genes\.results",
    r".*isoforms\.results",
    r".*abundance\.tsv",
    r".*star_gene_counts\.tsv",
    r".*ReadsPerGene\.out\.tab",
    r".*\.sf",
)
_COUNTS = r".*(htseq|count).*\.(txt|tsv|tab|csv|out)|.*\.(counts?|htseq)"
_DEPTH = 3


def _files(folder: Path, depth: int = _DEPTH) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.name.startswith("."):
                continue
            if not entry.is_dir():
                yield Path(entry)
            elif depth > 1:
                yield from _files(Path(entry), depth - 1)


def _named(pattern: str, files: list[Path]) -> list[Path]:
    name = re.compile(rf"({pattern})(\.gz)?", re.IGNORECASE)
    return [file for file in files if name.fullmatch(file.name)]


def find(pattern: str, folder: Path, depth: int = _DEPTH) -> list[Path]:
    """The files whose name fits, with or without `.gz`."""
    return _named(pattern, list(_files(folder, depth)))


def is_named_by_tool(file: Path) -> bool:
    return bool(_named("|".join(_TOOLS), [file]))


def sample_files(folder: Path) -> list[Path]:
    """The files of one counting tool. HTSeq's have no fixed name, so the last resort is the usual kind of table."""
    files = list(_files(folder))
    for pattern in _TOOLS:
        if found := _named(pattern, files):
            return found
    tables = (find(rf".*\.{ending}", folder, 1) for ending in ("txt", "tsv", "tab", "csv"))
    counts = _named(_COUNTS, files)
    return counts if len(counts) > 1 else max(counts, *tables, key=len)


def gdc_sheets(folder: Path) -> list[Path]:
    """GDC's sample sheets, in the folder of a download or beside it."""
    pattern = r"gdc_sample_sheet.*\.(tsv|txt|csv)"
    return find(pattern, folder, 1) or find(pattern, folder.resolve().parent, 1)


def cbioportal_patients(samples: Path) -> Path | None:
    """The patient file that goes with a cBioPortal sample file."""
    name = re.sub(r"^(data_.*clinical.*_)sample", r"\1patient", samples.name)
    return samples.with_name(name) if name != samples.name and samples.with_name(name).is_file() else None


def gdc_follow_up(clinical: Path) -> Path | None:
    """The table of visits that goes with GDC's clinical table."""
    name = re.sub(r"clinical(?=\.tsv(\.gz)?$)", "follow_up", clinical.name)
    return clinical.with_name(name) if name != clinical.name and clinical.with_name(name).is_file() else None


def files_read(path: Path) -> list[Path]:
    """Every file whose change can change what is read from this path."""
    if path.is_dir():
        return sorted(path.glob("*.[cC][eE][lL]*")) or [*sample_files(path), *gdc_sheets(path)]
    return [
        file for file in (path, cbioportal_patients(path), gdc_follow_up(path)) if file and file.is_file()
    ]
