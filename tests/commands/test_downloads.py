"""From a download, through `init`, to the cohort that is analysed."""

import gzip
import os
import shutil
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

from sigproof import InputError, run_study
from sigproof.data.cohort_files import read_cohort
from sigproof.data.folders import files_read
from sigproof.data.samples import read_samples
from sigproof.data.study import Study
from sigproof.signature.file import save_signature
from support.downloads import COUNTS, DEAD, PATIENTS, SAMPLES, WRITERS, cbioportal, gdc, plain, write
from support.workflow import snakemake


@pytest.fixture
def cohort_of(sigproof):
    def read(*arguments):
        Path("study.yaml").unlink(missing_ok=True)
        sigproof("init", *arguments)
        study = Study(**yaml.safe_load(Path("study.yaml").read_text())["studies"]["study"])
        return read_cohort(study, study)

    return read


@pytest.mark.parametrize("source", WRITERS)
def test_each_format_gives_the_cohort_of_two_plain_tables(cohort_of, tmp_path, source):
    cohort = cohort_of(*WRITERS[source](tmp_path))
    assert list(cohort.expression.columns) == list(COUNTS.index)
    np.testing.assert_array_equal(cohort.expression, COUNTS.T)
    assert cohort.samples["time"].tolist() == SAMPLES["time"].tolist()
    assert cohort.samples["event"].tolist() == DEAD.tolist()
    assert cohort.samples["patient"].is_unique


@pytest.mark.parametrize("stated", ["'--", "1"], ids=["absent", "outdated"])
def test_gdc_cases_are_followed_until_their_last_visit(cohort_of, tmp_path, stated):
    gdc(tmp_path)
    (clinical,) = tmp_path.glob("*/clinical.tsv")
    cases = pd.read_table(clinical, dtype=str)
    moved = PATIENTS[~DEAD].iloc[::3]
    cases.loc[cases["cases.submitter_id"].isin(moved), "diagnoses.days_to_last_follow_up"] = stated
    write(clinical, cases, index=False)
    last = SAMPLES["time"].where(PATIENTS.isin(moved), 0)
    visits = pd.concat(
        pd.DataFrame({"cases.case_id": "uuid" + PATIENTS, "follow_ups.days_to_follow_up": days})
        for days in (last / 2, last, last * np.nan, last / 4)
    )
    path = write(clinical.with_name("follow_up.tsv"), visits, index=False, na_rep="'--")
    cohort = cohort_of(tmp_path)
    assert cohort.samples["time"].tolist() == SAMPLES["time"].tolist()
    assert "clinical.tsv with follow_up.tsv" in cohort.notes[0]
    assert path in files_read(clinical)


def test_gdc_visits_may_be_none_but_not_unreadable(cohort_of, tmp_path):
    gdc(tmp_path)
    (clinical,) = tmp_path.glob("*/clinical.tsv")
    visits, header = clinical.with_name("follow_up.tsv"), "case_id\tdays_to_follow_up\n"
    visits.write_text(header)
    assert cohort_of(tmp_path).samples["time"].tolist() == SAMPLES["time"].tolist()
    for text, problem in ((header + "a\t5\nb\tsoon\n", "line 3: 'soon'"), ("a\tb\n1\t2\n", "GDC's columns")):
        visits.write_text(text)
        with pytest.raises(InputError, match=problem):
            read_samples(clinical)


def predictions(**keys):
    return run_study(**keys | {"models": ["profile"], "permutations": 0, "folds": 3}, progress=False)


@pytest.fixture(scope="module")
def on_plain_tables(tmp_path_factory):
    expression, samples = plain(tmp_path_factory.mktemp("plain"))
    result = predictions(expression=expression, samples=samples, task="survival")
    save_signature(result.signatures["profile"], expression.with_name("profile.zip"))
    return result, expression.with_name("profile.zip")


@pytest.mark.slow
@pytest.mark.parametrize("source", WRITERS)
def test_each_format_gives_the_predictions_of_two_plain_tables(sigproof, tmp_path, on_plain_tables, source):
    expected, signature = on_plain_tables
    sigproof("init", *WRITERS[source](tmp_path))
    keys = yaml.safe_load(Path("study.yaml").read_text())["studies"]["study"]
    np.testing.assert_allclose(predictions(**keys).predictions["score"], expected.predictions["score"])

    new = [keys["expression"], *(["--layer", keys["layer"]] if "layer" in keys else [])]
    scores = pd.read_table(StringIO(sigproof("predict", signature, *new)))["score"].to_numpy()
    wanted = expected.signatures["profile"].predict(COUNTS.T)["score"]
    assert all(np.isclose(scores, score).any() for score in wanted)
    sigproof("calibrate", signature, *new, "-o", "calibrated.zip")


@pytest.mark.slow
def test_any_change_among_a_folders_files_starts_a_rerun(sigproof, tmp_path):
    gdc(tmp_path)
    sigproof("init", ".")
    config, target = yaml.safe_load(Path("study.yaml").read_text()), "results/study/splits.tsv"
    snakemake(tmp_path, target, config=config)
    (tmp_path / "notes.md").write_text("This is not data.")
    assert "Nothing to be done" in snakemake(tmp_path, target, "--dry-run", config=config)
    os.utime(next(tmp_path.glob("gdc_download/id3/*")), (1e9, 1e9))
    assert "triggered jobs: cohort" in snakemake(tmp_path, target, "--dry-run", config=config)


