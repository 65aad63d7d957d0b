import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from sigproof import InputError, Interaction, read_expression
from sigproof.data.archive import read_archive, write_archive
from sigproof.data.simulate import simulate_trial
from sigproof.models.benefit import benefit_gradient
from sigproof.models.interaction.candidates import set_members
from sigproof.models.interaction.diffuse import DIFFUSE_PRIOR, DIFFUSE_SDS, Diffuse
from sigproof.models.interaction.effects import SingleEffects
from sigproof.models.interaction.estimator import MIN_SHARE, class_threshold
from sigproof.models.interaction.likelihoods import CoxLikelihood, likelihood_of
from sigproof.models.interaction.sweeps import in_lanes, paired_products
from sigproof.models.reruns import Outcomes, Rerunnable
from sigproof.signature.format import stored_class
from sigproof.stats.cox import cox_fit
from sigproof.stats.curves import breslow_baseline
from sigproof.stats.propensity import propensity

both_endpoints = pytest.mark.parametrize("endpoint", ["survival", "response"])


def noise(rng, patients=600, genes=100):
    return pd.DataFrame(rng.normal(size=(patients, genes))).add_prefix("g")


def outcomes(rng, arm, log_hazard, endpoint="survival"):
    if endpoint == "response":
        return pd.DataFrame(
            {"response": rng.random(len(arm)) < expit(-0.5 - 2 * np.asarray(log_hazard)), "arm": arm}
        )
    time, follow_up = rng.exponential(np.exp(-np.asarray(log_hazard))), rng.uniform(1, 3, len(arm))
    return pd.DataFrame({"time": np.minimum(time, follow_up), "event": time <= follow_up, "arm": arm})


def correlation(a, b):
    return np.corrcoef(a, b)[0, 1]


@pytest.fixture(scope="module")
def trial():
    return simulate_trial(0, genes=300, sets=60)


@pytest.fixture(scope="module")
def fitted(trial):
    return Interaction(trial.gene_sets, "treated", random_state=0).fit(
        trial.expression[:600], trial.samples[:600]
    )


@pytest.mark.parametrize(("control", "treated"), [(4, 1), (1, 0.25), (2, 0.5), (30, 1)])
def test_finds_the_subgroup_whichever_arm_it_shows_in(control, treated):
    X, samples, sets = simulate_trial(1, genes=300, sets=60, control_hazard=control, treated_hazard=treated)
    model = Interaction(sets, "treated", random_state=0).fit(X[:600], samples[:600])
    assert (model.predict(X[600:]) == samples["subgroup"][600:]).mean() > 0.95
    gap = (
        pd.Series(model.decision_function(X[600:]))
        .groupby(samples["subgroup"][600:].to_numpy())
        .mean()
        .diff()[1]
    )
    assert gap == pytest.approx(np.log(control / treated), rel=0.4)


def test_names_the_genes_and_sets_behind_the_score(fitted):
    details = fitted.details()
    assert list(details["importance"]) == ["feature", "importance"]
    assert set(details["importance"]["feature"][:40]) == {f"gene{number}" for number in range(1, 41)}
    assert details["set_importance"]["set"][:6].str.startswith("informative").all()


@both_endpoints
def test_one_predictive_gene_is_told_from_a_stronger_prognostic_one(endpoint):
    rng = np.random.default_rng(0)
    X, arm = noise(rng), rng.integers(2, size=600)
    model = Interaction(random_state=0).fit(
        X, outcomes(rng, arm, X["g1"] - 0.6 * (arm - 0.5) * X["g2"], endpoint)
    )
    assert model.details()["importance"]["feature"][0] == "g2"
    assert correlation(model.decision_function(X), X["g2"]) > 0.9


def test_a_set_gathers_genes_too_weak_to_find_alone():
    rng = np.random.default_rng(0)
    X, arm = noise(rng, genes=400), rng.integers(2, size=600)
    sets = {f"s{start}": list(X.columns[start : start + 40]) for start in range(0, 400, 40)}
    benefit = 0.1 * X[sets["s80"]].sum(axis=1)
    y = outcomes(rng, arm, -arm * benefit)
    with_sets, without = (Interaction(given, random_state=0).fit(X, y) for given in (sets, None))
    assert with_sets.details()["set_importance"]["set"][0] == "s80"
    assert (
        correlation(with_sets.training_scores_, benefit)
        > 0.9
        > correlation(without.training_scores_, benefit)
    )


