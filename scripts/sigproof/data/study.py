"""What a study file may say. config/README.md explains each key. The Snakefile loads this, so it stays light."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from sigproof.data.source import Listed, Role, Source

UNNAMED = "external"
NO_MODELS, NCBI = "none", "ncbi"  # as values of `models` and of `feature_map`
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*$")]
Seed = Annotated[int, Field(ge=0)]


class TaskKeys(NamedTuple):
    roles: tuple[Role, ...]  # that every patient needs
    folds: int
    repeats: int
    classes: tuple[str, str]  # for low and high scores
    unused_keys: tuple[str, ...]
    schemes_with_covariates: tuple[str, ...] = ("plain", "covariates")


_OF_TIMES = ("event_value", "competing_value", "censored_value", "time_unit", "date_order", "horizon")
_OF_ARMS = ("endpoint", "treatment", "control", "randomised", "gene_sets")
UNUSED_BY_ENDPOINT = {"survival": ("positive", "negative"), "response": _OF_TIMES}


TASKS = {
    # Covariates may have chosen the arm, so benefit is then tested only among patients alike in them.
    "benefit": TaskKeys(("time", "event", "arm"), 3, 1, ("no benefit", "benefit"), (), ("covariates",)),
    "survival": TaskKeys(
        ("time", "event"), 5, 1, ("low risk", "high risk"), ("positive", "negative", *_OF_ARMS)
    ),
    "response": TaskKeys(("response",), 5, 2, ("non-responder", "responder"), (*_OF_TIMES, *_OF_ARMS)),
}


def _with_settings(models: Any) -> Any:
    """`[forest, gp]` and `forest:` alone both mean default settings."""
    if isinstance(models, str) and models.lower() == NO_MODELS:
        models = NO_MODELS
    if isinstance(models, str | list):
        models = dict.fromkeys([models] if isinstance(models, str) else map(str, models))
    return {name: settings or {} for name, settings in models.items()} if isinstance(models, dict) else models


# A cohort that gives one key of a group takes none of that group from the study.
_SHARED = (
    ("columns",),
    ("treatment", "control"),
    _OF_TIMES[:3],
    ("positive", "negative"),
    ("time_unit",),
    ("date_order",),
    ("layer",),
    ("cdf",),
)


class OtherCohort(Source):
    randomised: bool = False


def _by_name(external: Any) -> Any:
    """One cohort needs no name."""
    plain = isinstance(external, dict) and not all(
        isinstance(value, dict | Source) for value in external.values()
    )
    return {UNNAMED: external} if plain else external or {}


def _named_after_files(known: Any) -> Any:
    """A file, or a list of files, needs no names."""
    if isinstance(known, str | Path | list):
        paths = [Path(str(path)) for path in (known if isinstance(known, list) else [known])]
        if len(named := {Path(path.name.removesuffix(".gz")).stem: path for path in paths}) < len(paths):
            raise ValueError(
                "two files have one name. Give each a name of its own, as in {first: a/genes.txt}"
            )
        return named
    return known or {}


class Procedure(NamedTuple):
    """What a paper may do differently, in order to run as published."""

    as_published: bool = False
    prepare_on: str = "training"
    published_splits: bool = False
    shuffle_arms: bool = False
    shuffle_gene_sets: bool = False
    scores_training: bool = False
    folds_in_one_job: bool = False


class Study(Source):
    task: Literal["benefit", "survival", "response"]
    endpoint: Literal["survival", "response"] | None = None
    models: Annotated[dict[str, dict[str, Any]], BeforeValidator(_with_settings)] = {}
    gene_sets: str | None = None
    genes: Path | list[str] | None = None
    known: Annotated[dict[str, Path | list[str] | dict[str, float]], BeforeValidator(_named_after_files)] = {}
    covariates: Annotated[list[str], Listed] = []
    reference_genes: Annotated[list[str], Listed] = []
    normalize: list[str | dict[str, dict[str, Any] | None]] | None = None
    randomised: bool = False
    horizon: Annotated[list[Annotated[float, Field(gt=0)]], Listed] | None = None
    folds: Annotated[int, Field(ge=2, le=100)] | None = None
    repeats: Annotated[int, Field(ge=1, le=100)] | None = None
    splits: Path | None = None
    cohorts: dict[Name, OtherCohort] = {}
    external: Annotated[dict[Name, OtherCohort], BeforeValidator(_by_name)] = {}
    permutations: Annotated[int, Field(ge=0, le=100_000)] | None = None
    seed: Seed = 1
    simulated: bool = False
    caveat: str = ""

    @model_validator(mode="after")
    def _has_tables(self) -> Self:
        if not self.cohorts:
            return super()._has_tables()  # type: ignore[operator]
        own = ("expression", "samples", "geo", "dataset", "subset", "splits", "folds", "repeats")
        if len(self.cohorts) < 2 or any(getattr(self, key) for key in own):
            raise ValueError(
                f"`cohorts` takes two or more, and leaves each out in turn. It replaces {', '.join(own)}"
            )
        return self

    @model_validator(mode="before")
    @classmethod
    def _says_which_cohorts_are_randomised(cls, keys: Any) -> Any:
        """What the study says holds for each of its `cohorts` that is silent."""
        if not (isinstance(keys, dict) and "randomised" in keys and isinstance(keys.get("cohorts"), dict)):
            return keys
        said = {"randomised": keys["randomised"]}
        return keys | {
            "cohorts": {
                name: said | own if isinstance(own, dict) else own for name, own in keys["cohorts"].items()
            }
        }

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if not self.trains and (len(self.models) > 1 or not self.known):
            raise ValueError(f"`models: {NO_MODELS}` stands alone, and needs `known`, the signatures to test")
        return self

    @model_validator(mode="after")
    def _names_its_treatment(self) -> Self:
        if self.task == "benefit" and not all(
            source.treatment for source in self.training_sources().values()
        ):
            raise ValueError("a benefit study needs `treatment`, the arm of interest")
        return self

    @property
    def procedure(self) -> Procedure:
        return Procedure()

    @property
    def trains(self) -> bool:
        return NO_MODELS not in self.models

    @property
    def schemes(self) -> tuple[str, ...]:
        """`plain` shuffles test whether the models predict, and `covariates` whether they do among like patients."""
        return TASKS[self.task].schemes_with_covariates if self.covariates else ("plain",)

    @property
    def fold_count(self) -> int:
        return len(self.cohorts) or self.folds or TASKS[self.task].folds

    @property
    def repeat_count(self) -> int:
        return self.repeats or TASKS[self.task].repeats

    @property
    def confounded(self) -> bool:
        return self.task == "benefit" and not all(
            source.randomised for source in self.training_sources().values()
        )

    @property
    def confounded_externally(self) -> bool:
        return self.task == "benefit" and not all(other.randomised for other in self.external.values())

    def _read_alike(self, others: dict[str, OtherCohort]) -> dict[str, OtherCohort]:
        """Other cohorts are read like the study's own, unless they say otherwise."""
        return {
            name: other.model_copy(
                update={
                    key: getattr(self, key)
                    for keys in _SHARED
                    if not any(getattr(other, key) for key in keys)
                    for key in keys
                }
            )
            for name, other in others.items()
        }

    def all_sources(self) -> list[Source]:
        """As they were given."""
        return [self, *self.cohorts.values(), *self.external.values()]

    def training_sources(self) -> Mapping[str, "OtherCohort | Study"]:
        return self._read_alike(self.cohorts) or {"": self}

    def external_sources(self) -> dict[str, OtherCohort]:
        return self._read_alike(self.external)

    def label(self) -> str:
        """What every figure of this study must say."""
        simulated = "Simulated data." if self.simulated else ""
        confounded = (
            ("The arms were not randomised, so an effect may be confounded." if self.confounded else "")
            or "The external arms were not randomised, so an effect there may be confounded."
            * self.confounded_externally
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
    folds_in_one_job: bool = False

    @property
    def procedure(self) -> Procedure:
        return Procedure(True, *(getattr(self, key) for key in Procedure._fields[1:]))


def study_from(settings: dict[str, Any]) -> Study:
    """The study that gave these with `model_dump`."""
    return (PaperStudy if "prepare_on" in settings else Study).model_validate(settings)
