"""The panel as a page that scores one patient. templates/calculator.js repeats `Signature.predict` for it."""

from typing import Any

import numpy as np
import pandas as pd

from sigproof.data.study import TASKS
from sigproof.figures.pages import rendered
from sigproof.prepare import kinds
from sigproof.report.anonymous import without_ids
from sigproof.report.panel import PanelReport, gene_labels
from sigproof.signature.gaps import MOST_FILLED
from sigproof.signature.scoring import Signature

_SCALE = (
    "lowest",
    "highest",
    "whole",
    "per_million",
    "usual_distance",
    "usual_shift",
    "least_spread",
    "most_spread",
)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _batches(signature: Signature) -> list[dict[str, Any]]:
    """What preparation adds to each gene, and puts in place of a missing value. It is a shift, so probing finds it."""
    preparation, features, found = signature.preparation, signature.features, []
    probes = pd.DataFrame([[1.0] * len(features), [np.nan] * len(features)], columns=features)
    for batch in signature.provenance["batches"] if preparation.corrects_batches else [None]:
        one, missing = preparation.transform(probes, pd.Series([batch] * 2), features).to_numpy()
        found.append({"name": batch, "shift": one - (not preparation.takes_logs), "fill": missing})
    return found


def _scale(signature: Signature) -> dict[str, Any]:
    preparation, scale = signature.preparation, signature.preparation.scale_
    inputs = preparation.features_in_.get_indexer(pd.Index(signature.features))
    outputs = preparation.features_out_.get_indexer(pd.Index(signature.features))
    assert signature.zero_shares is not None
    return {key: getattr(scale, key) for key in _SCALE} | {
        "kind": scale.kind,
        "often_negative": scale.often_negative,
        "is": {
            name.lower(): scale.kind == getattr(kinds, name)
            for name in ("COUNTS", "LINEAR", "CENTRED", "SCORES")
        },
        "levelled": scale.levelled or signature.ignores_level,
        "probes": kinds.are_probes(preparation.features_in_),
        "features": len(scale.mean),
        "measured": np.isfinite(scale.mean).sum(),
        "mean": scale.mean[inputs],
        "sd": scale.sd[inputs],
        "zero_shares": signature.zero_shares[inputs],
        "prepared_mean": preparation.output_mean_[outputs],
        "prepared_sd": preparation.output_sd_[outputs],
    }


def _outlook(signature: Signature) -> dict[str, Any]:
    outlook, limits = signature.outlook, signature.covariate_limits or {}
    if outlook is None:
        return {"forecasts": {}, "covariates": [], "quantity": "", "curve": None}
    own = getattr(signature.estimator, "calibration_", None) if outlook.quantity == "survival" else None
    return {key: getattr(outlook, key) for key in ("lowest", "mean", "highest", "quantity")} | {
        "forecasts": {name: vars(each) for name, each in outlook.forecasts.items() if name != "clinical"},
        "curve": own and {"slope": own.slope, "times": own.times, "hazard": own.baselines[0]},
        "covariates": [
            {"name": name, "levels": levels, "limits": limits.get(name)}
            for name, levels in outlook.encoder.levels_.items()
        ],
        "coded_means": outlook.encoder.means_,
    }


def calculator_of(panel: PanelReport, name: str, headline: str) -> str:
    signature, view, shown = panel.signature, panel.view, panel.shown
    *weights, constant = signature.estimator.formula()["weight"]
    values, counts = np.unique(signature.training_scores, return_counts=True)
    about = signature.provenance
    model = {
        "features": signature.features,
        "labels": gene_labels(view, signature.features),
        "weights": weights,
        "constant": constant,
        "cutoff": panel.formula["cutoff"].iloc[0],
        "classes": TASKS[signature.task].classes,
        "percentiles": {"scores": values, "ranks": (counts.cumsum() - counts / 2) / counts.sum()},
        "shares": signature.shares,
        "most_filled": MOST_FILLED,
        "ignores_level": signature.ignores_level,
        "takes_logs": signature.preparation.takes_logs,
        "batches": _batches(signature),
        "scale": _scale(signature),
        "outlook": _outlook(signature),
        **{key: about[key] for key in ("arms", "time_unit", "longest_time")},
        "horizon": min(view.horizon, about["longest_time"] or 0),
    }
    primary = shown.task.primary
    evidence = [
        f"The panel's {primary.name} {setting.where} was {shown.phrase(setting.row(panel.model, primary))}."
        for setting in view.summaries
    ]
    if not view.inside.calls[panel.model][0].risks:
        evidence.append("Its probabilities come from the final fit alone, and were not cross-validated.")
    checks = view.tables["checks"]
    evidence += map(without_ids, checks["finding"][checks["doubt"] & (checks["model"] == panel.model)])
    texts = {"name": name, "caveat": view.study.label(), "headline": headline, "takes": panel.takes()}
    return rendered(
        "calculator.html", texts | {"panel": _plain(model), "evidence": evidence, "rule": panel.rule()}
    )