@both_endpoints
def test_finds_an_effect_that_is_spread_over_many_features(endpoint):
    rng = np.random.default_rng(0)
    X, arm = noise(rng, 1500, 60), rng.integers(2, size=1500)
    benefit = 0.07 * X @ rng.choice([-1, 1], 60)
    y = outcomes(rng, arm, (0.5 - arm) * benefit, endpoint)
    assert correlation(Interaction(random_state=0).fit(X, y).decision_function(X), benefit) > 0.6


@both_endpoints
def test_finds_the_carriers_of_two_rare_mutations(endpoint):
    rng = np.random.default_rng(0)
    X, arm = (noise(rng, 1000, 30) > 1.4).astype(int).assign(never=0), rng.integers(2, size=1000)
    carrier = X["g1"] | X["g2"]
    model = Interaction(random_state=0).fit(X, outcomes(rng, arm, -1.5 * arm * carrier, endpoint))
    assert set(model.details()["importance"]["feature"][:2]) == {"g1", "g2"}
    assert model.predict(X)[carrier == 1].all()


def test_many_prognostic_programmes_neither_hide_a_benefit_nor_pass_for_one():
    rng = np.random.default_rng(0)
    programmes, arm = rng.normal(size=(3000, 20)), rng.integers(2, size=3000)
    X = noise(rng, 3000, 600) + np.tile(programmes, 30)
    y = outcomes(rng, arm, 0.3 * programmes[:, 1:17].sum(axis=1) - 0.3 * arm * programmes[:, 0])
    assert correlation(Interaction(random_state=0).fit(X, y).decision_function(X), programmes[:, 0]) > 0.9


def test_the_diffuse_effect_is_an_average_of_ridge_regressions():
    rng = np.random.default_rng(0)
    genes = scale(rng.normal(size=(32, 3)) @ rng.normal(size=(3, 3)))
    y = genes[:, 0] / 2 + rng.normal(size=32)
    diffuse = Diffuse(in_lanes(genes.T), genes / np.sqrt(3), 32)
    means, _ = diffuse.posterior(np.tile(diffuse.components @ y, (4, 1)), np.full((4, 3), 32), 1)
    kernels = [sd**2 * genes @ genes.T / 3 for sd in (0, *DIFFUSE_SDS)]
    prior = [1 - DIFFUSE_PRIOR.sum(), DIFFUSE_PRIOR.sum() / 2, DIFFUSE_PRIOR.sum() / 2]
    evidence = [multivariate_normal(cov=kernel + np.eye(32)).pdf(y) for kernel in kernels]
    ridges = [kernel @ np.linalg.solve(kernel + np.eye(32), y) for kernel in kernels]
    wanted = np.average(ridges, axis=0, weights=np.multiply(prior, evidence))
    np.testing.assert_allclose(means.sum(axis=0) @ diffuse.components, wanted, atol=0.01)


def test_finds_a_benefit_in_the_middle_of_a_range():
    rng = np.random.default_rng(0)
    level, arm = rng.normal(size=800), rng.integers(2, size=800)
    X = noise(rng, 800) + np.outer(level, np.arange(100) < 20)
    middle = np.abs(level) < 0.7
    model = Interaction(random_state=0).fit(X, outcomes(rng, arm, -1.4 * arm * middle))
    assert (model.predict(X) == middle).mean() > 0.8


@pytest.fixture(scope="module", params=["survival", "response"])
def confounded(request):
    """The treatment does nothing, but where g0 is high it went mostly to frail patients."""
    rng = np.random.default_rng(0)
    X, frail = noise(rng, 1500, 20), rng.integers(2, size=1500)
    arm = (rng.random(1500) < np.where(X["g0"] > 0, 0.1 + 0.8 * frail, 0.5)).astype(int)
    y = outcomes(rng, arm, 1.5 * (frail - 0.5), request.param)
    false_benefit = Interaction(random_state=0).fit(X, y).decision_function(X)
    assert false_benefit.std() > 0.3
    return X, y, frail, false_benefit.var()


