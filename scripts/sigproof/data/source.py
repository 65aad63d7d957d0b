"""Where a cohort's tables are, and how to read them. The Snakefile loads this, so it stays light."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, GetPydanticSchema, model_validator

Role = Literal["sample", "start", "time", "event", "arm", "stratum", "batch", "response", "patient"]
Cell = bool | int | float | str
Listed = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
Cells = Annotated[list[Cell], Listed]
# A name, or for `time` a list of them.
Column = Annotated[Any, GetPydanticSchema(lambda _, schema_of: schema_of(str | list[str] | None))]

DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
TimeUnit = Literal["days", "weeks", "months", "years"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Source(Strict):
    """Where a cohort's tables are, and how to read them."""

    expression: Path | None = None
    samples: Path | None = None
    layer: str | None = None
    geo: Annotated[str, Field(pattern=r"^GSE\d+$")] | None = None
    dataset: str | None = None
    platform: Annotated[str, Field(pattern=r"^GPL\d+$")] | None = None
    feature_map: Path | None = None
    cdf: Path | None = None
    columns: dict[Role, Column] = {}
    subset: dict[str, Cells] = {}
    treatment: Cells | None = None
    control: Cells | None = None
    event_value: Cells | None = None
    competing_value: Cells | None = None
    censored_value: Cells | None = None
    positive: Cells | None = None
    negative: Cells | None = None
    time_unit: TimeUnit | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None

    @model_validator(mode="after")
    def _has_tables(self) -> Self:
        if not (self.geo or self.dataset):
            if not self.expression:
                raise ValueError("give both `expression` and `samples`, or a `geo` series")
            self.samples = self.samples or self.expression
        return self

    @model_validator(mode="after")
    def _has_one_column_for_each_role(self) -> Self:
        for role, names in self.columns.items():
            if isinstance(names, list) and (role != "time" or not names):
                raise ValueError(
                    f"`columns` gives a list as the {role}. Name one column; only the time may have several"
                )
        if self.columns.get("start"):
            self.time_unit = self.time_unit or "days"
        return self
