import numpy as np
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import restricted_mean_survival_time
from scipy.stats import binomtest
from sigproof.study.measures.estimate import from_hazard_ratio
from sigproof.study.planning import _for_response, _for_survival
from sklearn.metrics import roc_auc_score

from sigproof import InputError
from sigproof.stats.hazard_ratio import HazardRatio
from sigproof.study.setup import set_up_external
from support.studies import evaluated, metric, ready, simulated_tables, write_study

X, Y, SETS = simulated_tables()


@pytest.fixture(scope="module")
def benefit(tmp_path_factory):
    tables = simulated_tables(patients=400, control_hazard=6)
    study, cohort = ready(tmp_path_factory.mktemp("benefit"), "benefit", tables, columns={"stratum": "site"})
    return cohort, *evaluated(study, cohort)


def test_benefit_ratios_are_lifelines_with_wider_intervals_and_no_textbook_p(benefit):
    cohort, tables, evaluation = benefit
    data = cohort.samples.drop(columns="patient")
    data["picked"] = tables["predictions"].set_index("sample")["class"] == "benefit"
    data["both"] = data["arm"] * data["picked"]
    expected = CoxPHFitter().fit(data, "time", "event", strata="stratum").summary.loc["both"]
    found = metric(evaluation, "interaction_hr")
    assert found["estimate"] == pytest.approx(expected["exp(coef)"], rel=1e-4)
    assert np.log(found["upper"] / found["estimate"]) == pytest.approx(
        1.96 * np.sqrt(2) * expected["se(coef)"], rel=1e-3
    )
    assert evaluation["metrics"].dropna(subset="p")[["group", "metric"]].to_numpy().tolist() == [
        ["all", "hr"]
    ]
    assert evaluation["verdict"]["answer"] == "none"


def test_benefit_measures_point_to_the_planted_subgroup(benefit):
    evaluation = benefit[2]
    assert (
        metric(evaluation, "hr", "score quartile 4")["estimate"]
        < metric(evaluation, "hr", "no benefit")["estimate"]
    )
    sizes = evaluation["tables"]["trial_sizes"].set_index("design")["randomised"]
    assert sizes["targeted"] < sizes["untargeted"]


@pytest.mark.filterwarnings("ignore:It looks like your weights")
def test_gains_in_mean_survival_match_weighted_lifelines_curves(benefit):
    cohort, tables, evaluation = benefit
    data = cohort.samples.join(tables["predictions"].set_index("sample")["class"])
    data["weight"] = data.groupby("stratum")["arm"].transform("size") / data.groupby(["stratum", "arm"])[
        "arm"
    ].transform("size")
    mean = {
        key: restricted_mean_survival_time(
            KaplanMeierFitter().fit(part["time"], part["event"], weights=part["weight"]),
            evaluation["horizon"],
        )
        for key, part in data.groupby(["class", "arm"])
    }
    effects = {
        name: share * (mean[name, 1] - mean[name, 0])
        for name, share in data["class"].value_counts(normalize=True).items()
    }
    assert metric(evaluation, "rmst_gain_over_none")["estimate"] == pytest.approx(
        effects["benefit"], abs=0.01
    )
    assert metric(evaluation, "rmst_gain_over_all")["estimate"] == pytest.approx(
        -effects["no benefit"], abs=0.01
    )


def test_over_represented_genes_follow_the_binomial_test(benefit):
    cohort, tables, evaluation = benefit
    top, chosen = evaluation["tables"]["over_represented_genes"].iloc[0], tables["gene_sets"]["set"]
    count = sum(top["gene"] in cohort.gene_sets[name] for name in chosen)
    share = np.mean([top["gene"] in genes for genes in cohort.gene_sets.values()])
    assert top["p"] == pytest.approx(binomtest(count, len(chosen), share, alternative="greater").pvalue)


def test_a_real_signal_gets_a_verdict_and_adds_to_the_covariates(tmp_path):
    study, cohort = ready(tmp_path, "response", permutations=19, folds=3, repeats=1, covariates=["sex"])
    tables, evaluation = evaluated(study, cohort)
    folds = tables["predictions"].query("model == 'dlda'").join(cohort.samples, on="sample").groupby("fold")
    found = metric(evaluation, "auc", model="dlda")
    assert found["estimate"] == pytest.approx(
        np.mean([roc_auc_score(f["response"], f["score"]) for _, f in folds])
    )
    assert found["p"] == metric(evaluation, "auc_gain")["p"] == 0.05
    assert metric(evaluation, "auc", "sex = male")["estimate"] > 0.7
    assert evaluation["verdict"]["headline"] == "Expression predicts who responds."


