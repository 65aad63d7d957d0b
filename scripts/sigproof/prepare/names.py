"""The names and settings of the preparation steps, light enough to import while validating a study file."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sigproof.errors import InputError, suggest

StepSpec = str | Mapping[str, Mapping[str, Any] | None]
_Rule = tuple[str, Callable[[Any], bool]]

_AT_LEAST_ZERO: _Rule = ("a number of 0 or more", lambda value: type(value) in (int, float) and value >= 0)
SETTINGS: dict[str, dict[str, _Rule]] = {
    "mas5": {},
    "log2": {"offset": _AT_LEAST_ZERO, "floor": _AT_LEAST_ZERO},
    "deseq2": {},
    "quantile": {},
    "rank": {},
    "combat": {
        "reference": ("the name of a batch", lambda value: type(value) in (str, int)),
        "mean_only": ("true or false", lambda value: type(value) is bool),
    },
    "filter": {
        "min_variance": _AT_LEAST_ZERO,
        "top": ("a whole number of 1 or more", lambda value: type(value) is int and value >= 1),
    },
    "scale": {},
}


def _name_and_settings(step: StepSpec) -> tuple[str, dict[str, Any]]:
    entries = list(step.items()) if isinstance(step, Mapping) else [(step, None)]
    if len(entries) != 1 or not isinstance(entries[0][1], Mapping | None):
        raise InputError(f"normalize: write {step!r} as a name, or like {{filter: {{top: 5000}}}}.")
    name, settings = str(entries[0][0]), dict(entries[0][1] or {})
    if name not in SETTINGS:
        raise InputError(f"normalize: there is no step {name!r}. {suggest(name, SETTINGS)}")
    for key, value in settings.items():
        if key not in SETTINGS[name]:
            cure = suggest(key, SETTINGS[name]) if SETTINGS[name] else "It takes none."
            raise InputError(f"normalize: {name} has no setting {key!r}. {cure}")
        expected, is_valid = SETTINGS[name][key]
        if not is_valid(value):
            raise InputError(f"normalize: {name}'s {key} must be {expected}, not {value!r}.")
    return name, settings


def check_steps(steps: Sequence[StepSpec] | None) -> list[tuple[str, dict[str, Any]]]:
    """Each step's name and settings, in order. Raises InputError for a list that cannot be run."""
    if isinstance(steps, str | Mapping):
        raise InputError(f"normalize must be a list, such as [log2, scale], not {steps!r}.")
    checked = [_name_and_settings(step) for step in steps or ()]
    names = [name for name, _ in checked]
    for position, name in enumerate(names):
        before = set(names[:position])
        if name in before - {"filter"}:
            raise InputError(f"normalize: {name} is listed twice. Keep one.")
        if name == "mas5" and before:
            raise InputError("normalize: mas5 reads the CEL files, so it must come first.")
        if name == "deseq2" and before - {"filter"}:
            raise InputError("normalize: deseq2 needs raw counts, so only filter may come before it.")
    return checked
