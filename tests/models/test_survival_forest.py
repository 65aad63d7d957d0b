import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from sigproof.data.archive import read_archive, write_archive
from sigproof.errors import InputError
from sigproof.models.forest import SurvivalForest
from sigproof.models.forest.encoding import survival_data
from sigproof.models.forest.survival import passes_screen
from sigproof.models.forest.tuning import Settings, prune_features, tune_nsplit, tune_size
from sigproof.stats.curves import kaplan_meier, log_rank, nelson_aalen

PLANTED = {"1555560_at", "1569960_at", "229944_at"}


def one_tree(nodesize, **settings):
    return SurvivalForest(1, 10**6, nodesize, nsplit=0, sample_fraction=1, random_state=0, **settings)


def outcome(risk, rng):
    death, last_seen = rng.exponential(np.exp(-np.asarray(risk))), rng.uniform(0, 3, len(risk))
    return pd.DataFrame({"time": np.minimum(death, last_seen), "event": death < last_seen})


def simulated(patients=200, genes=8, effect=1.2, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(patients, genes))).add_prefix("g")
    return X, outcome(effect * X["g0"], rng)


@pytest.fixture(scope="module")
def reference(shared):
    return lambda name: pd.read_csv(shared / f"reference/r/{name}.tsv", sep="\t", index_col=0)


@pytest.fixture(scope="module")
def lymphoma(reference):
    patients = reference("input_chop").query("rchop == 1")
    return patients.iloc[:, 3:], patients[["time", "event"]]


def test_small_tree_matches_r():
    X = pd.DataFrame({"x": [8, 7, 5, 6, 3, 4, 2, 1]})
    y = pd.DataFrame({"time": [1, 2, 2, 3, 4, 5, 6, 7], "event": [1, 1, 1, 0, 1, 0, 1, 0]})
    tree = one_tree(4).fit(X, y)
    assert np.sqrt(tree.nodes_["value"][0]) == pytest.approx(2.645751)
    assert tree.predict(X) == pytest.approx([4] + [1.857143] * 7)
    expected = [[0, 1, 0, 0, 0, 0], [0.267857, 1, 1, 0.714286, 0.535714, 0.267857]]
    np.testing.assert_allclose(tree.predict_survival(X[:2], [99, 0, 1, 2, 5, 6]), expected, atol=1e-6)
    assert np.isnan(tree.oob_c_index_) and not hasattr(tree, "training_scores_")


def test_single_tree_matches_r(lymphoma, reference):
    X, y = lymphoma
    mortality = one_tree(30).fit(X.iloc[:, :10], y).predict(X)
    np.testing.assert_allclose(mortality, reference("forest_single_tree")["mortality"], rtol=1e-6)


@pytest.mark.parametrize("setting", ["top10", "all60", "spread50", "planted"])
def test_out_of_bag_results_lie_within_the_seed_spread_of_r(lymphoma, reference, setting):
    X, y = lymphoma
    X = {"top10": X.iloc[:, :10], "all60": X}.get(setting, X.iloc[:, 10:])
    y = reference("input_planted") if setting == "planted" else y
    forests = [SurvivalForest(500, random_state=seed).fit(X, y) for seed in range(10)]
    expected = reference("forest_c_index").loc[setting]
    errors = np.array([forest.oob_c_index_ for forest in forests]) - expected["oob_c_mean"]
    assert np.abs(errors).max() < 4 * expected["oob_c_sd"]
    assert abs(errors.mean()) < 4 * expected["oob_c_sd"] * np.sqrt(1 / 10 + 1 / 20)
    leaves = np.mean([(len(forest.nodes_) / 500 + 1) / 2 for forest in forests])
    assert leaves == pytest.approx(expected["leaves_mean"], rel=0.02)
    mortality = np.mean([forest.training_scores_ for forest in forests])
    assert mortality == pytest.approx(expected["oob_mortality_mean"], rel=0.02)


def test_importance_matches_r(lymphoma, reference):
    X, y, expected = lymphoma[0].iloc[:, 10:], reference("input_planted"), reference("forest_vimp_planted")
    forest = SurvivalForest(500, random_state=0).fit(X, y)
    importance = forest.permutation_importance(X, y)
    assert set(importance.nlargest(3).index) == PLANTED
    assert ((importance[expected.index] - expected["vimp_mean"]).abs() < 4 * expected["vimp_sd"]).all()
    assert set(forest.details()["importance"]["feature"][:2]) == set(importance.nlargest(2).index)


