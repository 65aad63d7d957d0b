"""Folders with a file for each sample, and the ids that join them to a sample table."""

import gzip

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigproof.data import barcodes, matrix
from sigproof.data.expression import match_samples, read_expression, read_expression_noted
from sigproof.data.folders import files_read
from sigproof.data.sample_ids import labels_of, named_after_files
from sigproof.data.samples import read_samples
from sigproof.errors import InputError
from support.downloads import COUNTS, TOOLS, cbioportal, gdc, write


@pytest.mark.parametrize("tool", TOOLS)
def test_one_file_is_read_as_it_is_in_its_folder(tmp_path, tool):
    folder = TOOLS[tool](tmp_path)[0]
    alone = read_expression(files_read(folder)[3], ["P04"])
    assert alone.to_dict("index") == {"P04": COUNTS["P04"].to_dict()}


@pytest.mark.parametrize(
    ("tool", "layer", "value"), [("salmon", "tpm", 0.25), ("star", "stranded_second", 2)]
)
def test_layer_names_another_measure(tmp_path, tool, layer, value):
    folder = TOOLS[tool](tmp_path)[0]
    assert (read_expression(folder, layer=layer) == value).all(axis=None)
    with pytest.raises(InputError, match=r"has no layer 'reads'.*(NumReads|unstranded)"):
        read_expression(folder, layer="reads")


def test_files_may_differ_in_order_and_packing_and_lie_beside_other_tables(tmp_path):
    folder = TOOLS["htseq"](tmp_path)[0]
    file = folder / "P02.hg38.txt"
    file.write_text("".join(reversed(file.read_text().splitlines(keepends=True))))
    file = folder / "P03.hg38.txt"
    file.with_suffix(".txt.gz").write_bytes(gzip.compress(file.read_bytes()))
    file.unlink()
    write(folder / "A_clinical.txt", pd.DataFrame({"time": [1, 2], "event": [0, 1]}, ["P01", "P02"]))
    (folder / "README.txt").write_text("Counted with HTSeq.\n")
    values, notes = read_expression_noted(folder, COUNTS.columns)
    assert values.to_dict("index") == COUNTS.to_dict()
    assert "Other tables in the folder left out: 2 ('A_clinical.txt', 'README.txt')." in notes


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: text.index("GENE9")], "has 8 features .* cut short"),
        (lambda text: text[: text.index("GENE9") + 9], "line 10: 2 cells"),
        (lambda text: "", "holds no table"),
        (lambda text: text.replace("NumReads", "est_counts"), "Use one tool"),
        (lambda text: text.replace("NumReads", "Reads"), "not one sample's counts"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, damage, message):
    folder = TOOLS["salmon"](tmp_path)[0]
    file = folder / "P07_quant/quant.sf"
    file.write_text(damage(file.read_text()))
    with pytest.raises(InputError, match=f"P07_quant/quant.sf.*{message}"):
        read_expression(folder)


def test_too_many_files_are_refused_after_the_first(tmp_path, monkeypatch):
    folder = TOOLS["salmon"](tmp_path)[0]
    (folder / "P02_quant/quant.sf").write_text("")
    monkeypatch.setattr(matrix, "MAX_CELLS", 100)
    with pytest.raises(InputError, match="too large"):
        read_expression(folder)


def test_the_files_that_a_rerun_depends_on(tmp_path):
    (tmp_path / "gdc").mkdir()
    names = [file.name for file in files_read(gdc(tmp_path / "gdc")[0] / "gdc_download")]
    assert len(names) == 41 and names[-1].startswith("gdc_sample_sheet")
    cbioportal(tmp_path)
    assert files_read(tmp_path / "data_clinical_sample.txt")[1].name == "data_clinical_patient.txt"


def test_gdc_files_ask_for_their_sheet(tmp_path):
    next(gdc(tmp_path)[0].glob("gdc_sample_sheet*")).unlink()
    with pytest.raises(InputError, match="Put the cart's gdc_sample_sheet"):
        read_expression(tmp_path, ["TCGA-ZZ-0001"])


