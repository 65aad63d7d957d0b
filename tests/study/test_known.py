"""Known signatures and random genes, on simulated cohorts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from sigproof import InputError
from sigproof.pipeline import run
from sigproof.signature.file import save_signature
from sigproof.stats.random_genes import DRAWS, StandIns, expression_classes
from sigproof.study.known import KnownScores, own_tests
from sigproof.study.random_genes import random_signatures
from sigproof.study.splits import fold_numbers
from sigproof.study.training import fit_on_everyone
from sigproof.tasks.many import _c_indices
from support.cohorts import DOWN, ENTREZ, GENES, NOISE, UP, cohort, entrez_map, renamed, written
from support.studies import OFFLINE, metric, ready, result_of, study_of, write_study

X, Y, _ = TABLES = cohort(0)
TRUE = dict.fromkeys(UP, 1.0) | dict.fromkeys(DOWN, -1.0)
TASKS = {
    "survival": ("survival", {}),
    "response": ("response", {}),
    "benefit": ("benefit", {}),
    "benefit in response": ("benefit", {"endpoint": "response"}),
}


def scores_of(folder, known, task="survival", tables=TABLES, **keys):
    return KnownScores(*ready(folder, task, tables, known=known, models="none", **keys))


def standard(values):
    return (values - values.mean()) / np.std(values)


def table_of(result):
    return result.tables["known_signatures"].set_index("model")


@pytest.fixture(scope="module")
def beside_models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("known")
    known = {"true": TRUE, "down": DOWN, "noise": NOISE[:6], "backwards": [f"-{gene}" for gene in UP]}
    keys = {"models": ["profile", "panel"], "permutations": 39, "external": written(folder, other=cohort(1))}
    return result_of(folder, "survival", TABLES, known=known, covariates=["age"], **keys)


def test_each_form_is_scored_as_given(tmp_path):
    (tmp_path / "weights.csv").write_text("gene,weight\nG0,2\ng4,-0.5\nABSENT,1\n")
    (gmt := tmp_path / "mine.gmt").write_text("first\t\tG1\tG2\n../second\t\tG3\nlost\t\tG1\tX\tY\n")
    known = {"list": UP, "signed": ["+G0", "-G4"], "weights": str(tmp_path / "weights.csv"), "sets": str(gmt)}
    found = scores_of(tmp_path, known)
    expected = [X[UP].mean(axis=1), X["G0"] - X["G4"], 2 * X["G0"] - X["G4"] / 2, X["G1"] + X["G2"], X["G3"]]
    assert found.names == ["list", "signed", "weights", "first", "second"]
    assert found.raw == pytest.approx(np.array(list(map(standard, expected))), abs=1e-5)
    assert found.fixed.tolist() == [False, True, True, False, False]
    assert found.cohort.known[0].coverage.loc["weights"].tolist() == [True, 3, 2, 2.5 / 3.5]
    notes = " ".join(found.cohort.notes)
    assert "Genes of weights that the cohort lacks: 1 ('ABSENT')" in notes
    assert "half of their genes were found: 1 ('lost')" in notes


def test_gaps_in_a_signature_s_genes_are_counted(tmp_path):
    gaps = X.assign(G0=X["G0"].mask(np.arange(len(X)) < 3), G50=X["G50"].mask(np.arange(len(X)) < 5))
    notes = scores_of(tmp_path, {"up": UP}, tables=(gaps, Y, {})).cohort.notes
    assert "Missing values of the known signatures' genes filled with their means: 3." in notes


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"mine": ["G0", "X", "Y"]}, "lacks 'X'.*'Y'.*67% of its weight"),
        ({"panel": UP}, "a model is called 'panel'"),
        ({}, "needs `known`"),
    ],
)
def test_what_cannot_be_tested_is_refused_before_training(tmp_path, known, message):
    with pytest.raises(InputError, match=message):
        scores_of(tmp_path, known)


@pytest.mark.parametrize(("task", "keys"), TASKS.values(), ids=TASKS)
def test_every_task_tests_a_signature_without_training(tmp_path, task, keys):
    tables = cohort(0, 160, benefit=task == "benefit")
    keys = keys | {"models": "none", "permutations": 99, "covariates": ["age"]}
    result = result_of(tmp_path, task, tables, known={"down": DOWN, "noise": NOISE[:4]}, **keys)
    down, noise = (row for _, row in table_of(result).iterrows())
    assert (result.verdict.answer, result.verdict.model, result.signatures) == ("yes", "down", {})
    assert (down["direction"], down["p_adjusted"], down["gain_p_adjusted"]) == ("down", 0.01, 0.01)
    assert down["random_p_adjusted"] < 0.05 < min(noise[["p_adjusted", "random_p_adjusted"]])
    assert set(result.predictions["model"]) == {"down", "noise"}


@pytest.mark.parametrize(("task", "keys"), TASKS.values(), ids=TASKS)
def test_a_fold_s_direction_ignores_its_own_outcomes(tmp_path, task, keys):
    known = scores_of(tmp_path, {gene: [gene] for gene in NOISE[:40]}, task, **keys)
    held_out, samples = fold_numbers(known.cohort)[0] == 0, known.cohort.samples.copy()
    for role in samples.columns.intersection(["time", "event", "response"]):
        samples.loc[held_out, role] = samples.loc[held_out, role].to_numpy()[::-1]
    other = KnownScores(known.study, replace(known.cohort, samples=samples))
    assert (other.scores[:, held_out] == known.scores[:, held_out]).all()
    assert (other.scores[:, ~held_out] != known.scores[:, ~held_out]).any()
    ours, theirs = (each.predictions(1, "1", held_out).scores for each in (known, other))
    pd.testing.assert_frame_equal(ours, theirs)
    assert ours["raw_score"].to_numpy() == pytest.approx(known.scores[:, held_out].ravel())


def test_an_external_cohort_keeps_the_direction_of_the_study_s_own(tmp_path):
    x, y, _ = contrary = cohort(1, effect=-1.2)
    external = written(tmp_path, contrary=contrary)
    keys = {"known": {"down": DOWN}, "models": "none", "permutations": 39, "external": external}
    result = result_of(tmp_path, "response", TABLES, **keys)
    row = metric(result, "auc", "external")
    assert row["estimate"] == pytest.approx(roc_auc_score(y["response"], -x[DOWN].mean(axis=1)))
    assert (row["estimate"] < 0.3, row["p"] > 0.9, result.verdict.answer) == (True, True, "no")


def test_a_declared_direction_is_never_turned(beside_models):
    row = table_of(beside_models).loc["backwards"]
    assert row["estimate"] == pytest.approx(concordance_index(Y["time"], X[UP].mean(axis=1), Y["event"]))
    assert (row["direction"], row["p"], row["comparison"]) == ("declared", 1, "worse")


def test_p_values_allow_for_the_number_tested_but_not_for_copies(tmp_path):
    def best(known):
        tests = own_tests(scores_of(tmp_path, known, permutations=199)).values()
        return min(tests, key=lambda test: test.p)

    lucky = best({gene: [f"+{gene}"] for gene in NOISE[:60]})
    assert lucky.p < 0.05 < lucky.p_adjusted
    copy = best({name: ["+G9"] for name in "abc"})
    assert copy.p == copy.p_adjusted


def test_a_signature_adds_nothing_to_the_covariate_that_it_measures(tmp_path, beside_models):
    keys = {"known": {"true": TRUE}, "models": "none", "permutations": 99, "covariates": ["marker"]}
    echo = table_of(result_of(tmp_path, "survival", TABLES, **keys)).loc["true"]
    assert echo["p"] < 0.05 < echo["gain_p"]
    assert echo["gain"] < 0.02 < table_of(beside_models).loc["true", "gain_lower"]


def test_the_paired_difference_is_that_of_the_same_patients(beside_models):
    scored = beside_models.tables["external_predictions"].pivot(
        index="sample", columns="model", values="score"
    )
    y, row = cohort(1)[1].loc[scored.index], table_of(beside_models).loc["true"]

    def difference(rows):
        time, event = y["time"].iloc[rows], y["event"].iloc[rows]
        ours, theirs = (
            concordance_index(time, -scored[name].iloc[rows], event) for name in ("true", "profile")
        )
        return ours - theirs

    resampled = [difference(rows) for rows in np.random.default_rng(0).integers(len(y), size=(100, len(y)))]
    assert row["external_difference"] == pytest.approx(difference(np.arange(len(y))))
    margin = row["external_difference_upper"] - row["external_difference"]
    assert margin == pytest.approx(1.96 * np.std(resampled), rel=0.3)
    assert row["compared_with"] == "profile"


@pytest.mark.parametrize(("task", "keys"), TASKS.values(), ids=TASKS)
def test_measures_of_many_scores_are_those_of_slow_libraries(tmp_path, task, keys):
    measures = scores_of(tmp_path, {"up": UP}, task, **keys).measures
    scores, treated = (
        np.random.default_rng(0).normal(size=(3, len(Y))).round(1),
        (Y["arm"] == "treated") * 1.0,
    )

    def slowly(score):
        if task == "survival":
            return concordance_index(Y["time"], -score, Y["event"])
        if task == "response":
            return roc_auc_score(Y["response"], score)
        design = pd.DataFrame({"both": score * treated, "score": score, "arm": treated})
        if keys:
            return LogisticRegression(C=1e12, tol=1e-10).fit(design, Y["response"]).coef_[0, 0]
        return CoxPHFitter().fit(design.join(Y[["time", "event"]]), "time", "event").params_["both"]

    assert measures.values(scores, measures.everyone) == pytest.approx(list(map(slowly, scores)), abs=1e-4)


@pytest.mark.parametrize("patients", [60, 450])
def test_small_and_large_cohorts_get_the_same_c_index_with_ties(patients):
    rng = np.random.default_rng(0)
    time, event = rng.integers(1, 9, patients).astype(float), rng.random(patients) < 0.7
    scores = rng.normal(size=(5, patients)).round()
    expected = [concordance_index(time, -score, event) for score in scores]
    assert _c_indices(time, event, scores) == pytest.approx(expected)


def test_stand_ins_are_distinct_genes_of_like_expression():
    mean, sd = np.random.default_rng(0).uniform(size=(2, 2000))
    pool, own = np.arange(2000) % 10 > 0, np.argsort(-mean + sd)[:8]
    classes = expression_classes(mean, sd, pool)
    drawn = StandIns(np.where(pool, classes, -1), 1).of(classes[own])
    assert drawn.shape == (DRAWS, 8)
    assert pool[drawn].all()
    assert (np.diff(np.sort(drawn), axis=1) > 0).all()
    assert max(np.abs(values[drawn] - values[own]).max() for values in (mean, sd)) < 0.25
    assert len(np.unique(drawn)) >= 40


def test_random_signatures_are_the_same_weights_on_other_genes(tmp_path):
    known = scores_of(tmp_path, {"pair": {"G0": 3, "G4": -1}, "large": GENES[:40]})
    draw, centred = random_signatures(known.cohort.known, 1), (X - X.mean()).to_numpy()
    pairs = (3 * centred[:, :, None] - centred[:, None]).reshape(len(X), -1)
    agreement = draw("pair")[:50] @ (pairs / pairs.std(axis=0)) / len(X)
    assert agreement.max(axis=1) == pytest.approx(1, abs=1e-5)
    assert len(set(agreement.argmax(axis=1))) > 45
    assert draw("large") is None


def test_a_signature_that_only_follows_the_leading_factor_is_no_better_than_random(tmp_path):
    everywhere = X + 0.6 * Y[["marker"]].to_numpy()
    keys = {"known": {"mine": NOISE[:10]}, "models": "none", "permutations": 39}
    result = result_of(tmp_path, "survival", (everywhere, Y, {}), **keys)
    assert result.verdict.headline.startswith("The known signature mine predicts survival, but")
    assert "better than random genes" in result.verdict.headline
    assert any("follows the cohort's leading" in sentence for sentence in result.verdict.sentences)
    factor = np.linalg.svd(everywhere - everywhere.mean())[0][:, 0]
    expected = abs(spearmanr(factor, everywhere[NOISE[:10]].mean(axis=1))[0])
    assert table_of(result).loc["mine", "leading_factor"] == pytest.approx(expected, abs=1e-3)


def test_the_panel_and_each_signature_meet_random_genes(beside_models):
    table = beside_models.tables["random_genes"].set_index("model")
    assert list(table) == ["metric", "estimate", "random_median", "p"]
    assert list(table.index) == ["panel", "true", "down", "noise", "backwards"]
    for model, row in table.iterrows():
        assert row["estimate"] == pytest.approx(metric(beside_models, "c_index", model=model)["estimate"])
    assert table["p"]["true"] < 0.05 < table["p"]["noise"]
    # Random panels are weighted as the panel is, so they too find some of the signal.
    assert table["random_median"]["true"] < table["random_median"]["panel"] < table["estimate"]["panel"]


def test_the_report_shows_them(beside_models, tmp_path):
    beside_models.save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert all(words in page for words in ("The known signatures", "8 of 8", "Against random genes"))


@pytest.mark.parametrize("model", ["panel", "profile"])
def test_a_frozen_signature_is_scored_as_it_predicts(tmp_path, model):
    x, y, _ = cohort(0, 160)
    frozen = fit_on_everyone(*ready(tmp_path, "survival", (x[:80], y[:80], {}), models=[model]))[model]
    save_signature(frozen, path := tmp_path / "frozen.zip")
    new = renamed((x[80:], y[80:], {}), ENTREZ)
    keys = {"known": {"old": str(path)}, "models": "none", "feature_map": entrez_map(tmp_path)}
    result = run(study_of(write_study(tmp_path, "survival", new, **keys)), OFFLINE)
    expected = concordance_index(y["time"][80:], -frozen.predict(x[80:])["raw_score"], y["event"][80:])
    row = table_of(result).loc["old"]
    assert (row["estimate"], row["direction"]) == (pytest.approx(expected), "declared")
    assert np.isnan(row["random_p"]) == (model == "profile")
    with pytest.raises(InputError, match="it was trained on"):
        scores_of(tmp_path, {"old": str(path)}, tables=(x, y, {}))