@given(st.integers(0, 10**6), st.integers(6, 40), st.booleans())
def test_a_stump_takes_the_best_log_rank_split(seed, patients, factor):
    rng = np.random.default_rng(seed)
    x, time, event = (
        rng.integers(0, 3 if factor else 12, patients),
        *rng.integers(0, [[6], [2]], (2, patients)),
    )
    X, y = (
        pd.DataFrame({"x": pd.Categorical(x) if factor else x}),
        pd.DataFrame({"time": time, "event": event}),
    )
    tree = one_tree(patients // 2).fit(X, y)
    tests = [log_rank(time, event, x == cut if factor else x <= cut).chisq for cut in np.unique(x)]
    root = tree.nodes_[0]
    assert (root["value"] if len(tree.nodes_) > 1 else 0) == pytest.approx(np.nanmax([0, *tests]), abs=1e-4)


def test_a_leaf_holds_its_patients_curves():
    X, y = simulated(60)
    y["time"] = y["time"].round(1)
    tree, times = one_tree(15).fit(X, y), np.linspace(0, 3, 13)
    for mortality, leaf in y.groupby(tree.predict(X)):
        assert mortality == pytest.approx(
            nelson_aalen(leaf["time"], leaf["event"]).at(tree.event_times_).sum()
        )
        curve = kaplan_meier(leaf["time"], leaf["event"]).at(times)
        np.testing.assert_allclose(tree.predict_survival(X.loc[leaf.index[:1]], times)[0], curve, atol=1e-6)


def test_cuts_are_drawn_evenly_from_distinct_values():
    _, y = simulated(100)
    forest = SurvivalForest(3000, nodesize=50, nsplit=1, sample_fraction=1, random_state=0)
    forest.fit(pd.DataFrame({"x": np.repeat([0, 1, 2, 3], [85, 10, 1, 4])}), y)
    shares = np.bincount(forest.nodes_["cut"][forest.roots_[:-1]].astype(int)) / 3000
    assert shares == pytest.approx([1 / 3] * 3, abs=0.035)


def test_out_of_bag_results_do_not_see_the_outcome():
    cohorts = [simulated(150, 20, effect=0, seed=seed) for seed in range(20)]
    forests = [SurvivalForest(100, random_state=0).fit(X, y) for X, y in cohorts]
    assert np.mean([forest.oob_c_index_ for forest in forests]) == pytest.approx(0.5, abs=0.04)
    (X, y), forest = cohorts[0], forests[0]
    assert forest.score(X, y) > 0.7
    dead = y["event"] & (y["time"] < 0.5)
    assert abs(np.corrcoef(dead, forest.oob_survival(X, [0.5])[:, 0])[0, 1]) < 0.3
    assert np.corrcoef(dead, forest.predict_survival(X, [0.5])[:, 0])[0, 1] < -0.5
    with pytest.raises(InputError, match="fitted on"):
        forest.oob_survival(X[::-1], [0.5])


@pytest.fixture(scope="module")
def clinical():
    rng = np.random.default_rng(1)
    X, _ = simulated(400, 2)
    X["site"] = pd.Categorical(rng.choice(list("abcdefgh"), 400), list("abcdefghz"))
    X["stage"] = pd.Categorical(rng.choice(["I", "II", "III"], 400), ["I", "II", "III"], ordered=True)
    X["age"], X["constant"], X["empty"] = rng.integers(40, 80, 400), 1.0, np.nan
    y = outcome(2 * X["site"].isin(list("aceg")) + (X["age"] - 60) / 12 - 1, rng)
    X["age"] = X["age"].astype("Int64").mask(rng.random(400) < 0.2)
    X["site"] = X["site"].mask(rng.random(400) < 0.1)
    return X, y, SurvivalForest(200, covariates=["site", "stage", "age"], random_state=0).fit(X, y)


def test_factors_and_missing_values_are_used(clinical):
    X, y, forest = clinical
    assert set(forest.permutation_importance(X, y).nlargest(2).index) == {"site", "age"}
    assert set(forest.used_features_) == {"g0", "g1", "site", "stage", "age"}
    risk = {site: forest.predict(X.assign(site=site)).mean() for site in [*"abcdefgh", None]}
    assert max(risk[site] for site in "bdfh") < risk[None] < min(risk[site] for site in "aceg")


def test_unseen_levels_count_as_missing_and_levels_match_by_name(clinical):
    X, _, forest = clinical
    for unseen in ("z", "new"):
        assert (forest.predict(X.assign(site=unseen)) == forest.predict(X.assign(site=np.nan))).all()
    reordered = X.assign(
        site=X["site"].cat.reorder_categories(list("zhgfedcba")), stage=X["stage"].astype(str)
    )
    assert (forest.predict(reordered) == forest.predict(X)).all()


@given(st.lists(st.integers(0, 399), min_size=1, max_size=5))
def test_a_score_depends_on_that_patient_alone(clinical, rows):
    X, _, forest = clinical
    assert (forest.predict(X.iloc[rows][forest.used_features_[::-1]]) == forest.predict(X)[rows]).all()


def test_cores_and_freezing_change_nothing(clinical, tmp_path):
    X, y, forest = clinical
    write_archive(clone(forest).set_params(n_jobs=2).fit(X, y), tmp_path / "forest.zip")
    thawed = read_archive(tmp_path / "forest.zip", {"SurvivalForest": SurvivalForest}.__getitem__)
    assert (thawed.predict_survival(X, [1, 2]) == forest.predict_survival(X, [1, 2])).all()
    assert thawed.permutation_importance(X, y).equals(forest.permutation_importance(X, y))


def test_size_grows_in_step_with_the_patients():
    sizes = []
    for patients in (1000, 10_000):
        forest = SurvivalForest(10, random_state=0).fit(*simulated(patients))
        sizes.append(forest.nodes_.nbytes + forest.steps_.nbytes + forest.bags_.nbytes)
    assert sizes[1] < 13 * sizes[0]


def test_screen_keeps_prognostic_genes_and_the_covariates():
    X, y = simulated()
    forest = SurvivalForest(20, screen_q=0.01, covariates=["g5"], random_state=0).fit(X, y)
    assert list(forest.selected_features_) == ["g0", "g5"]
    screen = pd.DataFrame(
        {"p": [0.001, 0.001, 0.06, 0.09, np.nan], "schoenfeld_p": [0.5, 0.01, 0.5, 0.5, np.nan]}
    )
    assert list(passes_screen(screen, 0.085)) == [True, False, True, False, False]


@pytest.mark.parametrize(
    ("settings", "events", "reason"),
    [
        ({"screen_q": 1e-4}, True, "Cox screen"),
        ({"nodesize": 100}, True, "no tree"),
        ({"tune": True}, False, "event"),
    ],
)
def test_a_fit_that_finds_nothing_scores_everyone_alike(settings, events, reason):
    X, y = simulated(effect=0)
    forest = SurvivalForest(20, random_state=0, **settings).fit(X, y.assign(event=y["event"] & events))
    assert reason in forest.no_signature_
    assert len({*forest.predict(X), *forest.training_scores_}) == 1
    assert forest.details()["importance"].empty
    assert forest.predict_survival(X, [0, 1]).shape == (200, 2)


def test_searches_find_the_signal():
    data = survival_data(*simulated(120, 12, effect=2))
    trials = tune_size(data)
    assert trials["error"].is_monotonic_increasing and trials["mtry"][0] > 2
    assert {1, 9, 10, 15} <= set(trials["nodesize"]) and trials["nodesize"].max() <= 35
    assert set(trials["mtry"]) <= {1, 2, 3, 4, 5, 6, 7, 8, 10, 12}
    assert sorted(tune_nsplit(data, Settings(10))["nsplit"]) == list(range(1, 51))
    kept, rounds = prune_features(data, Settings(200))
    assert 0 in kept and rounds["features"].iloc[[0, -1]].tolist() == [12, len(kept)] and len(kept) < 12


def test_the_estimator_takes_what_its_searches_choose():
    forest = SurvivalForest(30, tune=True, prune=True, tune_nsplit=True, random_state=0).fit(*simulated(100))
    assert forest.nodesize_ == forest.searches_["tuning"]["nodesize"][0]
    assert forest.nsplit_ == forest.searches_["nsplit"]["nsplit"][0]
    assert len(forest.selected_features_) == forest.searches_["pruning"]["features"].iloc[-1]


def test_arrays_and_structured_outcomes_work():
    X, y = simulated()
    forest = SurvivalForest(20, random_state=0)
    structured = np.rec.fromarrays([y["event"], y["time"]], names="dead,years")
    assert (
        clone(forest).fit(X.to_numpy(), structured).predict(X.to_numpy()) == forest.fit(X, y).predict(X)
    ).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"n_estimators": 0},
        {"mtry": 1.5},
        {"nsplit": -1},
        {"sample_fraction": 2},
        {"screen_q": "a"},
        {"covariates": ["x"]},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        SurvivalForest(**settings).fit(*simulated())