def test_a_declared_confounder_is_not_taken_for_benefit_and_is_not_needed_to_score(confounded):
    X, y, frail, undeclared = confounded
    clinical = X.assign(frail=pd.Categorical(frail), age=np.tile([50, 60, np.nan], 500))
    model = Interaction(covariates=["frail", "age"], random_state=0).fit(clinical, y)
    assert not {"frail", "age"} & set(model.used_features_)
    np.testing.assert_array_equal(model.decision_function(X), model.decision_function(clinical))
    assert model.decision_function(X).var() < undeclared / 10


def test_strata_with_their_own_risk_and_allocation_are_not_taken_for_benefit(confounded):
    X, y, frail, undeclared = confounded
    assert (
        Interaction(random_state=0).fit(X, y.assign(stratum=frail)).decision_function(X).var()
        < undeclared / 10
    )


@both_endpoints
def test_training_scores_do_not_echo_the_patients_own_outcome(endpoint):
    echoes = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X, arm = noise(rng, 300, 300), rng.integers(2, size=300)
        y = outcomes(rng, arm, np.zeros(300), endpoint)
        well = y["time"] - y["event"] if "time" in y else y["response"] - y["response"].mean()
        model, luck = Interaction(random_state=0).fit(X, y), (arm - 0.5) * well
        echoes.append(
            [correlation(luck, model.training_scores_), correlation(luck, model.decision_function(X))]
        )
    left_out, refitted = np.mean(echoes, axis=0)
    assert abs(left_out) < 0.1
    assert refitted > 0.3


def regression(y, design):
    """Coefficients of risk, from other code than the model's."""
    if "time" in y:
        return cox_fit(y["time"], y["event"], design).coef
    return -LogisticRegression(C=1e9, tol=1e-8).fit(design, y["response"]).coef_[0]


@both_endpoints
def test_a_strong_effect_agrees_with_plain_regression(endpoint):
    rng = np.random.default_rng(0)
    gene, arm = rng.normal(size=4000), rng.integers(2, size=4000)
    gene -= gene.mean()
    y = outcomes(rng, arm, -0.3 * arm + 0.8 * (arm - 0.5) * gene, endpoint)
    likelihood = likelihood_of({name: y[name].to_numpy() for name in y}, np.zeros(4000, int))
    model = SingleEffects(likelihood, 1.0 * arm, np.full(4000, arm.mean()), np.empty((0, 4000)))
    wanted = regression(y, np.column_stack([arm, gene, arm * gene]))[2]
    fit = model.fit(in_lanes(gene[None]), np.zeros(1), np.ones(1))
    assert fit.slopes[0] == pytest.approx(wanted, rel=0.04)


@both_endpoints
def test_the_score_method_is_the_interaction_with_the_percentile(endpoint):
    rng = np.random.default_rng(0)
    X, arm = noise(rng, 1200, 12), rng.integers(2, size=1200)
    y = outcomes(rng, arm, -0.5 * arm * X["g0"], endpoint)
    model = Interaction(random_state=0).fit(X[:600], y[:600])
    scores, arm = model.decision_function(X[600:]), arm[600:]
    rank = scores.argsort().argsort() / 600
    wanted = -regression(y[600:], np.column_stack([arm, rank, arm * rank]))[2]
    assert wanted > 1
    assert model.score(X[600:], y[600:]) == pytest.approx(wanted, rel=0.01)
    assert benefit_gradient(-scores, y[600:]) == pytest.approx(-wanted, rel=0.01)
    assert benefit_gradient(np.ones(600), y[600:]) == 0


@both_endpoints
@pytest.mark.parametrize(("genes", "covariates"), [(12, 0), (450, 2)])
def test_each_rerun_is_the_fit_of_its_outcome_whatever_runs_beside_it(endpoint, genes, covariates):
    rng = np.random.default_rng(0)
    X, arm = noise(rng, 200, genes) * 3 + 7, rng.integers(2, size=150)
    arms = pd.DataFrame({"arm": np.where(arm, "new", "old"), "stratum": rng.choice(["a", "b"], 150)})
    runs = [
        outcomes(rng, arm, size * arm * (X["g0"][:150] - 7), endpoint) for size in np.linspace(0, 0.5, 10)
    ]
    columns = {name: np.array([y[name] for y in runs]) for name in runs[0].columns.drop("arm")}
    clinical = rng.normal(size=(10, 150, covariates))
    names = [f"c{number}" for number in range(covariates)]
    model = Interaction({"s": ["g0", "g1", "g2"]}, "new", names, random_state=3)
    assert isinstance(model, Rerunnable)
    rerun = model.rerunner(X[:150], arms, X[150:].iloc[:, ::-1], {})
    together = rerun(Outcomes(columns, clinical))
    for run in (0, 5, 9):
        model.fit(X[:150].join(pd.DataFrame(clinical[run], columns=names)), runs[run].assign(**arms))
        np.testing.assert_array_equal(together.training[run], model.training_scores_)
        assert together.thresholds[run] == model.threshold_
        np.testing.assert_allclose(together.held_out[run], model.decision_function(X[150:]), atol=1e-5)
        alone = rerun(Outcomes({name: rows[[run]] for name, rows in columns.items()}, clinical[[run]]))
        np.testing.assert_array_equal(alone.held_out[0], together.held_out[run])


