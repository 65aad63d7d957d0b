"""Studies with a known truth, in which a careless analysis gives a confident wrong answer."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sigproof import run_study
from sigproof.stats.classification import auc
from support.studies import metric

CASES = Path(__file__).parents[1] / "cases"


def patients(seed, count, log_hazard=lambda factor, arm, group: 0 * factor, marks_group=0.0, treated=0.5):
    """Simulated. Twenty of sixty genes follow one factor, and twenty others may mark a group."""
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"s{seed}-{number}" for number in range(count)], name="sample")
    factor, group, arm = rng.normal(size=count), rng.integers(2, size=count), rng.random(count) < treated
    values = rng.normal(8, 1, (count, 60))
    values[:, :20] += factor[:, None]
    values[:, 20:40] += marks_group * group[:, None]
    risk = log_hazard(factor, arm, group)
    time, end = rng.exponential(np.exp(-risk)), rng.uniform(1, 4, count)
    samples = {"time": np.minimum(time, end), "event": (time < end) * 1, "arm": np.where(arm, "new", "old")}
    samples |= {"trial": np.where(group, "a", "b"), "response": (rng.logistic(size=count) < risk) * 1}
    return {"expression": pd.DataFrame(values, ids).add_prefix("gene"), "samples": pd.DataFrame(samples, ids)}


BENEFIT = {
    "task": "benefit",
    "treatment": "new",
    "randomised": True,
    "models": "interaction",
    "permutations": 19,
}


def test_genes_that_mark_one_of_two_pooled_trials_do_not_predict_benefit():
    def trials(seed):
        return patients(seed, 500, lambda factor, arm, group: np.log(0.3) * arm * group, marks_group=3)

    result = run_study(
        **trials(0), **BENEFIT, columns={"stratum": "trial"}, external=trials(1) | {"randomised": True}
    )
    scores = result.tables["external_predictions"]
    assert abs(auc(scores["stratum"] == "a", scores["score"]) - 0.5) > 0.4  # the trap is set
    assert result.verdict.answer == "no"
    assert metric(result, "score_interaction_hr", "external")["p"] > 0.05


def test_a_drug_that_harms_everyone_benefits_no_one():
    harmful = patients(0, 600, lambda factor, arm, group: arm * np.log(np.where(factor > 0, 1.35, 3.7)))
    verdict = run_study(**harmful, **BENEFIT).verdict
    assert verdict.headline == "Expression predicts who is harmed less by the treatment."


@pytest.mark.parametrize("endpoint", ["survival", "response"])
@pytest.mark.parametrize("randomised", [True, False])
def test_an_external_cohort_is_not_randomised_unless_it_says_so(endpoint, randomised):
    def trial(seed):
        return patients(seed, 400, lambda factor, arm, group: 1.5 * arm * factor)

    external = trial(1) | ({"randomised": True} if randomised else {})
    result = run_study(**trial(0), **BENEFIT | {"permutations": 0}, endpoint=endpoint, external=external)
    assert result.verdict.answer == "yes"
    assert ("who benefits" in result.verdict.headline) == randomised
    assert (
        ("not randomised" in result.verdict.headline)
        == ("not randomised" in result.study.label())
        != randomised
    )


def test_a_score_is_called_prognostic_or_predictive():
    both = run_study(**patients(0, 500, lambda factor, arm, group: 1.2 * factor * ~arm), **BENEFIT)
    assert any("marks both benefit and prognosis" in sentence for sentence in both.verdict.sentences)
    prognostic = run_study(**patients(0, 300, lambda factor, arm, group: factor - 0.5 * arm), **BENEFIT)
    assert prognostic.verdict.answer == "no"
    assert any("four times in five" in sentence for sentence in prognostic.verdict.sentences)


def test_two_biopsies_give_what_one_does():
    one = patients(0, 90)
    noise = np.random.default_rng(1).normal(0, 0.3, one["expression"].shape)
    two = {
        "expression": pd.concat(
            [one["expression"] + noise, (one["expression"] - noise).add_suffix("b", axis=0)]
        ),
        "samples": pd.concat([one["samples"], one["samples"].add_suffix("b", axis=0)]).assign(
            patient=[*range(90)] * 2
        ),
    }
    keys = {"task": "survival", "models": ["guanrank_gp", "lasso_cox"], "permutations": 0}
    single, double = run_study(**one, **keys), run_study(**two, **keys)
    pd.testing.assert_frame_equal(single.metrics, double.metrics, atol=1e-4)
    assert len(double.predictions) == 2 * len(single.predictions)
    assert double.signatures["lasso_cox"].features == single.signatures["lasso_cox"].features


def test_repeated_patients_are_counted_once_and_no_fold_is_dropped():
    files = {key: CASES / f"repeated-patients/{key}.tsv" for key in ("expression", "samples")}
    result = run_study(**files, task="survival", models=["lasso_cox"], permutations=0)
    assert (len(result.cohort.samples), result.cohort.samples["event"].sum()) == (30, 15)
    assert metric(result, "iauc")["n"] == 30
    assert not metric(result, "iauc")["lower"] > 0.5


def test_weak_genes_add_to_a_strong_covariate():
    gains = []
    for seed in range(4):
        data = patients(seed, 300, lambda factor, arm, group: 0.4 * factor + 2.5 * group - 1)
        gains.append(
            metric(
                run_study(**data, task="survival", models="guanrank_gp", covariates="trial", permutations=0),
                "c_index_gain",
            )
        )
    assert min(gain["estimate"] for gain in gains) > 0


def test_a_small_external_cohort_leaves_the_question_open_and_a_large_one_can_close_it():
    def with_external(external):
        training = patients(0, 150, lambda factor, arm, group: 0.6 * factor)
        return run_study(
            **training, task="survival", models="guanrank_gp", permutations=19, external=external
        ).verdict

    small = [
        with_external(patients(seed, 12, lambda factor, arm, group: 0.6 * factor)).answer
        for seed in (1, 2, 3)
    ]
    assert "inconclusive" in small
    assert "no" not in small
    refuted = with_external(patients(1, 400))
    assert (refuted.answer, refuted.headline.endswith("did not confirm it.")) == ("no", True)


@pytest.mark.parametrize("model", ["dlda", "ridge"])
def test_reference_scores_allow_for_choosing_the_genes(model):
    from sigproof.study.training import training_on_everyone

    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(8, 1, (100, 2000)), [f"s{number}" for number in range(100)]).add_prefix(
        "gene"
    )
    samples = pd.DataFrame({"response": np.arange(100) % 2}, noise.index)
    result = run_study(noise, samples, task="response", models=model, permutations=0, folds=2, repeats=1)
    assert (
        auc(samples["response"], training_on_everyone(result.study, result.cohort, 1).fit(model).reference)
        < 0.7
    )


def test_the_threshold_suits_rare_responders():
    result = run_study(
        **patients(0, 400, lambda factor, arm, group: 1.3 * factor - 2.3),
        task="response",
        models="dlda",
        permutations=0,
    )
    assert result.cohort.samples["response"].mean() < 0.18
    assert min(metric(result, rate)["estimate"] for rate in ("sensitivity", "specificity")) > 0.6


def test_the_answer_leads_with_the_model_that_scores_best(tmp_path):
    data = patients(0, 120, lambda factor, arm, group: 0.6 * factor)
    result = run_study(**data, task="survival", models=["lasso_cox", "guanrank_gp"], permutations=19, folds=3)
    areas = result.metrics.query("metric == 'c_index'").set_index("model")["estimate"]
    assert result.verdict.model == areas.idxmax()
    assert json.loads(result.verdict.as_json()).keys() >= {"answer", "headline", "model", "doubts"}


def real(shared, name):
    return {
        key: shared / f"data/cohorts/{name}/{key}.tsv{'.gz' * (key == 'expression')}"
        for key in ("expression", "samples")
    }


def test_ovarian_stage_one_patients_live_far_longer_than_predicted(shared):
    keys = {
        "task": "survival",
        "models": "guanrank_gp",
        "permutations": 0,
        "horizon": 1826,
        "time_unit": "days",
    }
    result = run_study(**real(shared, "GSE51088"), **keys, external=real(shared, "GSE8842"))
    doubts = " ".join(result.verdict.doubts)
    assert "and 88% was observed, so its probabilities do not hold there" in doubts
    assert "lack 60% of the features" in doubts
    assert set(result.signatures["guanrank_gp"].features) <= set(
        result.cohort.external["external"].expression
    )


def test_near_identical_arrays_of_different_patients_are_a_doubt(shared):
    keys = BENEFIT | {"treatment": "chemotherapy", "permutations": 0, "covariates": ["sex", "age"]}
    (doubt,) = (
        doubt for doubt in run_study(**real(shared, "GSE26901"), **keys).verdict.doubts if "mix-up" in doubt
    )
    assert all(word in doubt for word in ("GSM662558", "GSM662595", "arm", "sex", "age"))


def test_arms_that_follow_a_declared_covariate_raise_no_doubt():
    trial = patients(0, 300, marks_group=2)
    samples = trial["samples"]
    treated = np.random.default_rng(1).random(300) < np.where(samples["trial"] == "a", 0.8, 0.2)
    samples["arm"] = np.where(treated, "new", "old")
    for covariates in ([], ["trial"]):
        verdict = run_study(**trial, **BENEFIT | {"permutations": 0}, covariates=covariates).verdict
        assert any("tells the arms apart" in doubt for doubt in verdict.doubts) != bool(covariates)


def quick_look(cohort, task, **keys):
    arms = {"treatment": "new", "randomised": True} if task == "benefit" else {}
    return run_study(**cohort, task=task, permutations=0, progress=False, **arms, **keys)


@pytest.mark.parametrize(
    ("task", "model"), [("survival", "profile"), ("survival", "clinical"), ("benefit", "interaction")]
)
def test_survival_is_predicted_rightly_when_times_are_whole_years(task, model):
    cohort, years = patients(1, 400), np.ceil(np.random.default_rng(1).exponential(2, 400))
    cohort["samples"] = cohort["samples"].assign(time=years.clip(max=5), event=(years <= 5) * 1)
    signature = quick_look(cohort, task, models=[model], covariates=["trial"]).signatures[model]
    for time in (0.9, 1, 2, 3):
        predicted = signature.predict(**cohort, times=[time]).filter(regex="survival_(?!.*benefit)")
        assert predicted.mean(axis=None) == pytest.approx((years > time).mean(), abs=0.01)
    assert not signature.patient_values


def test_incidence_is_predicted_rightly_when_times_are_whole_years():
    cohort, rng = patients(1, 400), np.random.default_rng(1)
    years, cause = np.ceil(rng.exponential(1, 400)), rng.integers(1, 3, 400)
    cohort["samples"] = cohort["samples"].assign(time=years, event=cause)
    result = quick_look(cohort, "survival", models=["profile"], event_value=1, competing_value=2)
    predicted = (
        result.signatures["profile"].predict(cohort["expression"], times=[1, 2]).mean(numeric_only=True)
    )
    for time in (1, 2):
        assert predicted[f"incidence_at_{time}"] == pytest.approx(
            np.mean((years <= time) & (cause == 1)), abs=0.01
        )


def followed_until(cohort, end):
    time, event = cohort["samples"]["time"], cohort["samples"]["event"]
    return cohort | {
        "samples": cohort["samples"].assign(time=np.minimum(time, end), event=event * (time < end))
    }


def test_no_rate_is_given_for_a_time_that_an_arm_was_not_followed_to():
    other = patients(2, 120)
    other = followed_until(other, np.where(other["samples"]["arm"] == "new", 0.3, 4))
    result = quick_look(patients(1, 150), "benefit", models=["interaction"], horizon=1, external=other)
    rows = result.metrics[result.metrics["metric"].str.match("rate_|rmst_|(interaction_)?risk_difference")]
    outside = rows["cohort"] != ""
    assert rows["estimate"].notna().equals(~outside | (rows["metric"] == "rate_control"))
    reasons = result.tables["not_estimable"].query("metric == 'rate_treated'")["reason"]
    assert set(reasons) == {"in one arm, no patient is followed to the horizon"}


@pytest.mark.parametrize("task", ["survival", "benefit"])
def test_a_horizon_beyond_all_follow_up_gives_no_chance_of_an_event(task, tmp_path):
    result = quick_look(followed_until(patients(1, 120), 1), task, horizon=5)
    rows = result.metrics[result.metrics["metric"].str.contains("rate_|rmst_|risk|brier")]
    assert len(rows) and rows["estimate"].isna().all()
    assert not len(result.tables.get("calibration", ()))
    result.save(tmp_path)
    assert "no patient is followed to the horizon" in (tmp_path / "report.html").read_text()


def test_a_training_cohort_in_another_unit_of_time_raises_a_doubt():
    cohorts = {name: patients(seed, 100) for seed, name in enumerate("abc")}

    def doubts():
        result = quick_look({"cohorts": cohorts}, "survival", models=["profile"])
        return [doubt for doubt in result.verdict.doubts if "probabilities do not hold" in doubt]

    assert not doubts()
    cohorts["c"]["samples"]["time"] *= 30
    assert any(doubt.startswith("In the left-out cohort c,") for doubt in doubts())


def test_the_auc_at_a_horizon_counts_the_events_that_fall_on_it():
    cohort = patients(1, 150, lambda factor, arm, group: factor)
    other = patients(2, 100, lambda factor, arm, group: factor)
    other["samples"]["time"] = np.ceil(other["samples"]["time"])
    result = quick_look(cohort, "survival", models=["profile"], horizon=1, external=other)
    scored = result.tables["external_predictions"]  # nobody is censored in the first year
    (found,) = result.metrics.query("group == 'external' and metric == 'time_auc'")["estimate"]
    assert found == pytest.approx(auc(scored["time"] == 1, scored["score"]))
