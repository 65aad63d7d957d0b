import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from sigproof.data.aliases import samples_by_name
from sigproof.datasets import arrayexpress, gse24080
from sigproof.datasets.arrayexpress import read_sdrf
from sigproof.datasets.build import build_dataset, download_dataset, mending
from sigproof.datasets.columns import named_columns
from sigproof.datasets.counts import check_counts
from sigproof.datasets.download import Downloads, NotFound
from sigproof.datasets.emc92 import emc92_weights
from sigproof.datasets.spec import Column, Counts, Dataset
from sigproof.errors import InputError
from support.geo_cohorts import DUPLICATES
from support.geo_files import place
from support.geo_tree import CONFIG, build_tree, dataset, user_files
from support.loopback import Loopback

PATIENTS = {
    "ubels_outcomes": 910,
    "ubels_bortezomib": 880,
    "commpass": 662,
    "gse24080": 559,
    "hovon65": 282,
    "emtab4032": 147,
    "mmrf": 636,
    "gse10846": 414,
    "gse23501": 69,
    "gse159426": 60,
    "gse120795": 11,
    "gse9782": 169,
    "gse68871": 118,
    "gse55145": 61,
    "gse19784_pad": 169,
    "gse2658_tt3": 208,
}


@pytest.fixture(scope="module")
def downloads(tree, tmp_path_factory):
    with Loopback(tree) as server:
        yield Downloads(tmp_path_factory.mktemp("cache"), server.url)


def downloaded_then_built(spec, downloads, **options):
    download_dataset(spec, downloads)
    return build_dataset(spec, Downloads(downloads.folder, downloads.mirror, offline=True), **options)


@pytest.fixture(scope="module")
def built(tree, downloads):
    return cache(
        lambda name: downloaded_then_built(dataset(name, **user_files(tree).get(name, {})), downloads)
    )


def real_table(shared, name):
    return pd.read_csv(shared / "data" / name, sep="\t", index_col=0)


@pytest.mark.parametrize("name", yaml.safe_load(CONFIG.read_text("utf-8"))["datasets"])
def test_every_dataset_builds_with_the_papers_counts(built, name):
    samples, expression, spec = built(name).samples, built(name).expression, dataset(name)
    assert (len(samples), samples.index.name, samples.index.is_unique) == (PATIENTS[name], "sample", True)
    named = set(spec.columns or spec.supplied_columns) - {"sample"}
    assert set(samples) - {"reads", "passes_qc", "outer_fold", "later"} == named
    assert not built(name).cautions
    assert samples.filter(["event", "response"]).isin([0, 1]).all(axis=None)
    if name != "ubels_outcomes":
        assert expression.index.equals(samples.index)
        assert expression.columns.is_unique
        assert ("MYBL2" in expression) == spec.genes


def test_ubels_outcomes_give_the_published_hazard_ratios(built):
    from lifelines import CoxPHFitter

    samples = built("ubels_outcomes").samples
    table = samples[["time", "event", "stratum"]].assign(treated=samples["arm"] == "bortezomib")
    benefit = samples["published_class"] == 1
    groups = [table, table[benefit], table[~benefit], table[benefit & (samples["outer_fold"] == "D2")]]
    ratios = [
        CoxPHFitter().fit(group, "time", "event", strata="stratum").hazard_ratios_.iloc[0] for group in groups
    ]
    assert ratios == pytest.approx([0.7419, 0.4960, 0.7840, 0.3848], abs=6e-5)


def test_the_pooled_cohort_is_logged_once_and_keeps_the_published_folds(built, shared):
    pooled = built("ubels_bortezomib")
    assert pooled.expression.groupby(pooled.samples["batch"]).mean().mean(axis=1).between(8, 9).all()
    assert 0.4 < (pooled.expression.var() >= 1).mean() < 0.6
    assert not pooled.samples.columns.str.contains("published").any()
    real = real_table(shared, "ubels/patients.tsv").set_index("sampleID").loc[pooled.samples.index]
    assert pooled.samples["outer_fold"].tolist() == real["outer_fold"].tolist()
    assert list(pooled.splits) == ["outer", "stage", "repeat", "sample", "fold"]
    groups = pooled.splits.groupby(["outer", "stage", "repeat"])["sample"]
    assert groups.ngroups == 3 * 26
    for (outer, stage, _), members in groups:
        assert sorted(members) == sorted(real.index[(real["outer_fold"] == outer) == (stage == "validation")])


@pytest.mark.slow
def test_the_routes_from_cel_files(shared, tmp_path):
    from sigproof.prepare.mas5 import mas5_table

    with Loopback(build_tree(tmp_path / "mirror", shared, cel=True)) as server:
        downloads = Downloads(tmp_path / "cache", server.url)
        spec = dataset("ubels_bortezomib", mas5_from_cel=True, etabm1138=True)
        whole = downloaded_then_built(spec, downloads, summarise_cel=mas5_table)
        deposited = build_dataset(dataset("gse19784_pad", genes=False), downloads).expression
    assert whole.samples["batch"].value_counts().to_dict() == {
        "GSE2658": 553,
        "GSE19784": 327,
        "E-TABM-1138": 30,
    }
    assert "GSE19784 MAS5 from CEL files + E-TABM-1138" in whole.source
    assert whole.expression.corrwith(deposited, axis=1, drop=True).min() > 0.95


