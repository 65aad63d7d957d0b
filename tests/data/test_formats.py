"""R and AnnData objects, text encodings, and files of other kinds. cases/r-objects/write.R wrote the R files."""

import gzip
import io
import pickle
import subprocess
import sys
import tarfile
import zipfile

import h5py
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigproof.data import r_objects
from sigproof.data.expression import read_expression, read_expression_noted
from sigproof.data.gene_lists import read_gene_list
from sigproof.data.samples import read_samples
from sigproof.data.tables import read_table
from sigproof.errors import InputError
from support.downloads import COUNTS, R_OBJECTS, h5ad


@pytest.mark.parametrize("name", ["samples.rds", "eset.rds", "experiment.rds", "workspace.RData"])
def test_factors_dates_flags_and_gaps_are_as_r_prints_them(name):
    assert read_samples(R_OBJECTS / name).table.equals(read_samples(R_OBJECTS / "samples.tsv").table)


def test_the_first_assay_is_taken_and_the_others_are_named():
    notes = read_expression_noted(R_OBJECTS / "experiment.rds")[1]
    assert notes == ["Read 'counts' from experiment.rds. `layer` can name another: 'logs'."]
    logs = read_expression(R_OBJECTS / "experiment.rds", layer="logs")
    assert (2**logs - 1).round().to_dict("index") == COUNTS.to_dict()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("two_matrices.RData", "does not say which values to use.*'raw', 'logs'"),
        ("no_table.rds", "no table that is read.*saveRDS"),
        ("unnamed.rds", "no names for its rows"),
        ("too_large.rds", "too large: at least 19,000 samples × 200,000 features"),
        ("promise.RData", "only R can read"),
    ],
)
def test_r_refusals_run_no_code(tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=f"{name} .*{message}"):
        read_expression(R_OBJECTS / name)
    assert not list(tmp_path.iterdir())


def test_an_oversized_r_file_is_not_parsed(monkeypatch):
    monkeypatch.setattr(r_objects, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="too large"):
        read_expression(R_OBJECTS / "eset.rds")


@pytest.mark.parametrize("share", [0.1, 0.5, 0.97])
def test_objects_that_are_cut_short(tmp_path, share):
    packed = (R_OBJECTS / "experiment.rds").read_bytes()
    for content in (
        packed,
        gzip.decompress(packed),
        (R_OBJECTS / "frame.rds").read_bytes(),
        h5ad(tmp_path)[0].read_bytes(),
    ):
        (tmp_path / "cut").write_bytes(content[: int(share * len(content))])
        for read in (read_expression, read_samples):
            with pytest.raises(InputError, match="cut is damaged"):
                read(tmp_path / "cut")


def test_h5ad_refusals(tmp_path):
    (path,) = h5ad(tmp_path)
    with pytest.raises(InputError, match=r"no layer 'tpm'.*'X', 'counts'"):
        read_expression(path, layer="tpm")
    with h5py.File(path, "r+") as file:
        file["X"][0, 1] = float("-inf")
        file["layers/counts/indices"][0] = 12
    with pytest.raises(InputError, match="'GENE2' is infinite in the sample 'P01'"):
        read_expression(path)
    with pytest.raises(InputError, match="is damaged"):
        read_expression(path, layer="counts")
    with h5py.File(path, "r+") as file:
        file["layers/counts"].attrs["shape"] = (2_000_000, 60_000)
    with pytest.raises(InputError, match="too large"):
        read_expression(path, layer="counts")
    with h5py.File(path, "r+") as file:
        del file["obs"]
    with pytest.raises(InputError, match=r"is an HDF5 file .* not AnnData"):
        read_expression(path)


def test_a_plain_table_has_no_layers_and_needs_no_library_for_objects():
    assert "`layer` does not apply" in read_expression_noted(R_OBJECTS / "counts.tsv", layer="counts")[1][0]
    code = (
        "import sys, sigproof.data.cohort_files; assert not {'anndata', 'h5py', 'rdata'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@given(
    st.lists(
        st.sampled_from(["Genève", "≥65", "5 µg", "€", "½", "37°", "–x", "北京", "œ’", "A"]),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_text_is_read_in_each_encoding_that_excel_saves(tmp_path_factory, labels, encoding):
    text = "sample,time,site\r\n" + "".join(f"P{n},{n},{label}\r\n" for n, label in enumerate(labels))
    path = tmp_path_factory.getbasetemp() / "encoded.csv"
    path.write_bytes(text.encode(encoding, "replace"))
    assert read_table(path)["site"].tolist() == [
        x.encode(encoding, "replace").decode(encoding) for x in labels
    ]


def archive(kind):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") if kind == "zip" else tarfile.open(fileobj=stream, mode="w:gz") as file:
        (file.write if kind == "zip" else file.add)(R_OBJECTS / "counts.tsv", "counts.tsv")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (archive("tar"), "a tar archive. Unpack it"),
        (archive("zip"), "a zip archive.*Unpack it"),
        (pickle.dumps(COUNTS), "a Python pickle"),
        (gzip.compress(b"BAM\x01\x20\0\0\0"), "aligned reads. Count"),
        (b"@read1\n" + b"ACGT" * 9 + b"\n+\n", "a FASTQ file"),
        (b"<!DOCTYPE html>\n<p>a,b</p>\n<p>1,2</p>", "a web page"),
        (b"version https://git-lfs.github.com/spec/v1\nsize 12\n", "git lfs pull"),
        (bytes(range(256)), "a binary file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_kinds_of_file_are_named(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    for read in (read_expression, read_samples):
        with pytest.raises(InputError, match=message):
            read(tmp_path / "file")


def test_a_gene_is_not_taken_for_parquets_mark(tmp_path):
    (tmp_path / "genes.txt").write_text("PAR1\nTP53\n")
    assert list(read_gene_list(tmp_path / "genes.txt").weights.index) == ["PAR1", "TP53"]


@pytest.mark.parametrize(
    "codes", [("0:Not Recurred", "1:Recurred"), ("0:ALIVE OR DEAD TUMOR FREE", "1:DEAD WITH TUMOR")]
)
def test_cbioportals_other_endpoints_are_plain(tmp_path, codes):
    (tmp_path / "patients.txt").write_text("PATIENT_ID\tX_STATUS\na\t{}\nb\t{}\n".format(*codes))
    assert read_samples(tmp_path / "patients.txt").events("X_STATUS").tolist() == [0, 1]
