"""Cohorts that meet on genes, for training or as external ones. All are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from sigproof import InputError
from sigproof.commands.cli import main
from sigproof.datasets.download import Downloads
from sigproof.pipeline import run
from sigproof.signature.file import load_signature, save_signature
from sigproof.study.cross_validation import cross_validate
from sigproof.study.repeated_patients import measured_again
from sigproof.study.setup import set_up
from sigproof.study.training import fit_on_everyone
from support import geo_files
from support.cohorts import ENTREZ, GENES, UP, cohort, entrez_map, renamed, written
from support.loopback import Loopback
from support.studies import OFFLINE, from_keys, metric, ready, result_of, study_of, write_study

A, B, C = (cohort(seed, 60, baseline=seed - 1) for seed in range(3))
PROBES = {gene: f"{number}_at" for number, gene in enumerate(GENES)}
ALIASES = {gene: f"OLD{gene}" for gene in GENES}
ENSEMBL = {gene: f"{geo_files.ensembl_id(entrez)}.7" for gene, entrez in ENTREZ.items()}


def together(folder, task="survival", keys=(), **cohorts):
    arms = {"treatment": "treated", "randomised": True} if task == "benefit" else {}
    usual = {"task": task, "cohorts": written(folder, **cohorts), "permutations": 0, "simulated": True}
    return usual | arms | dict(keys)


@pytest.fixture
def public_tables(tmp_path):
    genes = pd.DataFrame({"entrez": ENTREZ, "aliases": ALIASES})
    geo_files.write_gene_info(tmp_path / "mirror", genes)
    geo_files.write_platform(tmp_path / "mirror", "GPL570", genes.assign(symbol=GENES).rename(PROBES))
    with Loopback(tmp_path / "mirror") as server:
        yield Downloads(tmp_path / "cache", server.url)


@pytest.mark.parametrize(
    "names", [ENTREZ, ENSEMBL, PROBES, ALIASES], ids=["Entrez", "Ensembl", "probes", "aliases"]
)
def test_cohorts_and_signatures_meet_through_the_public_tables(tmp_path, public_tables, names):
    asked = {"feature_map": "ncbi"} if names is ALIASES else {}
    keys = {"external": written(tmp_path, b=renamed(B, names)), "known": {"up": [names[gene] for gene in UP]}}
    found = set_up(study_of(write_study(tmp_path, "survival", A, **keys, **asked)), public_tables)
    assert found.external["b"].expression[GENES].to_numpy() == pytest.approx(B[0].to_numpy())
    assert list(found.known[0].weights["up"].index) == UP
    assert "Features matched to genes by the public tables: 120 (100%)." in found.external["b"].notes


def test_a_panel_on_probes_shows_symbols_and_scores_patients_by_them(tmp_path, public_tables):
    keys = {"models": ["panel"], "known": {"up": UP}, "folds": 2}
    result = run(study_of(write_study(tmp_path, "survival", renamed(A, PROBES), **keys)), public_tables)
    result.save(tmp_path / "results")
    formula = pd.read_table(tmp_path / "results/signatures/panel.tsv")
    assert formula["gene"].map(PROBES).equals(formula["feature"])
    frozen = load_signature(tmp_path / "results/signatures/panel.zip")
    pd.testing.assert_frame_equal(frozen.predict(A[0]), frozen.predict(A[0].rename(columns=PROBES)))


def test_a_study_trains_and_scores_without_the_empty_copy_on_y(tmp_path):
    ids = {gene: f"{ENSEMBL[gene].partition('.')[0]}.3" for gene in GENES}
    values = A[0].rename(columns=ids).assign(**{f"{ids[GENES[0]]}_PAR_Y": 0.0})
    path = tmp_path / "map.tsv"
    pd.DataFrame({"id": ids.values(), "symbol": list(ids)}).to_csv(path, sep="\t", index=False)
    _, own = ready(tmp_path, "survival", (values, *A[1:]), feature_map=str(path))
    for genes in (own.expression, own.feature_maps[0].applied(values)):
        assert genes[GENES].to_numpy() == pytest.approx(A[0].to_numpy())


def test_without_the_tables_the_cure_is_named(tmp_path):
    with pytest.raises(InputError, match=r"b/expression.tsv has features such as '1000'.*give `feature_map`"):
        ready(tmp_path, "survival", A, external=written(tmp_path, b=renamed(B, ENTREZ)))


@pytest.mark.parametrize("model", ["profile", "panel"])
def test_a_frozen_signature_matches_new_patients_under_other_ids(tmp_path, model):
    x, y, _ = cohort(0, 90)
    training = renamed((x[:60], y[:60], {}), ENTREZ)
    study, own = ready(tmp_path, "survival", training, feature_map=entrez_map(tmp_path), models=[model])
    save_signature(fit_on_everyone(study, own)[model], tmp_path / "frozen.zip")
    (tmp_path / "map.csv").unlink()
    frozen, new = load_signature(tmp_path / "frozen.zip"), x[60:]
    assert set(frozen.features) <= set(GENES)
    expected = frozen.predict(new)
    assert expected["filled_in"].max() == 0
    for names in (ENTREZ, str.lower, lambda gene: f"{gene}|{ENTREZ[gene]}"):
        pd.testing.assert_frame_equal(frozen.predict(new.rename(columns=names).iloc[:, ::-1]), expected)


def test_check_gives_the_share_that_matched(tmp_path, capsys):
    external = written(tmp_path, b=renamed((B[0].iloc[:, :90].assign(**{"99": B[0]["G99"]}), *B[1:]), ENTREZ))
    external["b"]["feature_map"] = entrez_map(tmp_path)
    keys = write_study(tmp_path, "survival", A, external=external)
    (tmp_path / "study.yaml").write_text(str({"studies": {"study": keys}}))
    assert main(["check", str(tmp_path / "study.yaml")]) == 0
    printed = capsys.readouterr().out
    assert "Features matched to genes by map.csv: 90 (99%)" in printed
    assert "Features that all cohorts share, and that are used: 90 (75%)" in printed


@pytest.mark.parametrize("role", ["cohorts", "external"])
def test_a_cohort_that_shares_too_few_genes_is_named_before_training(tmp_path, role):
    odd = renamed(C, {gene: f"OTHER{gene}" for gene in GENES[10:]})
    keys = (
        together(tmp_path, a=A, odd=odd, b=B)
        if role == "cohorts"
        else write_study(tmp_path, "survival", A, external=written(tmp_path, b=B, odd=odd))
    )
    with pytest.raises(InputError, match=r"odd/expression.tsv: only 10 of its features"):
        from_keys(keys)


def test_external_cohorts_have_their_own_columns_units_and_genes_and_are_pooled(tmp_path):
    years = B[1].assign(time=B[1]["time"] / 12).rename(columns={"time": "os", "event": "dead"})
    external = written(tmp_path, b=(2 ** B[0].iloc[:, :100], years, {}), c=(C[0].drop(columns="G0"), *C[1:]))
    external["b"] |= {"columns": {"time": "os", "event": "dead"}, "time_unit": "years"}
    result = result_of(tmp_path, "survival", A, external=external, time_unit="months", models=["profile"])
    assert result.signatures["profile"].features == GENES[1:100]
    assert result.tables["external_predictions"]["filled_in"].max() == 0
    assert result.cohort.external["b"].samples["time"].to_numpy() == pytest.approx(B[1]["time"].to_numpy())
    rows = result.metrics.query("metric == 'c_index' and group == 'external'").set_index("cohort")
    assert rows["n"].to_dict() == {"": 120, "b": 60, "c": 60}
    assert rows["estimate"][["b", "c"]].min() < rows["estimate"][""] < rows["estimate"][["b", "c"]].max()
    assert result.verdict.headline == "Expression predicts survival in the external cohorts."

    own = [row for row in result.evaluation.metrics if row.cohort and row.measure.key == "c_index"]
    values = logit([row.estimate for row in own])
    variances = np.array([row.se / (row.estimate * (1 - row.estimate)) for row in own]) ** 2
    between = max(0, (np.diff(values)[0] ** 2 - variances.sum()) / 2)  # REML's, for two cohorts
    assert rows["estimate"][""] == pytest.approx(expit(np.average(values, weights=1 / (variances + between))))
    spread = result.tables["heterogeneity"].query("metric == 'c_index'").iloc[0]
    assert spread[["tau2", "q"]].tolist() == pytest.approx(
        [between, np.diff(values)[0] ** 2 / variances.sum()], abs=1e-6
    )


def test_the_pooled_test_decides_and_not_the_best_cohort(tmp_path):
    external = written(tmp_path, b=B, contrary=cohort(3, 90, effect=-1.2))
    result = result_of(tmp_path, "survival", A, external=external, models=["profile"], permutations=19)
    p = result.metrics.query("metric == 'c_index' and group == 'external'").set_index("cohort")["p"]
    assert p["b"] < 0.05 < p[""]
    assert result.verdict.answer != "yes"


@pytest.mark.parametrize("task", ["survival", "response", "benefit"])
def test_each_training_cohort_is_left_out_in_turn_and_all_make_the_signature(tmp_path, task):
    cohorts = {name: cohort(seed, 80, 1.5, seed - 1, task == "benefit") for seed, name in enumerate("abc")}
    model = "interaction" if task == "benefit" else "profile"
    result = run(
        study_of(together(tmp_path, task, {"models": [model], "permutations": 19}, **cohorts)), OFFLINE
    )
    assert result.predictions.groupby("fold")["sample"].agg(set).to_dict() == {
        name: set(tables[1].index) for name, tables in cohorts.items()
    }
    assert set(result.metrics["cohort"]) == {"", *cohorts}
    assert len(result.signatures[model].training_scores) == 240
    assert result.verdict.answer == "yes"


def test_a_left_out_cohort_s_scores_ignore_its_outcomes_and_every_platform_and_baseline(tmp_path):
    def scores(b, c):
        keys = together(tmp_path, keys={"models": ["profile"]}, a=A, b=b, c=c)
        return cross_validate(*from_keys(keys)).scores.query("fold == 'c'")["raw_score"].to_numpy()

    slower = (B[0], B[1].assign(time=B[1]["time"] * 10), {})
    other = (C[0] * 1.5 + np.linspace(-2, 2, len(GENES)), C[1][::-1].set_axis(C[1].index), {})
    assert scores(slower, other) == pytest.approx(scores(B, C), abs=1e-3)


def test_cohorts_that_differ_in_risk_and_platform_make_no_signal(tmp_path):
    cohorts = {f"c{seed}": cohort(seed, 100, 0, 2 * seed - 2) for seed in range(3)}
    keys = {"models": ["profile"], "known": {"up": [f"+{gene}" for gene in UP]}}
    result = run(study_of(together(tmp_path, keys=keys, **cohorts)), OFFLINE)
    for model in ("profile", "up"):
        row = metric(result, "c_index", model=model)
        assert row["lower"] < 0.5 < row["upper"]
    # Everyone in one cohort dies before the horizon, so this has no standard error there.
    assert "observed_to_expected" not in set(result.tables["heterogeneity"]["metric"])


@pytest.mark.parametrize("again", ["under another id", "on another platform"])
def test_patients_in_two_cohorts_count_once(tmp_path, again):
    x, y = A[0][:5], A[1][:5]
    if again == "under another id":
        x, y = (table.add_prefix("copy of ", axis=0) for table in (x, y))
    else:
        x = cohort(9)[0][:5].set_axis(x.index)
    _, found = from_keys(
        together(tmp_path, a=A, b=(pd.concat([B[0], x]), pd.concat([B[1], y]).rename_axis("sample"), {}))
    )
    assert found.samples["cohort"].value_counts().to_dict() == {"a": 60, "b": 60}
    assert any("b. Samples left out, as they duplicate another cohort's: 5" in note for note in found.notes)


def test_other_patients_with_the_same_ids_all_count(tmp_path):
    _, found = from_keys(together(tmp_path, a=A, b=(*(table.set_axis(A[1].index) for table in B[:2]), {})))
    assert found.samples["patient"].nunique() == 120
    assert found.samples.index[[0, 60]].tolist() == ["a:simulated0-0", "b:simulated0-0"]


@pytest.mark.parametrize(
    ("first", "second", "refused"),
    [
        ([50, 70], [600, 840], True),
        ([0, 1], [1, 2], True),
        ([8, 15], [50, 70], False),
        ([0, 1], [0, 1], False),
    ],
)
def test_cohorts_give_a_covariate_in_one_unit_and_coding(tmp_path, first, second, refused):
    a, b = (
        (expression, samples.assign(marker=np.resize(values, len(samples))), *rest)
        for (expression, samples, *rest), values in ((A, first), (B, second))
    )
    keys = together(tmp_path, keys={"covariates": ["marker"]}, a=a, b=b)
    if refused:
        with pytest.raises(InputError, match=r"'marker' runs from .* in the cohort a, .* in b"):
            from_keys(keys)
    else:
        assert set(from_keys(keys)[1].covariates["marker"]) == {*first, *second}


def test_ids_that_end_alike_are_one_patient_s_only_if_the_genes_agree():
    first, other, noise = (
        pd.DataFrame(np.random.default_rng(seed).normal(size=(30, 7))) for seed in range(3)
    )
    named = [
        table.rename(f"{prefix}_{{}}".format)
        for prefix, table in zip("abc", (first, other, 2 * first[:20] + noise[:20]), strict=True)
    ]
    assert [measured_again(named[0], table) for table in named[1:]] == [0, 20]
