"""What a signature records about its training, so that it can judge new patients and explain itself."""

from importlib.metadata import version

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.gene_ids import FeatureMap, matched
from sigproof.data.study import Study
from sigproof.models.plan import models_of
from sigproof.models.registry import MODELS
from sigproof.prepare.kinds import UNLOGGED, evenly
from sigproof.signature.covariates import limits_of
from sigproof.signature.digests import FEATURES, Digests, telling_features
from sigproof.signature.gaps import zero_shares_of
from sigproof.signature.patient_values import without_patients
from sigproof.signature.scoring import Signature
from sigproof.signature.shares import ignores_level, score_shares

_RECORDED_PACKAGES = (
    "sigproof",
    "numpy",
    "pandas",
    "scipy",
    "scikit-learn",
    "numba",
    "snakemake",
)


def versions() -> dict[str, str]:
    return {package: version(package) for package in _RECORDED_PACKAGES}


def _record_shares(signature: Signature, cohort: Cohort) -> None:
    preparation, rows = signature.preparation, evenly(len(cohort.samples), 600)
    X = preparation.transform(cohort.expression[rows], cohort.samples.get("batch"), signature.features)
    score = signature.raw_scores_of
    sd = preparation.output_sd_[preparation.features_out_.get_indexer(X.columns)]
    signature.shares = score_shares(score, X.to_numpy(), sd)
    signature.ignores_level = preparation.gives_plain_logs and ignores_level(score, X.to_numpy())


def _digests(signature: Signature, expression: pd.DataFrame) -> Digests | None:
    """Of the model's own features first, which new files must have, and of the widest, which rounding spares."""
    spread = expression[evenly(len(expression), 64)].std().sort_values(ascending=False, kind="stable")
    candidates = spread.index[np.argsort(~spread.index.isin(signature.features), kind="stable")]
    features = telling_features(expression[candidates[:500]])
    unlogged = signature.preparation.scale_.kind in UNLOGGED
    return Digests(expression[features], unlogged) if len(features) == FEATURES else None


def _maps(cohort: Cohort) -> list[FeatureMap]:
    """Each of the study's once, for the genes that were trained on."""
    maps: list[FeatureMap] = []
    for own in (each for other in (cohort, *cohort.external.values()) for each in other.feature_maps):
        used = [
            gene
            for genes in matched(cohort.expression.columns, own.genes.unique()).values()
            for gene in genes
        ]
        genes = own.genes[own.genes.isin(used)]
        if not any(genes.equals(other.genes) for other in maps):
            maps.append(FeatureMap(genes, own.summed))
    return maps


def frozen(signature: Signature, study: Study, cohort: Cohort) -> Signature:
    """Complete a signature that was fitted on the whole cohort."""
    name = signature.model
    if signature.features:
        _record_shares(signature, cohort)
        signature.zero_shares = zero_shares_of(cohort.expression, signature.preparation.features_in_)
        signature.digests = _digests(signature, cohort.profiles)
        signature.feature_maps, signature.symbols = _maps(cohort), cohort.genes
    signature.covariate_limits = limits_of(cohort.covariates)
    signature.estimator = without_patients(signature.estimator)
    signature.training_scores = np.sort(signature.training_scores)
    signature.sample_column = study.columns.get("sample") or "sample"
    signature.batch_column = study.columns.get("batch") or "batch"
    signature.provenance = {
        "trained_on": [
            path.name
            for source in study.training_sources().values()
            for path in (source.expression, source.samples)
            if path
        ],
        "samples": len(cohort.samples),
        "features": len(signature.features),
        "batches": sorted(set(cohort.samples.get("batch", ()))),
        "arms": list(cohort.arms) if "arm" in cohort.samples else None,
        "time_unit": study.time_unit,
        "longest_time": float(cohort.samples["time"].max()) if "time" in cohort.samples else None,
        "outcome": cohort.outcome,
        "caveat": study.label(),
        "preparation": signature.preparation.describe(),
        "settings": MODELS[name].fixed | models_of(study)[name],
        "no_signature": signature.estimator.no_signature_,
        "patient_values": signature.patient_values,
        "seed": study.seed,
        "versions": versions(),
    }
    return signature
