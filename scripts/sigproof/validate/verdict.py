"""The answer in plain words."""

import numpy as np
import pandas as pd

from sigproof.data.study import Study
from sigproof.models.registry import CLINICAL, MODELS
from sigproof.validate.metrics import MEASURES
from sigproof.validate.permutation import contenders

LEVEL, EVERYONE_LEVEL, SUBSET_LEVEL = 0.05, 0.04, 0.01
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


def _added_value(model: str, rows: pd.DataFrame, primary: str) -> tuple[bool, list[str]]:
    """Whether the model was tested against the covariates and fell short, and what to say."""
    tests = rows[(rows["model"] == model) & rows["metric"].str.contains("_gain$|^adjusted_")].dropna(
        subset="p"
    )
    if tests.empty:
        return False, []
    p = tests["p_adjusted"].iloc[0]
    clinical = rows[rows["model"].isin(CLINICAL.values()) & (rows["metric"] == primary)]
    alone = [f"The clinical covariates alone reach {_value(row)}." for _, row in clinical.iterrows()]
    finding = "carries" if p <= LEVEL else "was not shown to carry"
    return bool(p > LEVEL), [
        *alone,
        f"The model {model} {finding} information beyond the covariates (p = {p:.2g}).",
    ]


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


def verdict(study: Study, metrics: pd.DataFrame) -> dict:
    """`answer` (yes, no or none), a `headline`, the best `model` and `sentences`. `metrics` has the tests' columns."""
    primary, question = MEASURES[study.task].PRIMARY, _QUESTIONS[study.task]
    name, scale = SCALES[primary]
    rows = metrics[metrics["metric"] == primary]
    rows = rows[rows["model"].isin(contenders(rows["model"]))]
    subject = "The model" if MODELS[rows["model"].iloc[0]].needs_covariates else "Expression"
    inside = _ranked(rows[rows["group"] == "all"], primary)
    best, tried = inside.iloc[0], len(inside)
    allowing = f", allowing for the {tried} models tried" * (tried > 1)
    lead = f"The best signature is {best['model']}. Its" if tried > 1 else f"For {best['model']}, the"
    sentences = [f"{lead} {name} in patients that it was not trained on is {_value(best)}; {scale}."]
    shown = best["evidence"] <= LEVEL if study.permutations else None
    adds_nothing = False
    if study.permutations:
        sentences.append(
            f"Rerunning the whole analysis on {best['permutations']:.0f} shuffled cohorts gives "
            f"p = {best['p_adjusted']:.2g}{allowing}."
        )
        if best["p_adjusted"] <= 1 / (study.permutations + 1):
            sentences[-1] += " That is the smallest p that so many permutations can give."
        if shown and best["lower"] <= (1 if study.task == "benefit" else 0.5) <= best["upper"]:
            sentences.append("The interval errs on the wide side, and still includes no prediction at all.")
        if 1 / (study.permutations + 1) > LEVEL:
            shown = None
        adds_nothing, on_covariates = _added_value(best["model"], metrics[metrics["group"] == "all"], primary)
        sentences += on_covariates
    if study.task == "benefit":
        classes = metrics.query("model == @best.model and metric == 'hr'").set_index("group")
        sentences.append(
            f"The treatment's hazard ratio is {_value(classes.loc['benefit'])} in the {classes['n']['benefit']} "
            f"patients predicted to benefit, and {_value(classes.loc['no benefit'])} in the other "
            f"{classes['n']['no benefit']}."
        )
        if study.permutations:
            subset = metrics.query(
                "model == @best.model and metric == 'hr_against_all' and group == 'benefit'"
            )
            sentences.append(_split_design(classes, subset.iloc[0]))

    where = ""
    if study.external:
        outside = rows[rows["group"] == "external"]
        confirming = _ranked(outside.assign(p_adjusted=np.minimum(outside["p"] * tried, 1)), primary).iloc[0]
        tested = f", with p = {confirming['p_adjusted']:.2g}{allowing}" * bool(pd.notna(confirming["p"]))
        sentences.append(
            f"In the external cohort, the {name} of {confirming['model']} is {_value(confirming)}{tested}."
        )
        if shown and confirming["evidence"] > LEVEL:
            headline = (
                f"{subject} predicts {question} in this cohort, but the external cohort did not confirm it."
            )
            return {"answer": "no", "headline": headline, "model": best["model"], "sentences": sentences}
        shown, where = confirming["evidence"] <= LEVEL, " in the external cohort"

    if shown is None:
        answer, headline = "none", "No verdict: that takes at least 19 permutations, or an external cohort."
    elif not shown:
        answer, headline = "no", f"This study does not show that {subject.lower()} predicts {question}."
    elif study.confounded:
        answer, headline = (
            "yes",
            f"{subject} marks patients who differ more between the arms{where}, but the arms were not randomised.",
        )
    else:
        but = ", but was not shown to add to the clinical covariates" * adds_nothing
        answer, headline = "yes", f"{subject} predicts {question}{where}{but}."
    return {"answer": answer, "headline": headline, "model": best["model"], "sentences": sentences}
