"""Which models a study runs, and how they are tested. The Snakefile loads this, so it stays light."""

from typing import Any, NamedTuple

from sigproof.data.study import Study
from sigproof.models.registry import CLINICAL, MODELS

MANY_PERMUTATIONS, FEW_PERMUTATIONS = 999, 99


class Family(NamedTuple):
    """Models whose tests allow for each other, and which are therefore shuffled equally often."""

    models: tuple[str, ...]
    permutations: int
    after: str = ""  # they count only if this model does


def models_of(study: Study) -> dict[str, dict[str, Any]]:
    """The models that a study runs, with the user's settings."""
    if not study.trains:
        return {}
    models = study.models or {
        name: {} for name, model in MODELS.items() if study.task in model.tasks and model.default
    }
    if study.covariates and study.task in CLINICAL and not study.procedure.as_published:
        name, settings = CLINICAL[study.task]
        return models | {name: settings | models.get(name, {})}
    return models


def gene_sets_of(study: Study) -> str:
    """The Gene Ontology is downloaded unasked only for a model that cannot do without sets."""
    return study.gene_sets or (
        "go" if any(MODELS[name].needs_gene_sets for name in models_of(study)) else "none"
    )


def is_quick(study: Study, name: str) -> bool:
    """Shuffles that are fitted together all get the study's covariates."""
    return MODELS[name].quick and "covariates" not in models_of(study)[name]


def reading_covariates(study: Study) -> list[str]:
    """The models that could predict without expression."""
    return [
        name
        for name, settings in models_of(study).items()
        if MODELS[name].reads_covariates and settings.get("covariates", study.covariates)
    ]


def families_of(study: Study) -> list[Family]:
    """The verdict rests on the first: the model named beforehand or, without it, the best of those on expression."""
    models, reading = list(models_of(study)), reading_covariates(study)
    lead = [name for name in models if MODELS[name].leads][:1]
    followers = [name for name in models if lead and MODELS[name].follows]
    rivals = [name for name in models if name not in (*lead, *followers, *reading)]
    if not lead and not rivals:
        rivals = [name for name in models if not MODELS[name].clinical] or models
    groups = [lead, *([name] for name in followers), rivals]
    groups += [[name] for name in models if name not in (*lead, *followers, *rivals)]

    def permutations(names: list[str]) -> int:
        usual = MANY_PERMUTATIONS if all(is_quick(study, name) for name in names) else FEW_PERMUTATIONS
        return usual if study.permutations is None else study.permutations

    return [
        Family(tuple(names), permutations(names), lead[0] if names[0] in followers else "")
        for names in groups
        if names
    ]


def most_permutations(study: Study) -> int:
    """Of the cross-validation."""
    return max((family.permutations for family in families_of(study)), default=0)


def known_permutations(study: Study) -> int:
    return MANY_PERMUTATIONS if study.permutations is None else study.permutations


def rival_of(study: Study) -> str:
    """The model that known signatures are compared with. It is named beforehand, as the best would flatter us."""
    return next((family.models[0] for family in families_of(study)), "")
