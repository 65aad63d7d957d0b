from types import SimpleNamespace

import pandas as pd
import pytest
from sigproof.study.verdict import verdict

from sigproof.data.study import Study

EXTERNAL = {"external": {"dataset": "second"}}


def judged(task, rows, **keys):
    """`rows` are model, group, metric, estimate and p."""
    metrics = pd.DataFrame(rows, columns=["model", "group", "metric", "estimate", "p"])
    metrics = metrics.assign(
        lower=metrics["estimate"] - 0.01,
        upper=metrics["estimate"] + 0.01,
        p_adjusted=metrics["p"],
        permutations=99,
        n=100,
    )
    signatures = {model: SimpleNamespace(task=task, estimator=None) for model in metrics["model"]}
    return verdict(Study(task=task, dataset="first", **keys), metrics, signatures, False)


def test_all_that_is_said_is_of_the_model_that_the_external_cohort_confirms():
    rows = [
        ("dlda", "all", "auc", 0.9, 0.01),
        ("dlda", "external", "auc", 0.5, 0.5),
        ("ridge", "all", "auc", 0.8, 0.02),
        ("ridge", "external", "auc", 0.8, 0.001),
    ]
    found = judged("response", rows, **EXTERNAL)
    assert (found["answer"], found["model"]) == ("yes", "ridge")
    assert not any("dlda" in sentence for sentence in found["sentences"])


@pytest.mark.parametrize(("external_p", "answer"), [(0.001, "yes"), (0.5, "no")])
def test_no_headline_claims_benefit_without_randomisation(external_p, answer):
    rows = [("gesture", group, "hr", 0.7, 0.2) for group in ("all", "benefit", "no benefit")] + [
        ("gesture", "all", "interaction_hr", 0.4, 0.01),
        ("gesture", "all", "adjusted_interaction_hr", 0.9, 0.4),
        ("gesture", "benefit", "hr_against_all", 0.7, 0.2),
        ("gesture", "external", "interaction_hr", 0.6, external_p),
    ]
    found = judged("benefit", rows, treatment="new", covariates=["age"], **EXTERNAL)
    assert found["answer"] == answer
    assert "benefits" not in found["headline"]
    assert "not randomised" in found["headline"]
    assert "not shown to add" in found["headline"]
    assert ("did not confirm" in found["headline"]) == (answer == "no")
