"""The answer in plain words."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from sigproof.data.study import Study
from sigproof.models.registry import CLINICAL
from sigproof.signature.scoring import Signature
from sigproof.study.metrics import MEASURES

LEVEL, EVERYONE_LEVEL, SUBSET_LEVEL = 0.05, 0.04, 0.01
_NOTABLE_HEAD_START = 0.03  # of a C-index or AUC
_QUESTIONS = {
    "benefit": "who benefits from the treatment",
    "survival": "survival",
    "response": "who responds",
}
SCALES = {
    "interaction_hr": (
        "interaction hazard ratio",
        "1 means that the treatment does the same in both classes",
    ),
    "c_index": ("C-index", "0.5 is chance and 1 is perfect"),
    "auc": ("AUC", "0.5 is chance and 1 is perfect"),
}


def _reads_covariates(signature: Signature) -> bool:
    """A benefit model only adjusts for them."""
    return signature.task != "benefit" and bool(getattr(signature.estimator, "covariates", None))


def contenders(signatures: Mapping[str, Signature]) -> set[str]:
    """The models that the verdict chooses from: those that could not predict from the covariates alone, if any."""
    on_expression = {name for name, signature in signatures.items() if not _reads_covariates(signature)}
    return on_expression or set(signatures) - set(CLINICAL.values()) or set(signatures)


def _value(row: pd.Series) -> str:
    if pd.isna(row["estimate"]):
        return f"not estimable ({row['reason']})"
    interval = "" if pd.isna(row["lower"]) else f" (95% interval {row['lower']:.2f} to {row['upper']:.2f})"
    return f"{row['estimate']:.2f}{interval}"


def _ranked(rows: pd.DataFrame, primary: str) -> pd.DataFrame:
    """The strongest evidence first. `strength` is positive when the estimate points the right way."""
    strength = 1 - rows["estimate"] if primary == "interaction_hr" else rows["estimate"] - 0.5
    rows = rows.assign(strength=strength, evidence=rows["p_adjusted"].where(strength > 0).fillna(1))
    return rows.sort_values(["evidence", "strength"], ascending=[True, False], kind="stable")


def _added_value(model: str, metrics: pd.DataFrame) -> float:
    """The p-value for what the model adds to the covariates, or NaN if that was not tested."""
    rows = metrics.query("model == @model and group == 'all'").dropna(subset="p")
    return rows["p_adjusted"][rows["metric"].str.contains("_gain$|^adjusted_")].min()


def _allowing_for(tried: int) -> str:
    return f", allowing for the {tried} models tried" if tried > 1 else ""


def _on_permutations(study: Study, row: pd.Series, tried: int, has_cells: bool) -> Iterator[str]:
    smallest = row["p_adjusted"] <= 1 / (study.permutations + 1)
    yield (
        f"Rerunning the whole analysis on {row['permutations']:.0f} shuffled cohorts gives "
        f"p = {row['p_adjusted']:.2g}{_allowing_for(tried)}."
    ) + (" That is the smallest p that so many permutations can give." if smallest else "")
    if study.task != "benefit" and has_cells and row["shuffled_mean"] > 0.5 + _NOTABLE_HEAD_START:
        yield (
            f"The shuffled cohorts keep their strata and batches, and reach {row['shuffled_mean']:.2f} on average. "
            "That, and not 0.5, is the figure to beat."
        )
    if row["evidence"] <= LEVEL and row["lower"] <= (1 if study.task == "benefit" else 0.5) <= row["upper"]:
        yield "The interval errs on the wide side, and still includes no prediction at all."


def _on_covariates(model: str, rows: pd.DataFrame, p: float) -> Iterator[str]:
    for _, row in rows[rows["model"].isin(CLINICAL.values()) & (rows["group"] == "all")].iterrows():
        yield f"The clinical covariates alone reach {_value(row)}."
    finding = "carries" if p <= LEVEL else "was not shown to carry"
    yield f"The model {model} {finding} information beyond the covariates (p = {p:.2g})."


def _split_design(ratios: pd.DataFrame, subset: pd.Series) -> str:
    """`subset` tests whether the class gains more than a class picked from shuffled profiles."""
    everyone = ratios.loc["all"]
    if everyone["p"] <= EVERYONE_LEVEL and everyone["estimate"] < 1:
        outcome = f"treated patients do better in the cohort as a whole (p = {everyone['p']:.2g})"
    elif subset["p_adjusted"] <= SUBSET_LEVEL and ratios.loc["benefit", "upper"] < 1:
        outcome = f"treated patients do better in the predicted subset (p = {subset['p_adjusted']:.2g})"
    elif subset["permutations"] < 1 / SUBSET_LEVEL - 1 and subset["p"] <= 1 / (subset["permutations"] + 1):
        outcome = "no benefit is shown in everyone, and the subset's test needs at least 99 permutations"
    else:
        outcome = "no benefit is shown in everyone or in the predicted subset"
    return (
        f"Under the split design ({EVERYONE_LEVEL} for everyone, {SUBSET_LEVEL} for the subset), {outcome}."
    )


def _on_classes(study: Study, model: str, metrics: pd.DataFrame) -> Iterator[str]:
    classes = metrics.query("model == @model and metric == 'hr'").set_index("group")
    yield (
        f"The treatment's hazard ratio is {_value(classes.loc['benefit'])} in the {classes['n']['benefit']} "
        f"patients predicted to benefit, and {_value(classes.loc['no benefit'])} in the other "
        f"{classes['n']['no benefit']}."
    )
    if study.permutations:
        subset = metrics.query("model == @model and metric == 'hr_against_all' and group == 'benefit'")
        yield _split_design(classes, subset.iloc[0])


def _reported(inside: pd.DataFrame, outside: pd.DataFrame) -> str:
    """The best model in cross-validation, among those that an external cohort confirms if there are any."""
    confirmed = inside[inside.index.isin(outside.index[outside["evidence"] <= LEVEL])]
    return (confirmed if len(confirmed) else inside).index[0]


def _answer(study: Study, subject: str, shown: bool, confirmed: bool, adds_nothing: bool) -> tuple[str, str]:
    """`shown` is by the permutations, and `confirmed` by the external cohort, which has the last word."""
    question = _QUESTIONS[study.task]
    if not study.external and 1 / (study.permutations + 1) > LEVEL:
        return "none", "No verdict: that takes at least 19 permutations, or an external cohort."
    if not (shown or confirmed):
        return "no", f"This study does not show that {subject.lower()} predicts {question}."
    claim = "marks patients who differ more between the arms" if study.confounded else f"predicts {question}"
    where = " in the external cohort" if confirmed else " in this cohort" if study.external else ""
    refuted = bool(study.external) and not confirmed
    limits = {
        "was not shown to add to the clinical covariates": adds_nothing,
        "the arms were not randomised": study.confounded,
        "the external cohort did not confirm it": refuted,
    }
    but = ", and ".join(limit for limit, holds in limits.items() if holds)
    return "no" if refuted else "yes", f"{subject} {claim}{where}{f', but {but}' if but else ''}."


def verdict(
    study: Study, metrics: pd.DataFrame, signatures: Mapping[str, Signature], has_cells: bool
) -> dict:
    """`answer` (yes, no or none), a `headline`, and `sentences` about one `model`.

    `metrics` has the tests' columns. `has_cells` says whether shuffling was confined to strata or batches.
    """
    primary, judged = MEASURES[study.task].PRIMARY, contenders(signatures)
    (name, scale), tried = SCALES[primary], len(judged)
    rows = metrics[metrics["metric"] == primary]
    candidates = rows[rows["model"].isin(judged)].set_index("model")
    inside = _ranked(candidates[candidates["group"] == "all"], primary)
    external = candidates[candidates["group"] == "external"]
    outside = _ranked(external.assign(p_adjusted=np.minimum(external["p"] * tried, 1)), primary)
    model = _reported(inside, outside)
    best, added = inside.loc[model], _added_value(model, metrics)

    rank = (
        "best signature" if model == inside.index[0] else "best signature that the external cohort confirms"
    )
    lead = f"The {rank} is {model}. Its" if tried > 1 else f"For {model}, the"
    sentences = [f"{lead} {name} in patients that it was not trained on is {_value(best)}; {scale}."]
    if study.permutations:
        sentences += _on_permutations(study, best, tried, has_cells)
    if pd.notna(added):
        sentences += _on_covariates(model, rows, added)
    if study.task == "benefit":
        sentences += _on_classes(study, model, metrics)
    if study.external:
        row = outside.loc[model]
        tested = f", with p = {row['p_adjusted']:.2g}{_allowing_for(tried)}" if pd.notna(row["p"]) else ""
        sentences.append(f"In the external cohort, the {name} of {model} is {_value(row)}{tested}.")
    if aside := sorted(set(signatures) - judged - set(CLINICAL.values())):
        sentences.append(f"Left out of this answer, for reading the covariates too: {', '.join(aside)}.")

    subject = "The model" if _reads_covariates(signatures[model]) else "Expression"
    shown, confirmed = ((tests["evidence"] <= LEVEL).get(model, False) for tests in (inside, outside))
    answer, headline = _answer(study, subject, shown, confirmed, added > LEVEL)
    return {"answer": answer, "headline": headline, "model": model, "sentences": sentences}