def test_gse24080_gives_suns_table_and_nothing_personal(built, downloads, shared):
    samples = built("gse24080").samples
    assert samples["age"].mean() == pytest.approx(57.18, abs=0.005)
    assert samples["time"][samples["event"] == 1].median() == pytest.approx(776.73, abs=0.01)
    np.testing.assert_array_equal(
        samples["iss"], real_table(shared, "myeloma/GSE24080/samples.tsv")["iss_derived"]
    )
    assert not {"PATID", "BIRTH"} & set(gse24080.clinical_table(downloads))


def test_genes_are_the_means_of_their_probes_or_the_sums_of_counts(built, downloads, shared):
    probes = build_dataset(dataset("hovon65", genes=False), downloads).expression
    genes = real_table(shared, "annotation/GPL570-probes.tsv.gz")["symbol_2022"].reindex(probes.columns)
    gene = genes.mode()[0]
    own = genes.index[genes.str.split(" /// ").map(lambda names: gene in names, na_action="ignore").eq(True)]
    assert len(own) > 1
    np.testing.assert_allclose(built("hovon65").expression[gene], probes[own].mean(axis=1))
    counts = built("gse159426")
    np.testing.assert_array_equal(counts.expression.sum(axis=1), counts.samples["reads"])


def test_the_lymphoma_cohorts(built, shared):
    real, first = real_table(shared, "cohorts/GSE10846/samples.tsv"), built("gse10846")
    pd.testing.assert_frame_equal(first.samples, real[first.samples.columns], check_dtype=False)
    copies = built("gse23501").expression.loc[list(DUPLICATES)]
    np.testing.assert_allclose(copies, first.expression.loc[list(DUPLICATES.values())], atol=0.0051)


def test_emc92_weights(downloads, shared):
    real = real_table(shared, "myeloma/signatures/emc92.tsv")["weight"]
    assert emc92_weights(downloads).to_dict() == pytest.approx(real.to_dict())


def test_an_accession_alone_finds_raw_counts_and_their_samples(downloads, shared):
    study = downloaded_then_built(Dataset(geo="GSE160638"), downloads)
    real = real_table(shared, "cohorts/GSE160638/expression.tsv.gz").T
    assert study.expression.shape == (73, 17_002)
    np.testing.assert_array_equal(study.expression.loc[real.index, real.columns], real)
    assert study.samples["treatment"].value_counts()["PD-1 blockade"] == 36


def test_an_arrayexpress_file_is_followed_to_another_store(tmp_path):
    place(tmp_path / "mirror", "https://www.ebi.ac.uk/biostudies/files/E-MTAB-1001/a.txt").write_text("here")
    with Loopback(tmp_path / "mirror") as server:
        path = arrayexpress.fetch("E-MTAB-1001", "a.txt", Downloads(tmp_path / "cache", server.url))
    assert path.read_text() == "here"


def test_samples_are_chosen_by_either_name(downloads):
    assert (
        len(
            downloaded_then_built(
                dataset("gse120795", containing="cd138|LIVER", expect=None), downloads
            ).samples
        )
        == 16
    )


def test_platforms_and_absent_series(downloads):
    with pytest.raises(InputError, match="several platforms: 'GPL96', 'GPL97'"):
        download_dataset(Dataset(geo="GSE9782"), downloads)
    assert len(build_dataset(Dataset(geo="GSE14520", platform="GPL571"), downloads).samples) == 43
    with pytest.raises(InputError, match="is on GPL570, not GPL96"):
        download_dataset(Dataset(geo="GSE68871", platform="GPL96"), downloads)
    with pytest.raises(NotFound, match=r"GSE1_series_matrix\.txt\.gz"):
        download_dataset(Dataset(geo="GSE1"), downloads)
    with pytest.raises(InputError, match=r"combined_raw_counts.*Set `supplement`"):
        download_dataset(Dataset(geo="GSE160638", supplement="combined"), downloads)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("outcome", "no key is 'outcome'"),
        ({"key": "response to vtd therapy", "values": {"CR": 1, "PR|SD": 0}}, "do not cover 'VGPR', 'nCR'"),
        ({"key": "response to vtd therapy", "values": {"CR": 1, ".*": 0}}, "15 with response = 1, not 69"),
        ({"key": "response to vtd therapy", "number": True}, "is not a number"),
    ],
)
def test_a_mismatch_shows_the_keys_and_counts_found(downloads, rule, message):
    found = "response to vtd therapy: PR × 42, VGPR × 40.*datasets:\n  gse68871:"
    with pytest.raises(InputError, match=f"(?s){message}.*{found}"), mending("gse68871"):
        build_dataset(dataset("gse68871", columns={"response": rule}), downloads)