def test_gdc_files_without_barcodes_go_by_case(tmp_path):
    kinds = {"a": "Solid Tissue Normal", "b": "Additional - New Primary", "c": "Primary Tumor"}
    for value, name in enumerate(kinds):
        write(tmp_path / f"{name}.star_gene_counts.tsv", pd.DataFrame({"unstranded": value}, ["G1", "G2"]))
    sheet = {"File Name": [f"{name}.star_gene_counts.tsv" for name in kinds], "Case ID": "C3L-1, C3L-1"}
    sheet = pd.DataFrame(sheet | {"Sample ID": list(kinds), "Sample Type": list(kinds.values())})
    write(tmp_path / "gdc_sample_sheet.tsv", sheet, index=False)
    assert read_expression(tmp_path)["G1"].to_dict() == {"C3L-1": 2}
    write(tmp_path / "gdc_sample_sheet.tsv", sheet[1:], index=False)
    with pytest.raises(InputError, match=r"does not list .*a\.star_gene"):
        read_expression(tmp_path)


@pytest.mark.parametrize(
    ("paths", "ids", "names"),
    [
        (["/x/a/accepted_hits.bam", "/x/b/accepted_hits.bam"], [], ["a", "b"]),
        (["C:\\x\\a.markdup.sorted.bam", "C:\\x\\bAligned.sortedByCoord.out.bam"], [], ["a", "b"]),
        (["/x/a.bam", "/x/b.bam"], ["/x/a.bam"], ["/x/a.bam", "/x/b.bam"]),
        (["a.bam", "b.bam"], ["a.bam"], ["a.bam", "b.bam"]),
        (["/x/P1_tumour.bam", "/x/P2_normal.bam"], ["P1", "P2"], ["P1_tumour", "P2_normal"]),
        (["/x/1/P.1.bam", "/x/2/P.2.bam"], ["P-1", "P-2"], ["P.1", "P.2"]),
    ],
)
def test_samples_are_named_after_their_files(paths, ids, names):
    assert named_after_files(paths, ids) == names


@given(
    st.permutations(["01A-11R", "01A-21R", "01B-11R", "02A-11R", "06A-11R", "11A-11R"]),
    st.integers(1, 6),
    st.sampled_from("-._"),
)
def test_a_patient_gets_the_primary_tumour_and_then_the_lowest_barcode(endings, count, mark):
    labels = [f"TCGA-ZZ-0001-{ending}".replace("-", mark) for ending in endings[:count]]
    tumours = sorted(label for label in labels if label[13] == "0")
    assert list(labels_of(["tcga-zz-0001", "TCGA-ZZ-0002"], labels).values()) == tumours[:1]
    assert barcodes.further_samples(tumours[::-1]) == tumours[1:]
    assert all(label[13:15] == "06" for label in labels_of(["TCGA-ZZ-0001-06"], labels).values())


def test_a_primary_in_the_marrow_comes_before_a_recurrence():
    names = ["TARGET-20-PAEFGT-04A", "TARGET-20-PAEFGT-09A"]
    assert barcodes.further_samples(names) == names[:1]
    table = match_samples(pd.DataFrame(index=names), ["TARGET-20-PAEFGT"])
    assert list(table.index) == [names[0], "TARGET-20-PAEFGT"]


def test_real_featurecounts_table(shared):
    file = shared / "data/portals/featureCounts.txt.gz"
    expected = pd.read_table(file, skiprows=1, index_col=0).iloc[:, 5:]
    expected.columns = [path.split("/")[-2] for path in expected]
    assert read_expression(file).to_dict("index") == expected.to_dict()


def test_real_counts_join_their_series_matrix_by_title(shared):
    sheet = read_samples(shared / "data/geo-raw/GSE160638_series_matrix.txt.gz")
    names = read_expression(shared / "data/geo-raw/GSE160638_combined_raw_counts.csv.gz").index
    titles = sheet.labels("title").str.extract(r"\((.*)\)")[0]
    assert labels_of(sheet.ids, names, sheet.aliases) == titles.to_dict()
