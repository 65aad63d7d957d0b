import numpy as np
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import restricted_mean_survival_time
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from sigproof.tasks.binary import two_rates_size
from sigproof.tasks.time_to_event import schoenfeld_size
from support.studies import metric, result_of, simulated_tables

X, Y, SETS = simulated_tables()


@pytest.fixture(scope="module")
def benefit(tmp_path_factory):
    tables = simulated_tables(patients=400, control_hazard=6)
    return result_of(tmp_path_factory.mktemp("benefit"), "benefit", tables, columns={"stratum": "site"})


def test_benefit_ratios_are_lifelines_with_wider_intervals_and_no_textbook_p(benefit):
    cohort, result = benefit.cohort, benefit
    data = cohort.samples.drop(columns="patient")
    data["picked"] = result.predictions.set_index("sample")["class"] == "benefit"
    data["both"], data["by site"] = data["arm"] * data["picked"], data["arm"] * (data["stratum"] == "south")
    expected = CoxPHFitter().fit(data, "time", "event", strata="stratum").summary.loc["both"]
    found = metric(result, "interaction_hr")
    assert found["estimate"] == pytest.approx(expected["exp(coef)"], rel=1e-4)
    assert np.log(found["upper"] / found["estimate"]) == pytest.approx(
        1.96 * np.sqrt(2) * expected["se(coef)"], rel=1e-3
    )
    assert result.metrics.dropna(subset="p")[["group", "metric"]].to_numpy().tolist() == [["all", "hr"]]
    assert result.verdict.answer == "none"


def test_benefit_measures_point_to_the_planted_subgroup(benefit):
    result = benefit
    assert (
        metric(result, "hr", "score quartile 4")["estimate"] < metric(result, "hr", "no benefit")["estimate"]
    )
    sizes = result.tables["trial_sizes"].set_index("design")["randomised"]
    assert sizes["targeted"] < sizes["untargeted"]


@pytest.mark.filterwarnings("ignore:It looks like your weights")
def test_gains_in_mean_survival_match_weighted_lifelines_curves(benefit):
    cohort, result = benefit.cohort, benefit
    data = cohort.samples.join(result.predictions.set_index("sample")["class"])
    data["weight"] = data.groupby("stratum")["arm"].transform("size") / data.groupby(["stratum", "arm"])[
        "arm"
    ].transform("size")
    mean = {
        key: restricted_mean_survival_time(
            KaplanMeierFitter().fit(part["time"], part["event"], weights=part["weight"]),
            result.evaluation.horizon,
        )
        for key, part in data.groupby(["class", "arm"])
    }
    effects = {
        name: share * (mean[name, 1] - mean[name, 0])
        for name, share in data["class"].value_counts(normalize=True).items()
    }
    assert metric(result, "rmst_gain_over_none")["estimate"] == pytest.approx(effects["benefit"], abs=0.01)
    assert metric(result, "rmst_gain_over_all")["estimate"] == pytest.approx(-effects["no benefit"], abs=0.01)


def test_over_represented_genes_follow_the_binomial_test(benefit):
    cohort, result = benefit.cohort, benefit
    top, chosen = result.tables["over_represented_genes"].iloc[0], result.tables["gene_sets"]["set"]
    count = sum(top["gene"] in cohort.gene_sets[name] for name in chosen)
    share = np.mean([top["gene"] in genes for genes in cohort.gene_sets.values()])
    assert top["p"] == pytest.approx(binomtest(count, len(chosen), share, alternative="greater").pvalue)


def test_a_real_signal_gets_a_verdict_and_adds_to_the_covariates(tmp_path):
    result = result_of(tmp_path, "response", permutations=19, folds=3, repeats=1, covariates=["sex"])
    folds = (
        result.predictions.query("model == 'dlda'").join(result.cohort.samples, on="sample").groupby("fold")
    )
    areas = [roc_auc_score(fold["response"], fold["score"]) for _, fold in folds]
    pairs = [fold["response"].value_counts().prod() for _, fold in folds]
    found = metric(result, "auc", model="dlda")
    assert found["estimate"] == pytest.approx(np.average(areas, weights=pairs))
    assert found["p"] == metric(result, "auc_gain")["p"] == 0.05
    assert metric(result, "auc", "sex = male")["estimate"] > 0.7
    assert result.verdict.headline == "Expression predicts who responds."