def test_init_lists_a_studys_expression_files_with_values_first(sigproof, tmp_path):
    printed = sigproof("init", *cbioportal(tmp_path))
    assert "The expression is data_mrna_seq_v2_rsem.txt. There are also 'data_mrna_agilent" in printed
    assert "zscores_ref_all_samples.txt" in (tmp_path / "study.yaml").read_text()
    assert "normal_samples" not in printed


def test_cbioportal_samples_of_one_patient_stay_together(tmp_path):
    cbioportal(tmp_path)
    samples = tmp_path / "data_clinical_sample.txt"
    samples.write_text(samples.read_text().replace("case P02", "case P01"))
    columns = {"time": "OS_MONTHS", "event": "OS_STATUS"}
    study = Study(
        task="survival", expression=tmp_path / "data_mrna_seq_v2_rsem.txt", samples=samples, columns=columns
    )
    assert read_cohort(study, study).samples["patient"].tolist()[:3] == [0, 0, 1]


def test_init_says_what_a_folder_lacks(sigproof, tmp_path):
    assert "no clinical table" in sigproof("init", tmp_path, status=1)
    cbioportal(tmp_path)
    for file in tmp_path.glob("data_mrna*"):
        file.unlink()
    assert "has no file data_mrna_" in sigproof("init", tmp_path, status=1)


def noise_for(path, samples):
    values = np.random.default_rng(0).normal(8, 1, (5, len(samples))).round(3)
    return write(path, pd.DataFrame(values, list("ABCDE"), list(samples)), index_label="Hugo_Symbol")


def assert_outcomes(cohort, time, event):
    expected = pd.DataFrame({"time": time, "event": event}).dropna().astype(float).sort_index()
    assert_frame_equal(
        cohort.samples[["time", "event"]].astype(float).sort_index(), expected, check_names=False
    )


@pytest.mark.slow
@pytest.mark.parametrize("endpoint", ["OS", "DFS"])
def test_real_cbioportal_study(shared, sigproof, cohort_of, tmp_path, endpoint):
    files = [
        shutil.copy(shared / f"data/portals/data_clinical_{kind}.txt", ".") for kind in ("sample", "patient")
    ]
    table = pd.merge(*(pd.read_table(file, skiprows=4, na_values="[Not Available]") for file in files))
    noise_for(tmp_path / "data_mrna_seq_v2_rsem.txt", table["SAMPLE_ID"])
    assert "--event chooses one: 'OS_STATUS', 'DFS_STATUS'" in sigproof("init", ".")
    cohort = cohort_of(".", "--event", f"{endpoint}_STATUS")
    table = table.sort_values("SAMPLE_ID").drop_duplicates("PATIENT_ID").set_index("SAMPLE_ID")
    table = table[table[f"{endpoint}_MONTHS"] >= 0]
    assert_outcomes(cohort, table[f"{endpoint}_MONTHS"], table[f"{endpoint}_STATUS"].str[0].astype(float))
    assert any("their time is negative: 1 " in note for note in cohort.notes)


@pytest.mark.parametrize("length", [12, 15, 16])
def test_real_xena_table(shared, cohort_of, tmp_path, length):
    file = shared / "data/portals/TCGA-LUAD.survival.tsv"
    table = pd.read_table(file, index_col=0).sort_index()
    expression = noise_for(tmp_path / "x.tsv", table.index.str[:length].str.replace(".", "-").unique())
    table = table[table.index.str[13] == "0"].drop_duplicates("_PATIENT")
    assert_outcomes(cohort_of(expression, file), table["_OS"], table["_OS_IND"])


@pytest.mark.slow
def test_real_gdc_table_and_star_file(shared, sigproof, cohort_of, tmp_path):
    star, clinical = (shared / f"data/portals/gdc-{name}.tsv.gz" for name in ("star-counts", "clinical"))
    cases = pd.read_table(clinical, na_values="'--", low_memory=False).groupby("cases.submitter_id").first()
    sheet = pd.DataFrame({"Case ID": cases.index, "Sample ID": cases.index + "-01A"})
    sheet["File Name"] = [f"{number}.rna_seq.augmented_star_gene_counts.tsv" for number in sheet.index]
    write(tmp_path / "gdc_sample_sheet.tsv", sheet, index=False)
    for name in sheet["File Name"]:
        (tmp_path / name).write_bytes(gzip.decompress(star.read_bytes()))
    cohort = cohort_of(tmp_path, clinical)
    time = cases["demographic.days_to_death"].fillna(cases["diagnoses.days_to_last_follow_up"])
    assert_outcomes(cohort, time, cases["demographic.vital_status"] == "Dead")
    counts = pd.read_table(star, skiprows=1, index_col=0)["unstranded"].iloc[4:]
    assert cohort.expression.iloc[-1].to_dict() == counts.to_dict()


def test_real_series_matrix(shared, cohort_of):
    file = shared / "data/portals/GSE19161_series_matrix.txt.gz"
    lines = [
        line.strip().replace('"', "").split("\t")
        for line in gzip.decompress(file.read_bytes()).decode().splitlines()
    ]
    ids, time, event = (
        cells[1:] for cells in lines if cells[0].startswith(("!Sample_geo_acc", "!Sample_char"))
    )
    time, event = (pd.Series(cells, ids).str.split(": ").str[1] for cells in (time, event))
    cohort = cohort_of(file)
    assert_outcomes(cohort, time, event == "event")
    assert cohort.expression.shape == (61, 658)
