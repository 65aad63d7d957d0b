"""What a fitted model keeps of single patients: dropped where scoring allows, and otherwise declared."""

from collections.abc import Iterator
from copy import copy
from typing import Any

# Class → what its fit leaves by patient and scoring never reads. Subclasses count too.
_UNNEEDED = {
    "Estimator": ("training_scores_",),
    "FloWPS": ("baseline_scores_", "untrimmed_scores_"),
    "Forest": ("bags_", "oob_scores_"),
    "GaussianProcess": ("leave_one_out_",),
    "JointMixture": ("labels",),
    "LabelClassifier": ("labels_",),
    "SetClassifier": ("prototypes",),
}
_MARKERS = "every training patient's marker genes and response"
# Class → an attribute that scoring needs, and what it holds unless it is empty.
_HELD = {
    "ClassificationForest": ("nodes_", "trees whose leaves describe single training patients"),
    "FloWPS": ("values_", _MARKERS),
    "GaussianProcess": (
        "basis_",
        "every training patient's expression, with a weight that shows their outcome",
    ),
    "MarkerClassifier": ("labels_", _MARKERS),
    "NearestNeighbor": ("values_", _MARKERS),
    "RadialMachine": ("vectors", "the expression and benefit label of the patients who are support vectors"),
    "RiskModel": ("event_times", "the times of the training events"),
    "SetClassifier": ("centres", "the expression of the treated patients who are its prototypes"),
    "SurvivalForest": ("steps_", "the times of the training events, by leaf"),
}


def _class_names(value: object) -> list[str]:
    own = type(value).__module__.startswith("sigproof.")
    return [kind.__name__ for kind in type(value).__mro__] if own else []


def without_patients(value: Any) -> Any:
    """A copy of a fitted model in which the unneeded attributes are empty."""
    if isinstance(value, dict):
        return {key: without_patients(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(item if type(item) is str else without_patients(item) for item in value)
    if not _class_names(value) or not hasattr(value, "__dict__"):
        return value
    unneeded = {attribute for name in _class_names(value) for attribute in _UNNEEDED.get(name, ())}
    bare = copy(value)
    for attribute, item in vars(value).items():
        emptied = attribute in unneeded and item is not None
        vars(bare)[attribute] = copy(item[:0]) if emptied else without_patients(item)
    return bare


def _held(value: Any) -> Iterator[str]:
    for name in _class_names(value):
        if name in _HELD and len(getattr(value, _HELD[name][0], ())):
            yield _HELD[name][1]
    parts = getattr(value, "__dict__", {}) if _class_names(value) else value
    if isinstance(parts, dict | list | tuple):
        for part in parts.values() if isinstance(parts, dict) else parts:
            yield from _held(part)


def patient_values_in(estimator: Any) -> str:
    held = "; and ".join(dict.fromkeys(_held(estimator)))
    return held and f"This signature holds {held}. Share it as you would the cohort."