def test_uncertain_columns_are_never_guessed():
    source = pd.DataFrame({"stage": ["0", "1"], "best response": ["CR", "PR"], "response day": ["1", "2"]})
    named = named_columns(source, {"stage": Column(key="stage", values={"1": 1}, optional=True)}, "GSE1")
    assert named.table.columns.empty
    assert "do not cover '0'" in str(named.lacks["stage"])
    with pytest.raises(InputError, match="several keys could hold it"):
        named_columns(source, {"response": Column(like="respon")}, "GSE1")


@pytest.mark.parametrize("name", ["time", "event", "response", "arm"])
def test_one_unreadable_outcome_is_never_passed_over(name):
    source = pd.DataFrame({"key": [*["1", "0"] * 20, ">1"]})
    rule = Column(key="key", number=True, optional=True)
    named = named_columns(source, {name: rule, "age": rule}, "GSE1")
    assert (list(named.lacks), named.table["age"].count()) == ([name], 40)


@given(st.integers(40, 900), st.floats(0.2, 0.45), st.integers(0, 3), st.booleans())
def test_absent_patients_are_borne_but_changed_labels_are_not(total, share, absent, of_responders):
    responders = int(total * share)
    expect = Counts(samples=total, values={"response": {"1": responders}})

    def check(ones, zeros):
        table = pd.DataFrame({"response": [1] * ones + [0] * zeros})
        return check_counts(table, table, expect, "GSE1")

    lost = (absent, 0) if of_responders else (0, absent)
    assert bool(check(responders - lost[0], total - responders - lost[1])) == bool(absent)
    for wrong in (total - responders, responders - 2, responders + 2):
        with pytest.raises(InputError, match="labels may be misread"):
            check(wrong, total - wrong)


def test_only_what_a_model_needs_can_block_a_dataset():
    for name in PATIENTS.keys() - {"ubels_outcomes"}:
        needed = {column for column, rule in dataset(name).columns.items() if not rule.optional}
        assert needed <= {"time", "event", "response", "arm", "stratum", "batch", "trial"}, name


def test_a_label_table_replaces_geos_labels(built, downloads, tmp_path):
    before, path = built("gse159426").samples, tmp_path / "labels.csv"
    titles = before["title"].str.replace("-", "_").to_numpy()
    pd.DataFrame({"id": titles, "response": (1 - before["response"]).to_numpy()}).to_csv(path, index=False)
    with pytest.raises(InputError, match="25 with response = 1, not 28"):
        build_dataset(dataset("gse159426", labels=path), downloads)
    after = build_dataset(dataset("gse159426", labels=path, expect=None), downloads)
    assert after.samples["response"].equals(1 - before["response"])
    assert "labels.csv" in after.source
    path.write_text("id,response\nnobody,CR\n")
    with pytest.raises(InputError, match="'nobody' in the column 'id'"):
        build_dataset(dataset("gse159426", labels=path), downloads)


def test_the_users_tables(tree, downloads):
    assert "Synapse" in dataset("mmrf").unavailable()
    assert dataset("hovon65").unavailable() == ""
    with pytest.raises(InputError, match="registration"):
        build_dataset(dataset("commpass"), downloads)
    files = user_files(tree)
    spec = dataset("hovon65", **files["mmrf"])
    assert list(map(str, spec.user_files())) == list(files["mmrf"].values())
    replaced = downloaded_then_built(spec, downloads)
    assert (len(replaced.samples), replaced.source.split(" (")[0]) == (636, "user's files")
    with pytest.raises(InputError, match="No sample of"):
        build_dataset(
            dataset("mmrf", **files["mmrf"] | {"expression": files["commpass"]["expression"]}), downloads
        )


@given(
    st.lists(st.integers(0, 999), min_size=1, max_size=30, unique=True),
    st.sampled_from(["P.{:03}.CEL", "p_{}"]),
)
def test_columns_find_their_own_titles(numbers, spelling):
    labels = pd.DataFrame({"title": {f"GSM{number}": f"tumour (P-{number})" for number in numbers}})
    expected = {spelling.format(number): f"GSM{number}" for number in numbers}
    assert samples_by_name(["Length", *expected], labels) == expected


def test_an_ambiguous_column_matches_nothing():
    assert samples_by_name(["P1"], pd.DataFrame({"title": {"GSM7": "P1 before", "GSM8": "P1 after"}})) == {}


def test_the_spec_is_strict_and_light():
    for wrong in ({"geo": "GSE1", "colums": {}}, {"geo": "10846"}, {"columns": {"age": {"number": True}}}):
        with pytest.raises(ValidationError):
            Dataset(**wrong)
    code = "import sys, sigproof.datasets.spec; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_tab_at_the_end_of_each_sdrf_row_shifts_no_column(tmp_path):
    path = tmp_path / "sdrf.txt"
    path.write_text("Source Name\tCharacteristics [age]\tArray Data File\nP1\t55,7\tP1.CEL\t\n")
    assert read_sdrf(path).to_dict("index") == {"P1": {"age": "55.7", "Array Data File": "P1.CEL"}}