def test_a_covariate_that_explains_everything_is_not_credited_to_expression(tmp_path):
    keys = {"permutations": 19, "folds": 2, "repeats": 1, "covariates": ["subgroup"]}
    evaluation = evaluated(*ready(tmp_path, "response", **keys))[1]
    assert metric(evaluation, "auc_gain")["p"] > 0.05
    assert evaluation["verdict"]["headline"].endswith("but was not shown to add to the clinical covariates.")


def test_a_forest_that_reads_the_covariates_is_not_taken_for_expression(tmp_path):
    noise = X.iloc[:, :6] * 0 + np.random.default_rng(0).normal(8, 1, (len(X), 6))
    samples = Y.assign(time=Y["time"] * np.exp(-(Y["age"] - 60) / 8))
    models = {"guanrank_gp": {}, "forest": {"n_estimators": 30}}
    keys = {"permutations": 19, "folds": 2, "covariates": ["age"], "models": models}
    evaluation = evaluated(*ready(tmp_path, "survival", (noise, samples, SETS), **keys))[1]
    assert metric(evaluation, "c_index", model="forest")["p"] == 0.05
    assert (evaluation["verdict"]["model"], evaluation["verdict"]["answer"]) == ("guanrank_gp", "no")
    assert evaluation["verdict"]["sentences"][-1].endswith("reading the covariates too: forest.")


def test_genes_that_only_mark_the_stratum_are_measured_against_it(tmp_path):
    north = Y["site"] == "north"
    marks = X * 0 + np.random.default_rng(0).normal(8, 1, X.shape) + np.outer(north, np.arange(80) % 2)
    tables = (marks, Y.assign(time=Y["time"] * np.where(north, 8, 1)), SETS)
    keys = {"permutations": 19, "folds": 2, "columns": {"stratum": "site"}}
    verdict = evaluated(*ready(tmp_path, "survival", tables, **keys))[1]["verdict"]
    assert verdict["answer"] == "no"
    assert any("is the figure to beat" in sentence for sentence in verdict["sentences"])


def test_noise_gets_no_positive_verdict(tmp_path):
    tables = simulated_tables(patients=60, control_hazard=1)
    evaluation = evaluated(*ready(tmp_path, "survival", tables, permutations=99, folds=2))[1]
    assert evaluation["verdict"]["answer"] == "no"
    assert metric(evaluation, "c_index")["permutations"] < 99


def test_checks_see_an_arm_that_is_a_batch_and_a_batch_that_has_its_own_outcome(tmp_path):
    treated = Y["arm"] == "treated"
    samples = Y.assign(batch=np.where(treated, "new", "old"), time=Y["time"] * np.where(treated, 5, 1))
    tables = (X.add(treated * 0.8, axis=0), samples, SETS)
    checks = evaluated(*ready(tmp_path, "benefit", tables, normalize=["scale"]))[1]["tables"]["checks"]
    expected = {"Expression predicts the arm", "Batch predicts the arm", "Batch predicts the outcome"}
    assert expected <= set(checks["check"][checks["doubt"]])


def test_all_deaths_in_one_risk_group_is_not_estimable(tmp_path):
    patients = Y.groupby("subgroup").head(10)
    samples = patients.assign(
        event=patients["subgroup"], time=np.where(patients["subgroup"], 1, 30) + np.arange(20)
    )
    tables = (X.loc[samples.index].add(samples["subgroup"] * 2, axis=0), samples, SETS)
    evaluation = evaluated(*ready(tmp_path, "survival", tables, folds=2))[1]
    row = metric(evaluation, "hr", "high risk")
    assert row[["estimate", "lower", "upper", "p"]].isna().all()
    assert "no event" in row["reason"]


def with_external(folder, tables, **source):
    files = write_study(folder / "external", "survival", tables)
    external = {key: files[key] for key in ("expression", "samples")} | source
    return evaluated(*ready(folder, "survival", external=external, time_unit="months"))[1]


