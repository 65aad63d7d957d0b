"""What a signature's file may hold, and how the objects of older files become today's."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple

from sigproof.models.registry import MODELS

# Stored name → class, under sigproof. A registered model's own class needs no entry.
PARTS = {
    "Signature": "signature.scoring:Signature",
    "Digests": "signature.digests:Digests",
    "FeatureMap": "data.gene_ids:FeatureMap",
    "Preparation": "prepare.pipeline:Preparation",
    "TrainingScale": "prepare.scales:TrainingScale",
    "Combat": "prepare.combat:Combat",
    "Fill": "prepare.steps:Fill",
    "Filter": "prepare.steps:Filter",
    "Log2": "prepare.steps:Log2",
    "Quantile": "prepare.steps:Quantile",
    "Rank": "prepare.steps:Rank",
    "ReferenceGenes": "prepare.steps:ReferenceGenes",
    "Scale": "prepare.steps:Scale",
    "SizeFactors": "prepare.steps:SizeFactors",
    "Unlog": "prepare.steps:Unlog",
    "ClassificationForest": "models.forest.targets:ClassificationForest",
    "CovariateEncoder": "models.covariates:CovariateEncoder",
    "HazardForecast": "models.forecast:HazardForecast",
    "OddsForecast": "models.forecast:OddsForecast",
    "Outlook": "models.outlook:Outlook",
    "HazardCalibration": "stats.score_calibration:HazardCalibration",
    "OddsCalibration": "stats.score_calibration:OddsCalibration",
    "PanelFormula": "models.panel.formula:PanelFormula",
    "ForestVote": "models.label_baselines:ForestVote",
    "GaussianProcess": "models.gaussian_process.solver:GaussianProcess",
    "JointMixture": "models.mixture.joint:JointMixture",
    "NearestMean": "models.label_baselines:NearestMean",
    "RadialMachine": "models.label_baselines:RadialMachine",
    "SetClassifier": "models.gesture.search:SetClassifier",
    "Terms": "models.interaction.terms:Terms",
}


class Change(NamedTuple):
    """What one format changed in one stored type."""

    name: str = ""  # its new stored name
    renamed: Mapping[str, str] = {}
    dropped: tuple[str, ...] = ()
    added: Mapping[str, Any] = {}  # a value, or a function of the old attributes


# Format → the stored name before it → its change. Once a format is released, start the next.
MIGRATIONS: dict[int, dict[str, Change]] = {
    2: {
        "Preparation": Change(added={"reference_genes": [], "scaled": True, "features": None}),
        "ClinicalModel": Change(added={"regression": "guanrank"}),
        "TrainingScale": Change(
            added={"levelled": lambda old: old["kind"] == "raw counts", "per_million": False}
        ),
        "Signature": Change(
            added=dict.fromkeys(
                ["shares", "zero_shares", "covariate_limits", "digests", "outlook", "symbols"]
            )
            | {
                "ignores_level": False,
                "feature_maps": lambda old: [],
                "study_covariates": lambda old: old["covariates"],
            }
        ),
    },
}
FORMAT = max(MIGRATIONS)


def migrated(written_in: int, name: str, attributes: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    for number, changes in MIGRATIONS.items():
        if number > written_in and (change := changes.get(name)):
            added = {key: new(attributes) if callable(new) else new for key, new in change.added.items()}
            kept = (key for key in attributes if key not in change.dropped)
            attributes = {change.renamed.get(key, key): attributes[key] for key in kept} | added
            name = change.name or name
    return name, attributes


def stored_class(name: str) -> type:
    """Imports only what the file names, and raises KeyError for any class that is not listed."""
    if name in PARTS:
        return resolve_name(f"sigproof.{PARTS[name]}")
    return {model.estimator: model for model in MODELS.values()}[name].load()


def stored_name(kind: type) -> str:
    for name, home in PARTS.items():
        if f"sigproof.{home}" == f"{kind.__module__}:{kind.__qualname__}":
            return name
    if any(model.estimator == kind.__name__ and model.load() is kind for model in MODELS.values()):
        return kind.__name__
    raise TypeError(f"A signature cannot hold a {kind.__name__}. Add it to PARTS in signature/format.py.")
