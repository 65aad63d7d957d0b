"""Mirrors that disagree with config/datasets.yaml. Each gives the right cohort, or config lines that lead to it."""

import numpy as np
import pandas as pd
import pytest
import yaml

from sigproof.config import load_config
from sigproof.datasets.arrayexpress import etabm1138_cel_files
from sigproof.datasets.build import build_dataset, download_dataset, mending
from sigproof.datasets.download import Downloads
from sigproof.errors import InputError
from support import geo_layouts as layouts
from support.geo_layouts import EXON_LEVELS, GENES, MONTHS, PROFILE_COUNTS, PROFILES, with_commas
from support.loopback import Loopback
from support.workflow import PROJECT


@pytest.fixture
def server(tmp_path):
    with Loopback(tmp_path / "nothing", layouts.annotation()) as running:
        yield running


@pytest.fixture
def build(server, tmp_path):
    def built(name, files, config=None):
        server.files |= files
        spec = load_config(config or {}, PROJECT / "config").datasets[name]
        with mending(name):
            download_dataset(spec, Downloads(tmp_path / "cache", server.url))
            return build_dataset(spec, Downloads(tmp_path / "cache", server.url, offline=True))

    return built


def mend_in(message, *filled_in):
    """The config lines that end a message, as a user would paste them."""
    lines = "datasets:" + str(message).rpartition("\ndatasets:")[2]
    for value in filled_in:
        lines = lines.replace("FILL IN", value, 1)
    return yaml.safe_load(lines)


def refused(build, name, files, saying):
    with pytest.raises(InputError, match=saying) as failure:
        build(name, files)
    return str(failure.value)


# GSE159426
TITLES = "MM_" + PROFILES["patient"].astype(str)
ANONYMOUS = pd.Series([f"library {number}" for number in range(201, 261)], PROFILES.index)
MARKED = {"!title": TITLES + np.where(PROFILES["relapse"], "_relapse", ""), "response": PROFILES["response"]}
GOOD = PROFILES["response"].isin(["CR", "VGPR"])
WORDS = {
    "CR": "Complete response",
    "VGPR": "Very good partial response",
    "PR": "partial",
    "MR": "Minimal response",
}
FIRST = PROFILES.index[~PROFILES["shallow"] & ~PROFILES["relapse"]]


def assert_trains_on(built, patients=FIRST):
    trained = built.samples.query("passes_qc == 1 and later == 0")
    assert trained["response"].to_dict() == GOOD[patients].astype(int).to_dict()
    assert built.expression["PSMB5"].to_dict() == PROFILE_COUNTS.iloc[1][built.samples.index].to_dict()


@pytest.mark.parametrize(
    "keys",
    [
        MARKED,
        {
            "!title": ANONYMOUS,
            "Best_Response": PROFILES["response"].map(WORDS),
            "response group": GOOD.map({True: "good", False: "poor"}),
            "time point": np.where(PROFILES["relapse"], "Relapse", "before relapse"),
        },
        MARKED
        | {
            "response": PROFILES["response"].mask(PROFILES["relapse"], "relapse"),
            "response assessed at": "day 90",
        },
        MARKED | {"!description": "newly diagnosed or relapsed myeloma", "age": "adult"},
    ],
    ids=["in titles", "other keys", "no response at relapse", "a shared description"],
)
def test_profiles_at_relapse_are_kept_but_not_trained_on(build, keys):
    built = build("gse159426", layouts.gse159426(pd.DataFrame(keys)))
    assert_trains_on(built)
    assert list(built.samples.query("later == 1").index) == list(PROFILES.query("relapse").index)
    assert not built.cautions


@pytest.mark.parametrize("values", ["htseq", "star", "ncbi"])
def test_counts_in_a_file_for_each_sample_or_only_at_ncbi(build, values):
    built = build("gse159426", layouts.gse159426(pd.DataFrame(MARKED), values))
    assert_trains_on(built)
    assert ("NCBI" in built.source) == (values == "ncbi")