def test_bad_tables_are_refused(clinical):
    X, y, forest = clinical
    with pytest.raises(InputError, match=r"infinite.*g1"):
        forest.predict(X.assign(g1=np.inf))
    with pytest.raises(InputError, match="text in 'age'"):
        forest.predict(X.assign(age="old"))
    with pytest.raises(InputError, match="400 levels"):
        SurvivalForest().fit(X.assign(name=X.index.astype(str)), y)
    with pytest.raises(NotFittedError):
        SurvivalForest().predict(X)


@pytest.mark.parametrize("patients", [100, 1500])
def test_cuts_are_drawn_evenly_from_many_tied_values(patients):
    _, y = simulated(patients)
    x = np.random.default_rng(0).permutation(np.append(np.zeros(patients - 40), np.arange(40) % 8))
    forest = SurvivalForest(2100, nodesize=patients // 2, nsplit=1, sample_fraction=1, random_state=0)
    forest.fit(pd.DataFrame({"x": x}), y)
    shares = np.bincount(forest.nodes_["cut"][forest.roots_[:-1]].astype(int)) / 2100
    assert shares == pytest.approx([1 / 7] * 7, abs=0.03)


@given(st.integers(0, 10**6), st.sampled_from([40, 97, 700]), st.integers(2, 11))
def test_with_few_values_every_cut_is_tried(seed, patients, values):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": np.minimum(rng.geometric(0.4, patients), values) - 2.0})
    y = outcome(X["x"] / 4, rng)
    root = one_tree(patients // 2).set_params(nsplit=10).fit(X, y).nodes_[0]
    tests = [log_rank(y["time"], y["event"], X["x"] <= cut).chisq for cut in np.unique(X)]
    assert root["value"] == pytest.approx(np.nanmax(tests), rel=1e-3, abs=1e-4)
