"""What a dataset's entry in the config may say. The Snakefile loads this, so it stays light."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

DOWNLOADS, DATASETS = Path("resources/downloads"), Path("resources/datasets")
RECORDS = Path("resources/records")  # what each download job fetched
BUNDLED = ("survset_chop", "survset_vdv", "simulated_trial")  # need no download

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*$")]  # becomes a folder
Cell = int | float | str
Listed = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
TableName = Literal["ubels", "emc92_arrays", "gse24080_sheet"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Column(_Strict):
    """How one column follows from the source's keys. A bare string is short for `{key: …}`."""

    key: Annotated[
        list[str], Listed
    ] = []  # in any case and punctuation; of several, the first that a sample has
    like: str | None = None  # a regular expression for the key, where `key` finds none
    values: dict[str, Cell | None] = {}  # regular expression for the whole cell → value
    number: bool = False
    times: float | None = None  # a factor to another unit; implies `number`
    absent: Cell | None = None  # the value of a sample that lacks the key
    missing: Annotated[list[str], Listed] = []  # further cells that mean "not recorded"
    optional: bool = False  # if it cannot be made, only what needs it stops
    otherwise: "Column | None" = None  # the rule to use if this one finds no key
    note: str = ""  # for the ledger, if this rule is used

    @model_validator(mode="before")
    @classmethod
    def _from_key(cls, given: object) -> object:
        return {"key": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.key and not self.like:
            raise ValueError("a column needs `key` or `like`")
        return self


class Counts(_Strict):
    """The patient counts that a paper or the depositors give."""

    found: int | None = None  # before any sample is left out
    among: dict[str, Cell] = {}  # the counts below cover only the samples with these values
    samples: int | None = None
    values: dict[str, dict[str, int]] = {}  # column → value → samples
    medians: dict[str, Annotated[float, Field(gt=0)]] = {}  # rough ones, which expose another unit or coding


class Later(_Strict):
    """Patients who were measured twice. It adds the column `later`."""

    patients: list[str]  # their numbers, as a title may hold them
    like: str  # a regular expression for a cell that marks the second profile
    samples: list[str] = []  # the second profiles' ids or titles, in place of `like`


class Dataset(_Strict):
    # Where the values come from
    geo: Annotated[list[Annotated[str, Field(pattern=r"^GSE\d+$")]], Listed] = []  # several are pooled
    platform: Annotated[str, Field(pattern=r"^GPL\d+$")] | None = None
    supplement: str | None = None  # part of the name of the file with the values, where the matrix has none
    reader: Literal["gse55145", "emtab4032"] | None = None
    mas5_from_cel: bool = False
    etabm1138: bool = False
    cdf: str = "https://aroma-project.org/data/annotationData/chipTypes/HG-U133_Plus_2/HG-U133_Plus_2.cdf.gz"
    genes: bool = False

    # Where the clinical columns come from, and which samples stay
    tables: list[TableName] = []
    labels: Path | None = None
    columns: dict[str, Column | None] = {}  # none: every characteristic, under GEO's key
    containing: Annotated[list[str], Listed] | None = (
        None  # regular expressions; the first that picks some out
    )
    keep: dict[str, Annotated[list[Cell], Listed] | None] = {}
    required: list[str] = []
    min_reads: int | None = None
    later: Later | None = None
    folds: Literal["Bortezomib", "Lenalidomide"] | None = None
    expect: Counts | None = None
    note: str = ""  # a caveat that the ledger should carry
    stand_in: str = ""  # how these data fall short of the paper's, so that they reproduce nothing

    # The user's own tables, in place of all that is downloaded but the folds; or of the values alone
    expression: Path | None = None
    samples: Path | None = None
    supplied_columns: dict[str, Column | None] = {}  # `sample` names the ids; the default is the first column
    supplied_expect: Counts | None = None
    obtain: str = ""  # how to get those tables

    @property
    def supplied(self) -> bool:
        return bool(self.samples) or not (self.geo or self.reader or (self.tables and not self.expression))

    @property
    def cdf_file(self) -> Path | None:
        return None if "://" in self.cdf else Path(self.cdf)

    def user_files(self) -> list[Path]:
        cdf = self.cdf_file if self.mas5_from_cel or self.etabm1138 else None
        return [path for path in (self.expression, self.samples, self.labels, cdf) if path]

    def unavailable(self) -> str:
        """Why the dataset cannot be built, or "" if it can."""
        if self.supplied and not (self.expression and self.samples):
            return f"needs the user's own files under `expression` and `samples`. {self.obtain}".strip()
        return ""
