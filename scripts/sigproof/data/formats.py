"""What kind of file this is, told by its first bytes because names often lie."""

import re
from pathlib import Path

from sigproof.errors import InputError

START = 512  # bytes that are enough to tell

_READ = {
    "excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1(?![ -~\t\r\n])",  # and not the gene
    "h5ad": rb"\x89HDF",
    "r": rb"RD[ABX][23]\n|[BX]\n[\0\2\3]{4}|A\r?\n[23]\r?\n\d+\r?\n",
}
_UNPACK = "Unpack it, and give the file or folder that is inside."
_EXPORT = "Export its table as CSV or Parquet."
_COUNT = "Count the reads first, with a tool such as salmon or featureCounts."
_NOT_READ = [
    (rb".{257}ustar", "a tar archive", _UNPACK),
    (
        rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x1f\x8b",
        "a 7-Zip, RAR, Zstandard or doubly gzipped archive",
        _UNPACK,
    ),
    (rb"BAM\x01|CRAM[\1-\4]|@(HD|SQ)\t", "a file of aligned reads", _COUNT),
    (rb"@[^\n]*\n[ACGTN]{20}", "a FASTQ file", _COUNT),
    (rb"\[CEL\]|\x40\0\0\0\x04\0\0\0|\x3b\x01\0\0", "a CEL file", "Give its folder, and the chip's `cdf`."),
    (rb"IDAT[\1-\3]", "an Illumina IDAT file", "Export the intensities with limma or GenomeStudio."),
    (rb"##fileformat=VCF", "a VCF file of variants", "Give a table of expression values."),
    (rb"%%MatrixMarket", "a Matrix Market file, without names", "Save it with its names as .h5ad or .rds."),
    (rb"\x80[\2-\5]", "a Python pickle, and opening one can run code", _EXPORT),
    (rb"\x93NUMPY", "a NumPy array, without names", _EXPORT),
    (rb"ARROW1|FEA1", "a Feather file", _EXPORT),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "a SAS file", _EXPORT),
    (rb"\$FL[23]@", "an SPSS file", _EXPORT),
    (rb"<stata_dta>", "a Stata file", _EXPORT),
    (rb"MATLAB \d", "a MATLAB file", _EXPORT),
    (rb"SQLite format", "an SQLite database", _EXPORT),
    (rb"%PDF-", "a PDF document", "Ask for the table as CSV or Excel."),
    (rb'\s*(\[\s*)?\{\s*"', "a JSON file", "Download the table as TSV."),
    (rb"(?i)\s*<(!doctype|html|\?xml)", "a web page or XML", "Download the table itself, as TSV."),
    (rb"version https://git-lfs", "a Git LFS pointer", "Fetch its content with `git lfs pull`."),
    (rb"(?!\xff\xfe|\xfe\xff).*[\x01-\x08\x0e-\x19]", "a binary file of an unknown kind", _EXPORT),
]


def format_of(path: Path, start: bytes) -> str:
    """`text`, `excel`, `parquet`, `h5ad` or `r`, from the start of the unpacked file."""
    for name, pattern in _READ.items():
        if re.match(pattern, start):
            return name
    for pattern, kind, way_out in _NOT_READ:
        if re.match(pattern, start, re.DOTALL):
            raise InputError(f"{path} cannot be read as a table: it is {kind}. {way_out}")
    return "text"