def test_an_external_cohort_in_other_units_scale_and_with_duplicates(tmp_path):
    new_x, new_y, _ = simulated_tables(seed=1, patients=300)
    plain = with_external(tmp_path, (new_x, new_y, SETS))
    assert plain["verdict"]["headline"] == "Expression predicts survival in the external cohort."
    assert not any("calibrated" in note for note in plain["external_flow"])

    new_x.iloc[0] = X.iloc[0]
    other = with_external(
        tmp_path, (2**new_x, new_y.assign(time=new_y["time"] / 12), SETS), time_unit="years"
    )
    assert any("calibrated" in note for note in other["external_flow"])
    for name in ("c_index", "brier"):
        expected = metric(plain, name, "external")["estimate"]
        assert metric(other, name, "external")["estimate"] == pytest.approx(expected, abs=0.02)
    assert metric(other, "c_index", "external")["n"] == 299


@pytest.mark.parametrize(
    "expression",
    [X.add_prefix("copy of ", axis=0), X + np.random.default_rng(0).normal(0, 0.6, X.shape)],
    ids=["renamed", "measured again"],
)
def test_the_training_cohort_is_no_external_cohort(tmp_path, expression):
    with pytest.raises(InputError, match="duplicates a training sample"):
        with_external(tmp_path, (expression, Y.set_axis(expression.index), SETS))


@pytest.mark.parametrize("same_patients", [0, 12, 40])
def test_shared_ids_and_responses_alone_do_not_make_a_training_patient(tmp_path, same_patients):
    def numbered(seed):
        expression, samples, sets = simulated_tables(seed)
        order = samples.groupby("response").head(20).sort_values("response").index
        names = [f"S{number}" for number in range(40)]
        return (
            expression.loc[order].set_axis(names),
            samples.loc[order].set_axis(names).rename_axis("sample"),
            sets,
        )

    expression, samples, sets = numbered(1)
    expression.iloc[:same_patients] = numbered(0)[0].iloc[:same_patients]
    remeasured = expression + np.random.default_rng(0).normal(0, 0.6, expression.shape)
    files = write_study(tmp_path / "external", "response", (remeasured, samples, sets))
    external = {key: files[key] for key in ("expression", "samples")}
    study, cohort = ready(tmp_path, "response", numbered(0), external=external)
    if same_patients:
        with pytest.raises(InputError, match="duplicates a training sample"):
            set_up_external(study, cohort)
    else:
        assert len(set_up_external(study, cohort).samples) == 40


def test_external_ids_of_another_kind_are_refused_before_training(tmp_path):
    expression, samples, sets = simulated_tables(seed=1)
    files = write_study(tmp_path / "external", "response", (expression.add_prefix("other_"), samples, sets))
    study, cohort = ready(
        tmp_path, "response", external={key: files[key] for key in ("expression", "samples")}
    )
    with pytest.raises(InputError, match="same kind of id"):
        set_up_external(study, cohort)


def test_external_batches_are_new_even_under_the_training_names(tmp_path):
    def batched(seed):
        expression, samples, sets = simulated_tables(seed)
        offsets = np.random.default_rng(seed).normal(0, 2, expression.shape[1])
        return expression + np.outer(samples["site"] == "north", offsets), samples, sets

    files = write_study(tmp_path / "external", "response", batched(1))
    keys = {"columns": {"batch": "site"}, "covariates": ["site"], "folds": 2, "repeats": 1}
    external = {key: files[key] for key in ("expression", "samples")}
    evaluation = evaluated(*ready(tmp_path, "response", batched(0), external=external, **keys))[1]
    scored = evaluation["tables"]["external_predictions"].query("model == 'dlda'")
    assert roc_auc_score(batched(1)[1]["subgroup"][scored["sample"]], scored["score"]) > 0.98
    assert sum("dlda-external-" in note for note in evaluation["external_flow"]) == 2


def test_a_fixed_end_of_follow_up_leaves_a_usable_horizon(tmp_path):
    samples = Y.assign(time=Y["time"].clip(upper=24), event=Y["event"] * (Y["time"] < 24))
    evaluation = evaluated(*ready(tmp_path, "survival", (X, samples, SETS), folds=2))[1]
    assert evaluation["metrics"]["estimate"].notna().all()


def test_repeating_a_patient_does_not_narrow_a_hazard_ratio_s_interval():
    patients = np.array([0, 1, 2, 2, 2, 2])
    assert from_hazard_ratio("all", "hr", HazardRatio(0, 1, 6), patients).se == pytest.approx(np.sqrt(18 / 6))


def test_trial_sizes_match_textbook_examples():
    assert np.ceil(_for_survival(0.7, 1.0)) == 247  # Schoenfeld's events for 80% power
    assert np.ceil(_for_response(0.4, 0.2) / 2) == 79  # per arm, unpooled
    assert np.isnan(_for_survival(1.2, 0.5))