def test_a_rerun_with_nothing_to_compare_is_constant_and_spoils_no_other():
    rng = np.random.default_rng(0)
    X, responses = noise(rng, 60, 5), np.array([np.zeros(40, bool), rng.random(40) < 0.5])
    rerun = Interaction(random_state=0).rerunner(X[:40], pd.DataFrame({"arm": np.arange(40) % 2}), X[40:], {})
    scores = rerun(Outcomes({"response": responses}, np.empty((2, 40, 0))))
    assert scores.held_out.any(axis=1).tolist() == scores.training.any(axis=1).tolist() == [False, True]


@given(st.integers(0, 10_000), st.integers(1, 50))
def test_the_compiled_products_are_numpys(seed, patients):
    rng = np.random.default_rng(seed)
    rows, probes, products = (
        rng.normal(size=(7, patients)),
        rng.normal(size=(3, 2, patients)),
        np.empty((3, 2, 7)),
    )
    paired_products(in_lanes(rows), in_lanes(probes), products)
    np.testing.assert_allclose(products, probes @ rows.T, atol=1e-4)


@pytest.mark.parametrize("strength", [0, 1, 100])
def test_the_propensity_is_scikit_learns_ridge_logistic_fit(strength):
    rng = np.random.default_rng(0)
    covariates, strata = rng.normal(size=(200, 3)) * [1, 50, 0], rng.integers(3, size=200)
    arm = rng.random(200) < expit(strength * covariates[:, 0] + strata - 2)
    design = scale(np.column_stack([covariates, np.eye(3)[strata]]))
    wanted = LogisticRegression(tol=1e-10).fit(design, arm).predict_proba(design)[:, 1].clip(0.05, 0.95)
    np.testing.assert_allclose(propensity(arm, strata, covariates), wanted, atol=1e-5)


@given(st.integers(0, 10_000), st.integers(1, 40))
def test_expected_events_are_breslows_in_each_stratum(seed, patients):
    rng = np.random.default_rng(seed)
    columns = {"time": 5, "event": 2, "stratum": 3}
    y = pd.DataFrame({name: rng.integers(most, size=patients) for name, most in columns.items()})
    log_hazard = rng.normal(size=patients)
    _, expected = CoxLikelihood(*y.to_numpy().T).expand(log_hazard)
    for _, rows in y.groupby("stratum"):
        baseline = breslow_baseline(rows["time"], rows["event"], log_hazard[rows.index])
        wanted = baseline.at(rows["time"]) * np.exp(log_hazard[rows.index])
        np.testing.assert_allclose(expected[rows.index], wanted, atol=1e-10)


@given(st.lists(st.integers(-20, 20), min_size=2, max_size=40))
def test_the_cut_is_the_best_that_leaves_a_fifth_on_each_side(numbers):
    scores = np.array(numbers, float)

    def explained(high):
        return high.mean() * (1 - high.mean()) * (scores[high].mean() - scores[~high].mean()) ** 2

    def allowed(high):
        return min(high.sum(), (~high).sum()) >= MIN_SHARE * len(scores)

    options = [explained(scores > cut) for cut in scores if allowed(scores > cut)]
    chosen = scores > class_threshold(scores)
    if options:
        assert allowed(chosen)
        assert explained(chosen) == pytest.approx(max(options))
    else:
        assert not chosen.any()


