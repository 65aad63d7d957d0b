"""A new patient is scored rightly or not at all."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sigproof import InputError, load_signature, read_expression
from sigproof.commands.cli import main
from sigproof.data.cohort import Cohort
from sigproof.prepare.pipeline import Preparation
from sigproof.signature.file import save_signature
from sigproof.signature.other_cohort import by_batch
from sigproof.signature.shares import score_shares
from sigproof.stats.concordance import c_index
from support.frozen import fit_on_files, linear_signature
from support.workflow import read_tsv

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture
def sigproof(monkeypatch, capsys):
    """Runs beside signatures of format 1, and gives the printed table or the refusal."""
    monkeypatch.chdir(CASES / "new-patients")

    def run(*arguments, status=0):
        assert (
            main(
                [word for part in arguments for word in (part.split() if type(part) is str else [str(part)])]
            )
            == status
        )
        printed = capsys.readouterr()
        return printed.err if status else pd.read_csv(io.StringIO(printed.out), sep="\t", index_col=0)

    return run


def test_one_shared_gene_cannot_be_calibrated(sigproof, tmp_path):
    refusal = sigproof("calibrate guanrank_gp.zip one_shared_gene.tsv -o", tmp_path / "c.zip", status=1)
    assert "one_shared_gene.tsv" in refusal
    assert "100% of the score" in refusal
    assert not list(tmp_path.iterdir())


def test_genes_written_as_zero_are_filled_in_and_counted(sigproof):
    whole, zeroed = (sigproof(f"predict guanrank_gp.zip {name}.tsv") for name in ("new", "new_zero_filled"))
    absent = load_signature("guanrank_gp.zip").predict(read_expression("new.tsv").iloc[:, 20:])
    assert_allclose(zeroed[["score", "filled_in"]], absent[["score", "filled_in"]])
    assert zeroed["class"]["N002"] == whole["class"]["N002"] == "high risk"
    assert zeroed["filled_in"].between(0.05, 0.15).all()  # 20 genes of 200
    assert not whole["filled_in"].any()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("guanrank_gp.zip new_47pct_missing.tsv", "at most 20% is filled in"),
        ("tpm_dlda.zip one_counts.tsv", "like raw counts"),
        ("clinical.zip new.tsv --samples age_days.tsv --times 12", "'age' is in training's unit"),
    ],
)
def test_what_would_be_scored_wrongly_is_refused(sigproof, command, message):
    assert message in sigproof("predict", command, status=1)


def test_their_right_forms_are_scored(sigproof):
    assert sigproof("predict tpm_dlda.zip one_tpm.tsv")["score"].tolist() == pytest.approx([0.444558])
    table = sigproof("predict clinical.zip new.tsv --samples age_years.tsv --times 12")
    assert list(table) == ["score", "class", "raw_score", "survival_at_12", "training_patient", "filled_in"]
    assert table["survival_at_12"].between(0.4, 0.7).all()


def cohort_of(expression, covariates=None, **samples):
    return Cohort(
        expression, expression[[]].assign(**samples), expression[[]] if covariates is None else covariates
    )


def test_gene_names_match_across_cohorts_as_sample_ids_do():
    folder = CASES / "gene-names-r-dots"
    signature = fit_on_files(folder / "T.tsv", folder / "T-samples.tsv", "lasso_cox")
    X, y = read_expression(folder / "V.tsv"), read_tsv(folder / "V-samples.tsv", index_col=0)
    (part,) = by_batch(signature, cohort_of(X), [])
    assert (part.file, part.filled_in.max()) == (None, 0)
    for scores in (signature.score_prepared(part.values), signature.predict(X)):
        assert c_index(y["time"], y["event"] > 0, scores["score"]) == pytest.approx(0.787, abs=0.001)
    assert not signature.calibrate(X).predict(X)["filled_in"].any()


def logs(seed, patients=60, genes=300):
    values = np.linspace(13, 5, genes) + np.random.default_rng(seed).normal(0, 0.7, (patients, genes))
    return pd.DataFrame(values).rename(index=f"s{seed}-{{}}".format, columns="g{}".format)


WEIGHTS = pd.Series([3.0, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1], [f"g{number}" for number in range(12)])
TRAINING, NEW = logs(0), logs(1, 30)
SIGNATURE = linear_signature(TRAINING, WEIGHTS)  # g0 carries 9/20 of the score, and each other gene 1/20


@given(st.integers(1, 3000), st.integers(0, 99))
def test_shares_of_a_linear_score_are_its_squared_weights(genes, seed):
    rng = np.random.default_rng(seed)
    sd, weights = rng.uniform(0.5, 2, genes), rng.normal(0, 1 / np.sqrt(genes), genes)
    heavy = rng.integers(genes)
    weights[heavy] = 2 / sd[heavy]
    shares = score_shares(lambda values: values @ weights, rng.normal(8, sd, (40, genes)), sd)
    expected = (weights * sd) ** 2 / ((weights * sd) ** 2).sum()
    assert shares.sum() == pytest.approx(1)
    assert_allclose(shares, expected, atol=1e-9 if genes <= 64 else 0.06)


@pytest.mark.parametrize("recorded", [True, False], ids=["recorded", "format 1"])
@pytest.mark.parametrize("gap", [None, np.nan, 0], ids=["absent", "missing", "zero"])
def test_gaps_count_by_their_share_of_the_score(recorded, gap):
    signature = SIGNATURE if recorded else replace(SIGNATURE, shares=None, zero_shares=None)

    def without(*genes):
        return NEW.drop(columns=list(genes)) if gap is None else NEW.assign(**dict.fromkeys(genes, gap))

    found = signature.predict(without("g1", "g2", "g200"))
    assert_allclose(found["filled_in"], 0.1)
    assert_allclose(found["score"], signature.predict(NEW.assign(**TRAINING[["g1", "g2"]].mean()))["score"])
    assert_allclose(signature.calibrate(without("g1")).predict(NEW)["filled_in"], 0.05)
    for genes in (["g0"], ["g1", "g2", "g3", "g4", "g5"]):
        for attempt in (signature.predict, signature.calibrate):
            with pytest.raises(InputError, match=r"carry (45|25)% of the score.*'g\d'"):
                attempt(without(*genes))


def test_calibration_sees_zeros_that_only_some_patients_have():
    platform = NEW / 2 + 1
    platform.iloc[:10, [1, *range(100, 130)]] = 0
    filled = SIGNATURE.calibrate(platform).predict(platform)["filled_in"]
    assert_allclose(filled, [0.05] * 10 + [0] * 20)


def test_centred_values_are_zero_by_chance_or_in_bulk():
    signature, new = linear_signature(TRAINING - TRAINING.mean(), WEIGHTS), (NEW - TRAINING.mean()).round(2)
    assert not signature.predict(new.assign(g0=0.0))["filled_in"].any()
    with pytest.raises(InputError, match="written as 0: 'g0'"):
        signature.predict(new * (np.arange(300) % 3 > 0))


def counts(values, depth=1):
    return pd.DataFrame(np.random.default_rng(0).poisson(2**values * depth), values.index, values.columns)


def test_zeros_of_shallow_sequencing_are_measurements():
    signature = linear_signature(counts(TRAINING), WEIGHTS.set_axis(NEW.columns[-12:]))
    shallow = counts(NEW, 0.02)
    assert (shallow[signature.features] == 0).mean(axis=None) > 0.3
    assert not signature.predict(shallow, same_batch=True)["filled_in"].any()


def test_counts_need_most_of_the_genes_that_give_their_depth():
    signature, new = linear_signature(counts(TRAINING), WEIGHTS), counts(NEW, 3)
    most = signature.predict(new.iloc[:, :240])
    assert_allclose(most["filled_in"], 0.2**2)
    assert_allclose(most["score"], signature.predict(new)["score"], atol=0.05)
    with pytest.raises(InputError, match=r"of the score.*'g12'"):
        signature.predict(new[WEIGHTS.index])


@pytest.mark.parametrize(
    "preparation", [Preparation(["log2"]), Preparation(scaled=False)], ids=["logs", "unscaled"]
)
def test_a_score_of_ratios_needs_only_its_genes_at_any_depth(preparation):
    signature = linear_signature(counts(TRAINING), WEIGHTS, preparation)
    new = (2**NEW).round()[WEIGHTS.index]
    for each in (signature, signature.calibrate(new * 4)):
        for patients in (new, new.drop(columns="g3")):
            assert_allclose(
                each.predict(patients * 30)["raw_score"], each.predict(patients)["raw_score"], atol=0.01
            )


@pytest.mark.parametrize("logged", [False, True])
def test_one_patient_in_fpkm_is_refused_by_a_tpm_signature(logged):
    def given_as(values, total):
        rates = (2**values).div((2**values).sum(axis=1), axis=0) * total
        return np.log2(rates + 1) if logged else rates

    signature = linear_signature(given_as(TRAINING, 1e6), WEIGHTS)
    signature.predict(given_as(NEW, 1e6)[:1])
    with pytest.raises(InputError, match=r"add up to 0\.7 million"):
        signature.predict(given_as(NEW, 7e5)[:1])


def test_calibration_refuses_one_patient_in_another_unit():
    platform = 2**NEW
    platform.iloc[7] = platform.iloc[7].round()
    with pytest.raises(InputError, match="'s1-7' are whole numbers"):
        SIGNATURE.calibrate(platform)


AGES = pd.DataFrame({"age": np.linspace(35, 80, 60)}, TRAINING.index)


@pytest.mark.parametrize(
    ("trained_in", "age", "message"),
    [
        (1, 18, None),
        (1, 99, None),
        (1, 600, "far outside"),
        (365, 61, "far outside"),
        (1, np.nan, "have no age"),
    ],
)
def test_covariates_must_be_there_and_near_the_training_range(trained_in, age, message):
    signature = linear_signature(TRAINING, WEIGHTS, covariates=AGES * trained_in)
    samples = pd.DataFrame({"age": [50 * trained_in, age]}, NEW.index[:2])
    if message is None:
        assert len(signature.predict(NEW[:2], samples)) == 2
    else:
        with pytest.raises(InputError, match=f"samples 's1-1' .*{message}"):
            signature.predict(NEW[:2], samples)


def test_an_external_cohort_s_parts_say_what_was_done():
    gappy, notes = NEW.drop(columns="g1"), []
    gappy.loc["s1-0", "g0"] = np.nan
    (whole,) = by_batch(SIGNATURE, cohort_of(gappy), notes)
    assert (whole.signature, whole.file) == (SIGNATURE, None)
    assert_allclose(whole.filled_in, [0.5] + [0.05] * 29)
    assert "6.5% of the score on average, and 50.0% at most" in notes[0]
    (linear,) = by_batch(SIGNATURE, cohort_of(2**NEW), notes)
    assert linear.file
    assert "far too large" in notes[-1]
    parts = by_batch(SIGNATURE, cohort_of(NEW, batch=np.arange(30) // 15), [])
    assert [(part.file[-10:], len(part.values)) for part in parts] == [("external-1", 15), ("external-2", 15)]
    with pytest.raises(InputError, match="45% of the score"):
        by_batch(SIGNATURE, cohort_of(NEW.drop(columns="g0")), [])


def test_an_external_cohort_may_lack_a_few_covariates_but_not_change_their_unit():
    signature, notes = linear_signature(TRAINING, WEIGHTS, covariates=AGES), []
    ages = AGES[::2].set_axis(NEW.index)
    by_batch(signature, cohort_of(NEW, ages.mask(ages < 38)), notes)
    assert notes == ["Samples whose age is empty or new to training, imputed: 2."]
    for wrong, message in ((ages * 365, "far outside"), (ages.mask(ages < 60), "have no age")):
        with pytest.raises(InputError, match=message):
            by_batch(signature, cohort_of(NEW, wrong), [])


def test_a_training_patient_is_flagged_under_any_name_order_or_rounding(tmp_path, capsys):
    mixed = pd.concat([TRAINING[:20], NEW]).iloc[:, ::-1].rename(index="copy of {}".format, columns=str.upper)
    mixed.round(3).to_csv(tmp_path / "mixed.csv")
    save_signature(SIGNATURE, tmp_path / "signature.zip")
    assert main(["predict", str(tmp_path / "signature.zip"), str(tmp_path / "mixed.csv")]) == 0
    printed = capsys.readouterr()
    assert read_tsv(io.StringIO(printed.out))["training_patient"].tolist() == [True] * 20 + [False] * 30
    assert "trained on 'copy of s0-0'" in printed.err
    assert SIGNATURE.predict(TRAINING[WEIGHTS.index])["training_patient"].isna().all()


def test_a_patient_given_as_a_series_is_told_to_come_as_a_row():
    with pytest.raises(InputError, match="table of one row"):
        SIGNATURE.predict(NEW.iloc[0])


def test_a_profile_that_could_be_guessed_has_no_digest():
    assert linear_signature(TRAINING[WEIGHTS.index], WEIGHTS).digests is None
    assert linear_signature((TRAINING.mean() < TRAINING) * 1, WEIGHTS).digests is None


@pytest.mark.parametrize("name", ["GSE91061", "GSE160638", "GSE8842", "GSE10846"])
def test_real_held_out_patients_pass_alone_and_together(shared, name):
    X = read_expression(shared / "data/cohorts" / name / "expression.tsv.gz")
    training, new = X[::2], X[1::2][:15]
    varied = training.columns[(training != 0).mean() > 0.3]
    signature = linear_signature(training, pd.Series(1.0, varied[:: len(varied) // 200]))
    together = signature.predict(new)
    assert together["filled_in"].max() < 0.15
    assert not together["training_patient"].any()
    pd.testing.assert_frame_equal(pd.concat(signature.predict(new.loc[[one]]) for one in new.index), together)


@pytest.mark.parametrize("genes", [5, 19])
def test_a_new_batch_is_seen_in_few_genes(genes):
    signature = linear_signature(TRAINING.iloc[:, :genes], pd.Series(1.0, TRAINING.columns[:genes]))
    new = NEW.iloc[:, :genes]
    assert len(signature.predict(new)) == len(new)
    with pytest.raises(InputError, match="new batch"):
        signature.predict(new + np.resize([1.2, -1.2], genes) * new.std())


def test_a_code_of_0_and_1_does_not_take_1_and_2():
    sex = (AGES.median() < AGES) * 1.0
    signature = linear_signature(TRAINING, WEIGHTS, covariates=sex)
    assert len(signature.predict(NEW[:2], pd.DataFrame({"age": [0, 1]}, NEW.index[:2]))) == 2
    with pytest.raises(InputError, match="unit and coding"):
        signature.predict(NEW[:2], pd.DataFrame({"age": [1, 2]}, NEW.index[:2]))