@pytest.mark.parametrize(("absent", "cautions"), [([58, 59], []), ([5, 40], ["51 samples, not 53"])])
def test_absent_profiles_do_not_stop_the_run(build, absent, cautions):
    samples = pd.DataFrame(MARKED).drop(PROFILES.index[absent])
    built = build("gse159426", layouts.gse159426(samples))
    assert_trains_on(built, FIRST.intersection(samples.index))
    assert built.cautions[:1] == cautions


def test_two_profiles_of_a_patient_in_no_order_are_both_left_out(build):
    titles = TITLES + np.where(PROFILES["relapse"], "_b", "_a")
    built = build("gse159426", layouts.gse159426(pd.DataFrame(MARKED | {"!title": titles})))
    assert_trains_on(built, FIRST[2:])
    assert "4 profiles of patients measured twice" in built.cautions[0]


def test_unmarked_relapses_stop_the_run_until_they_are_named(build):
    files = layouts.gse159426(pd.DataFrame(MARKED | {"!title": ANONYMOUS}))
    message = refused(build, "gse159426", files, "2 more samples than the paper has patients")
    assert_trains_on(build("gse159426", files, mend_in(message, "library 259", "GSM4829060")))


def test_without_a_response_the_counts_still_serve_and_labels_mend_it(build, tmp_path, monkeypatch):
    files = layouts.gse159426(pd.DataFrame(MARKED).drop(columns="response").assign(tissue="marrow"))
    built = build("gse159426", files)
    assert "response" not in built.samples and built.samples["passes_qc"].sum() == 55
    message = built.lacks["response"].explained("gse159426")
    assert "tissue: marrow × 60" in message
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(MARKED).rename(columns={"!title": "Sample"}).iloc[:, ::-1].to_csv(
        "labels.tsv", sep="\t", index=False
    )
    assert_trains_on(build("gse159426", files, mend_in(message)))


def test_a_response_under_another_key_is_proposed_but_not_guessed(build):
    files = layouts.gse159426(pd.DataFrame(MARKED).rename(columns={"response": "IMWG category"}))
    message = build("gse159426", files).lacks["response"].explained("gse159426")
    assert_trains_on(build("gse159426", files, mend_in(message)))


def test_r_for_resistant_stops_the_run(build):
    files = layouts.gse159426(pd.DataFrame(MARKED | {"response": GOOD.map({True: "NR", False: "R"})}))
    refused(build, "gse159426", files, "25 with response = 1, not 28")


def test_columns_that_name_no_sample_lead_to_ncbis_counts(build):
    files = layouts.gse159426(pd.DataFrame(MARKED), "unnamed table")
    assert_trains_on(build("gse159426", files, mend_in(refused(build, "gse159426", files, "do not match"))))


# GSE120795
@pytest.mark.parametrize(
    ("tissues", "keys"),
    [
        (["Bone Marrow"] * 11 + ["liver"] * 9, {}),
        (["bone marrow"] * 18 + ["liver"] * 2, {"cell type": ["CD 138+"] * 11 + [None] * 9}),
        (["Plasma cells"] * 11 + ["whole marrow"] * 9, {"Age": "30 years", "Sex": "n/a"}),
    ],
)
def test_the_controls_are_found_under_several_names(build, tissues, keys):
    samples = build("gse120795", layouts.gse120795(tissues, **keys)).samples
    assert list(samples.index) == [f"GSM{3415001 + number}" for number in range(11)]
    assert samples["passes_qc"].sum() == 10
    assert "Age" not in keys or set(samples["age"]) == {30}


def test_controls_under_an_unforeseen_name(build):
    files = layouts.gse120795(["BM-PC"] * 11 + ["liver"] * 9)
    message = refused(build, "gse120795", files, "(?s)no sample is left.*BM-PC × 11")
    assert len(build("gse120795", files, mend_in(message, "BM-PC")).samples) == 11