@given(st.integers(0, 10_000), st.integers(2, 30), st.integers(1, 6))
def test_tiny_tied_cohorts_give_modest_finite_scores(seed, patients, genes):
    rng = np.random.default_rng(seed)
    X = rng.integers(3, size=(patients, genes)) * rng.integers(2, size=genes)
    event = np.append(True, rng.random(patients - 1) < rng.random())
    y = pd.DataFrame({"time": rng.integers(4, size=patients), "event": event, "arm": np.arange(patients) % 2})
    for outcome in (y, y[["arm"]].assign(response=np.append(event[:-1], False))):
        model = Interaction(random_state=seed).fit(X, outcome)
        assert np.abs([model.decision_function(X), model.training_scores_]).max() < 5


def test_a_patient_scores_the_same_alone_and_after_freezing(trial, fitted, tmp_path):
    new = trial.expression[600:620]
    scores = fitted.decision_function(new)
    assert [fitted.decision_function(new[row : row + 1])[0] for row in range(20)] == scores.tolist()
    write_archive(fitted, tmp_path / "model.zip")
    thawed = read_archive(tmp_path / "model.zip", stored_class)
    np.testing.assert_array_equal(thawed.decision_function(new[fitted.used_features_[::-1]]), scores)
    np.testing.assert_array_equal(thawed.predict(new), fitted.predict(new))


def test_cores_and_units_do_not_change_the_fit(trial, fitted):
    X, y = trial.expression[:600], trial.samples[:600]
    scores = fitted.decision_function(X)
    np.testing.assert_array_equal(clone(fitted).set_params(n_jobs=2).fit(X, y).decision_function(X), scores)
    rescaled = clone(fitted).fit(X * 1000 + 5, y.assign(time=y["time"] * 30))
    np.testing.assert_allclose(rescaled.decision_function(X * 1000 + 5), scores, atol=1e-3)


def test_swapping_the_arms_reverses_the_score(trial, fitted):
    X, y = trial.expression[:600], trial.samples[:600]
    swapped = clone(fitted).set_params(treatment="control").fit(X, y)
    np.testing.assert_allclose(swapped.decision_function(X), -fitted.decision_function(X), atol=1e-3)


def test_says_why_it_has_no_signature(trial):
    X, y = trial.expression[:50], trial.samples[:50]
    for data, outcome, reason in (
        (X * 0, y, "no feature varies"),
        (X, y.assign(stratum=y["arm"]), "both arms"),
    ):
        model = Interaction(treatment="treated").fit(data, outcome)
        assert reason in model.no_signature_
        assert not model.decision_function(X).any()
        assert not model.predict(X).any()
        assert model.details() == {}


def test_sets_ignore_absent_and_repeated_members():
    names, members = set_members(
        {"a": ["z", "x", "z", "?"], "b": ["x", "x"], "c": []}, pd.Index(["x", "y", "z"])
    )
    assert names.tolist() == ["a"]
    assert members.toarray().tolist() == [[1, 0, 1]]


def test_refuses_bad_input(trial, fitted):
    X, y = trial.expression[:50], trial.samples[:50]
    with pytest.raises(InputError, match="No gene set"):
        Interaction({"other ids": ["a", "b"]}, "treated").fit(X, y)
    with pytest.raises(InputError, match="age"):
        Interaction(treatment="treated", covariates=["age"]).fit(X, y)
    with pytest.raises(InputError, match="gene1"):
        Interaction(treatment="treated").fit(X.assign(gene1=np.nan), y)
    with pytest.raises(InputError, match="gene1"):
        fitted.predict(X.drop(columns="gene1"))
    for columns, message in (
        ({}, "or the column 'response'"),
        ({"response": [1, 2] * 25}, "must be 1"),
        ({"response": ["yes", "no"] * 25}, "must be 1"),
        ({"response": pd.array([True, None] * 25)}, "must be 1"),
        ({"response": 1}, "same response"),
    ):
        with pytest.raises(InputError, match=message):
            Interaction(treatment="treated").fit(X, y[["arm"]].assign(**columns))
    with pytest.raises(NotFittedError):
        Interaction().predict(X)


def test_fits_a_real_cohort_with_a_gmt_file(shared):
    folder = shared / "data/cohorts/bortezomib"
    X, y = read_expression(folder / "expression.tsv.gz"), pd.read_table(folder / "samples.tsv", index_col=0)
    model = Interaction(folder / "sets.gmt", "bortezomib", random_state=0).fit(X, y.loc[X.index])
    assert MIN_SHARE <= (model.training_scores_ > model.threshold_).mean() <= 1 - MIN_SHARE
    assert len(model.details()["set_importance"])
