"""What a study file may say. config/README.md explains each key. The Snakefile loads this, so it stays light."""

from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from sigproof.data.source import Listed, Role, Source

Seed = Annotated[int, Field(ge=0)]


class Task(NamedTuple):
    roles: tuple[Role, ...]  # that every patient needs
    folds: int
    repeats: int
    classes: tuple[str, str]  # for low and high scores


TASKS = {
    "benefit": Task(("time", "event", "arm"), 3, 1, ("no benefit", "benefit")),
    "survival": Task(("time", "event"), 5, 1, ("low risk", "high risk")),
    "response": Task(("response",), 5, 2, ("non-responder", "responder")),
}


def _with_settings(models: Any) -> Any:
    """`[forest, gp]` and `forest:` alone both mean default settings."""
    if isinstance(models, str | list):
        models = dict.fromkeys([models] if isinstance(models, str) else map(str, models))
    return {name: settings or {} for name, settings in models.items()} if isinstance(models, dict) else models


class Procedure(NamedTuple):
    """What a paper may do differently, in order to run as published."""

    as_published: bool = False
    prepare_on: str = "training"
    published_splits: bool = False
    shuffle_arms: bool = False
    shuffle_gene_sets: bool = False
    scores_training: bool = False


class Study(Source):
    task: Literal["benefit", "survival", "response"]
    endpoint: Literal["survival", "response"] | None = None
    models: Annotated[dict[str, dict[str, Any]], BeforeValidator(_with_settings)] = {}
    gene_sets: str = "go"
    covariates: Annotated[list[str], Listed] = []
    reference_genes: Annotated[list[str], Listed] = []
    normalize: list[str | dict[str, dict[str, Any] | None]] | None = None
    randomised: bool = False
    horizon: Annotated[float, Field(gt=0)] | None = None
    folds: Annotated[int, Field(ge=2, le=100)] | None = None
    repeats: Annotated[int, Field(ge=1, le=100)] | None = None
    splits: Path | None = None
    external: Source | None = None
    permutations: Annotated[int, Field(ge=0, le=100_000)] = 99
    seed: Seed = 1
    simulated: bool = False
    caveat: str = ""

    @model_validator(mode="after")
    def _names_its_treatment(self) -> Self:
        if self.task == "benefit" and not self.treatment:
            raise ValueError("a benefit study needs `treatment`, the arm of interest")
        return self

    @property
    def procedure(self) -> Procedure:
        return Procedure()

    @property
    def uses_gene_sets(self) -> bool:
        return self.task == "benefit"

    @property
    def fold_count(self) -> int:
        return self.folds or TASKS[self.task].folds

    @property
    def repeat_count(self) -> int:
        return self.repeats or TASKS[self.task].repeats

    @property
    def confounded(self) -> bool:
        return self.task == "benefit" and not self.randomised

    def external_source(self) -> Source:
        """The external cohort, read like the study's own unless it says otherwise."""
        assert self.external is not None
        shared = ("columns", "treatment", "event_value", "positive", "time_unit", "cdf")
        return self.external.model_copy(
            update={key: getattr(self, key) for key in shared if getattr(self.external, key) in (None, {})}
        )

    def label(self) -> str:
        """What every figure of this study must say."""
        simulated = "Simulated data." if self.simulated else ""
        confounded = (
            "The arms were not randomised, so an effect may be confounded." if self.confounded else ""
        )
        return " ".join(filter(None, [simulated, confounded, self.caveat])).strip()


class PaperStudy(Study):
    """A paper's study may do what a user's may not, in order to run as published."""

    permutations: Annotated[int, Field(ge=0, le=100_000)] = 0
    prepare_on: Literal["training", "everyone"] = "training"
    published_splits: bool = False
    shuffle_arms: bool = False
    shuffle_gene_sets: bool = False
    scores_training: bool = False

    @property
    def procedure(self) -> Procedure:
        return Procedure(True, *(getattr(self, key) for key in Procedure._fields[1:]))


def study_from(settings: dict[str, Any]) -> Study:
    """The study that gave these with `model_dump`."""
    return (PaperStudy if "prepare_on" in settings else Study).model_validate(settings)