# GSE55145
ROWS, NOTHING = range(1, 41), ["---"] * 40


@pytest.mark.parametrize(
    ("row_ids", "columns", "share"),
    [
        (ROWS, {"u133pl2_id": GENES["probe"]}, "100%"),
        (ROWS, {"u133pl2_id": GENES["probe"] + " /// 1_x_at"}, "100%"),
        (ROWS, {"u133pl2_id": GENES["entrez"] + "_at"}, "100%"),
        (ROWS, {"u133pl2_id": NOTHING, "Gene Symbol": "OLD" + GENES["entrez"]}, "100%"),
        (GENES["cluster"], {"u133pl2_id": GENES["probe"].where(GENES.index < 12)}, "100%"),
        (range(40, 0, -1), {"u133pl2_id": GENES["probe"].where(GENES.index < 12)}, "30%"),
    ],
    ids=["probes", "several probes", "brainarray", "old symbols", "exon clusters", "few probes"],
)
def test_the_exon_arrays_rows_get_their_own_genes(build, row_ids, columns, share):
    built = build("gse55145", layouts.gse55145(row_ids, **columns))
    assert len(built.samples) == 61
    right = EXON_LEVELS.T.loc[built.samples.index, built.expression.columns]
    np.testing.assert_allclose(built.expression, right)
    assert f"{built.expression.shape[1]} of 40 rows ({share}) have a gene" in built.source
    assert bool(built.cautions) == (share == "30%")


def test_row_numbers_are_not_taken_for_gene_ids(build, tmp_path, monkeypatch):
    files = layouts.gse55145(ROWS, u133pl2_id=GENES["probe"].where(GENES.index < 8))
    message = refused(build, "gse55145", files, "only 8 of 40 rows can be given a gene")
    monkeypatch.chdir(tmp_path)
    own = EXON_LEVELS.set_axis([f"ifm67_{number:02}" for number in range(1, 68)], axis=1)
    own.to_csv("genes_by_samples.tsv", sep="\t", index_label="gene")
    built = build("gse55145", files, mend_in(message))
    np.testing.assert_allclose(built.expression["PSMB1"], EXON_LEVELS.loc["PSMB1", built.samples.index])


# E-MTAB-4032
TTP = {"Characteristics[ttp]": with_commas(MONTHS)}
CLINICAL = {"Characteristics[age]": "66", "Characteristics[ISS stage]": ["Stage II"] * 151}
OVERALL = "Characteristics[overall survival (from diagnosis) [years]]"
FLAG = np.where(np.arange(151) < 4, "0", "1")


@pytest.mark.parametrize(
    ("columns", "events"),
    [
        (TTP | {OVERALL: ["1 020", "55,712", "n.d", *["55,7"] * 148]}, 147),
        (
            TTP
            | {"Characteristics[patient alive]": ["lost", *["Yes", "No"] * 75], "Unit[ttp unit]": "month"},
            147,
        ),
        (
            {
                "Characteristics[TTP_months]": with_commas(MONTHS),
                "Characteristics[ttp_days]": with_commas(30 * MONTHS),
                "Characteristics[ttp event]": FLAG,
            },
            143,
        ),
        (
            {
                "Characteristics [time to progression]": [
                    cell and f"{cell} months" for cell in with_commas(MONTHS)
                ]
            },
            147,
        ),
        (TTP | {"Factor Value[ttp]": with_commas(MONTHS)}, 147),
    ],
    ids=["dirty survival", "a third status", "several columns", "units in cells", "a repeated column"],
)
def test_the_czech_cohort_keeps_its_times(build, columns, events):
    samples = build("emtab4032", layouts.emtab4032(CLINICAL | columns)).samples
    np.testing.assert_allclose(samples["time"], 30.4375 * MONTHS[:147])
    assert (samples["event"].sum(), set(samples["iss"])) == (events, {2})
    if OVERALL in columns:
        np.testing.assert_allclose(samples["os_time"][:3] / 30.4375, [1020, 55.712, np.nan])