def test_a_covariate_that_explains_everything_is_not_credited_to_expression(tmp_path):
    keys = {"permutations": 19, "folds": 2, "repeats": 1, "covariates": ["subgroup"]}
    result = result_of(tmp_path, "response", **keys)
    assert metric(result, "auc_gain")["p"] > 0.05
    assert result.verdict.headline.endswith("but was not shown to add to the clinical covariates.")


def test_a_forest_that_reads_the_covariates_is_not_taken_for_expression(tmp_path):
    noise = X.iloc[:, :6] * 0 + np.random.default_rng(0).normal(8, 1, (len(X), 6))
    samples = Y.assign(time=Y["time"] * np.exp(-(Y["age"] - 60) / 8))
    models = {"guanrank_gp": {}, "forest": {"n_estimators": 30}}
    keys = {"permutations": 19, "folds": 2, "covariates": ["age"], "models": models}
    result = result_of(tmp_path, "survival", (noise, samples, SETS), **keys)
    assert metric(result, "c_index", model="forest")["p"] == 0.05
    assert (result.verdict.model, result.verdict.answer) == ("guanrank_gp", "no")
    assert result.verdict.sentences[-1].endswith("reading the covariates too: forest.")


def test_genes_that_only_mark_the_stratum_are_measured_against_it(tmp_path):
    north = Y["site"] == "north"
    marks = X * 0 + np.random.default_rng(0).normal(8, 1, X.shape) + np.outer(north, np.arange(80) % 2)
    tables = (marks, Y.assign(time=Y["time"] * np.where(north, 8, 1)), SETS)
    keys = {"permutations": 19, "folds": 2, "columns": {"stratum": "site"}}
    verdict = result_of(tmp_path, "survival", tables, **keys).verdict
    assert verdict.answer == "no"
    assert any("is the figure to beat" in sentence for sentence in verdict.sentences)


def test_noise_gets_no_positive_verdict(tmp_path):
    tables = simulated_tables(patients=60, control_hazard=1)
    result = result_of(tmp_path, "survival", tables, permutations=99, folds=2)
    assert result.verdict.answer == "no"


def test_checks_see_an_arm_that_is_a_batch_and_a_batch_that_has_its_own_outcome(tmp_path):
    treated = Y["arm"] == "treated"
    samples = Y.assign(batch=np.where(treated, "new", "old"), time=Y["time"] * np.where(treated, 5, 1))
    tables = (X.add(treated * 0.8, axis=0), samples, SETS)
    checks = result_of(tmp_path, "benefit", tables, normalize=["scale"]).tables["checks"]
    expected = {"Expression predicts the arm", "Batch predicts the arm", "Batch predicts the outcome"}
    assert expected <= set(checks["check"][checks["doubt"]])


def test_all_deaths_in_one_risk_group_is_not_estimable(tmp_path):
    patients = Y.groupby("subgroup").head(10)
    samples = patients.assign(
        event=patients["subgroup"], time=np.where(patients["subgroup"], 1, 30) + np.arange(20)
    )
    tables = (X.loc[samples.index].add(samples["subgroup"] * 2, axis=0), samples, SETS)
    result = result_of(tmp_path, "survival", tables, folds=2)
    row = metric(result, "hr", "high risk")
    assert row[["estimate", "lower", "upper", "p"]].isna().all()
    assert "no event" in result.tables["not_estimable"].set_index("metric")["reason"]["hr"]


def test_a_fixed_end_of_follow_up_leaves_a_usable_horizon(tmp_path):
    samples = Y.assign(time=Y["time"].clip(upper=24), event=Y["event"] * (Y["time"] < 24))
    result = result_of(tmp_path, "survival", (X, samples, SETS), folds=2)
    assert result.metrics["estimate"].notna().all()


def test_trial_sizes_match_textbook_examples():
    assert np.ceil(schoenfeld_size(0.7, 1.0)) == 247  # Schoenfeld's events for 80% power
    assert np.ceil(two_rates_size(0.4, 0.2) / 2) == 79  # per arm, unpooled
    assert np.isnan(schoenfeld_size(1.2, 0.5))
