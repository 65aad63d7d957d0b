"""What a signature records about its training, so that it can judge new patients and explain itself."""

from importlib.metadata import version

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.models.registry import MODELS, models_of
from sigproof.signature.scoring import Signature

_RECORDED_PACKAGES = (
    "sigproof",
    "numpy",
    "pandas",
    "scipy",
    "scikit-learn",
    "numba",
    "lifelines",
    "snakemake",
)


def versions() -> dict[str, str]:
    return {package: version(package) for package in _RECORDED_PACKAGES}


def frozen(signature: Signature, study: Study, cohort: Cohort) -> Signature:
    """Complete a signature that was fitted on the whole cohort."""
    name = signature.model
    signature.sample_column = study.columns.get("sample") or "sample"
    signature.batch_column = study.columns.get("batch") or "batch"
    signature.provenance = {
        "trained_on": [path.name for path in (study.expression, study.samples) if path],
        "samples": len(cohort.samples),
        "batches": sorted(set(cohort.samples.get("batch", ()))),
        "arms": list(cohort.arms) if study.task == "benefit" else None,
        "time_unit": study.time_unit,
        "longest_time": float(cohort.samples["time"].max()) if "time" in cohort.samples else None,
        "outcome": cohort.outcome,
        "caveat": study.label(),
        "preparation": signature.preparation.describe(),
        "settings": MODELS[name].fixed | models_of(study)[name],
        "no_signature": signature.estimator.no_signature_,
        "seed": study.seed,
        "versions": versions(),
    }
    return signature