@pytest.mark.parametrize(
    "folder",
    [
        "ftp.ebi.ac.uk/biostudies/nfs/E-MTAB-/032/E-MTAB-4032/Files",
        "www.ebi.ac.uk/biostudies/files/E-MTAB-4032",
    ],
)
def test_the_czech_cohort_in_another_store_and_without_covariates(build, folder):
    built = build("emtab4032", layouts.emtab4032(TTP, f"https://{folder}"))
    assert len(built.samples) == 147 and {"age", "iss"} <= built.lacks.keys()
    assert "a recorded time to progression counts as a progression" in built.source


@pytest.mark.parametrize(
    ("columns", "saying"),
    [
        ({"Characteristics[ttp]": with_commas(30 * MONTHS)}, "a median time of"),
        (TTP | {"Characteristics[ttp censored]": np.where(FLAG == "1", "no", "yes")}, "a median event of 0"),
        (
            TTP | {"Characteristics[ttp from diagnosis]": with_commas(MONTHS + 2)},
            "several keys could hold it",
        ),
    ],
    ids=["days", "a reversed flag", "two times"],
)
def test_the_czech_cohorts_outcome_is_never_guessed(build, columns, saying):
    refused(build, "emtab4032", layouts.emtab4032(columns), saying)


def test_a_remark_in_place_of_a_time(build):
    files = layouts.emtab4032({"Characteristics[ttp]": ["not reached", *with_commas(MONTHS[1:])]})
    built = build(
        "emtab4032", files, mend_in(refused(build, "emtab4032", files, "'not reached' is not a number"))
    )
    assert built.cautions == ["146 samples, not 147"]


# GSE23501
@pytest.mark.parametrize(
    ("stages", "read"),
    [(["IIA", "Stage IV", "3"], [2, 4, 3]), (["0", "1", "1"], None), (["I-II", "III-IV", "NA"], None)],
)
def test_the_lymphoma_test_cohorts_stage_is_read_or_left_out(build, stages, read):
    keys = {
        "ipi_stage": stages * 23,
        "Gender": "Male",
        "molecular subtype by gene expression": ["GC", "ABC-like", "Type III"] * 23,
    }
    samples = build("gse23501", layouts.gse23501(**keys)).samples
    assert (samples["event"].sum(), list(samples["coo"][:3])) == (13, ["GCB", "ABC", "Unclassified"])
    assert (list(samples["stage"][:3]) if "stage" in samples else None) == read


def test_an_unforeseen_vital_status_is_asked_about(build):
    files = layouts.gse23501(code_os=np.repeat(["DOD", "alive"], [13, 56]))
    message = refused(build, "gse23501", files, "do not cover 'DOD'")
    assert build("gse23501", files, mend_in(message, "1")).samples["event"].sum() == 13


# E-TABM-1138
def test_each_extra_patient_has_one_array_or_the_study_is_dropped(server, tmp_path):
    rows = [
        ("P1", "BL211", "a.CEL"),
        ("P1", "BL211", "a.CHP"),
        ("P2", "BL2110", "b.cel"),
        ("P2", "48h", "c.CEL"),
    ]
    server.files |= layouts.etabm1138([*rows, ("BL7", "first", "d.CEL"), ("BL7", "again", "e.CEL")])
    downloads = Downloads(tmp_path / "cache", server.url)
    files = etabm1138_cel_files(["BL211", "BL2110"], downloads)
    assert [path.read_text() for path in files.values()] == ["a.CEL", "b.cel"]
    with pytest.raises(InputError, match=r"(?s)'BL7'.*etabm1138: false"), mending("ubels_bortezomib"):
        etabm1138_cel_files(["BL7"], downloads)
