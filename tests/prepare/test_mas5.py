import gzip
import tarfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigproof.data.affymetrix.cdf import read_cdf
from sigproof.data.affymetrix.cel import read_cel
from sigproof.errors import InputError
from sigproof.prepare.mas5 import Mas5, _biweight, mas5_table
from support.affymetrix import cdf_bytes, cel_bytes, simulated_intensities, simulated_pairs

SIDE = 64
CELLS = simulated_pairs(SIDE, 180)
CEL_FORMATS = ["v3", "v4", "calvin"]
CDF_FILES = ["Test3.text.CDF.gz", "Test3.xda.CDF"]


@pytest.fixture(scope="module")
def affy(shared):
    return shared / "data/affy"


@pytest.fixture
def cdf(tmp_path):
    path = tmp_path / "Simulated.cdf"
    path.write_bytes(cdf_bytes(SIDE, CELLS))
    return path


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "scans"
    path.mkdir()
    for seed, name in enumerate(["GSM12_liver.CEL.gz", "gsm3.cel", "patient.7.CEL"]):
        content = cel_bytes(SIDE, simulated_intensities(SIDE, CELLS, seed))
        (path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    (path / "GSM12.CHP.gz").write_bytes(b"not a scan")
    (path / "._gsm3.cel").write_bytes(b"left by macOS")
    return path


@pytest.fixture
def archive(folder):
    path = folder.with_name("GSE1_RAW.tar")
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as tar:
        for file in sorted(folder.iterdir()):
            tar.add(file, file.name)
    return path


@pytest.mark.parametrize("layout", CDF_FILES)
@pytest.mark.parametrize("version", CEL_FORMATS)
def test_signals_match_r(affy, version, layout):
    expected = pd.read_csv(affy / "expected-mas5.tsv", sep="\t", index_col=0).T
    table = mas5_table([affy / f"Test3-{scan}.{version}.CEL" for scan in (1, 2)], affy / layout)
    assert table.shape == expected.shape
    # R read the text files, whose decimals the binary formats round to float32.
    np.testing.assert_allclose(table[expected.columns], expected, rtol=1e-6 if version == "v3" else 1e-4)


def test_pairs_and_background_match_r(affy):
    expected = pd.read_csv(affy / "expected-probes-Test3-1.tsv.gz", sep="\t", index_col="pm_index")
    layout = read_cdf(affy / CDF_FILES[0])
    expected = expected.loc[layout.pm]
    assert list(expected["feature"]) == list(layout.probe_sets.repeat(np.diff(layout.starts)))
    np.testing.assert_array_equal(layout.mm, expected["mm_index"])
    pm, mm = Mas5(layout).corrected(read_cel("scan", (affy / "Test3-1.v3.CEL").read_bytes()).intensities)
    np.testing.assert_allclose([pm, mm], expected[["pm_corrected", "mm_corrected"]].T, rtol=1e-8)


@given(st.lists(st.floats(-20, 16), min_size=1, max_size=70))
def test_biweight_follows_its_definition(values):
    values = np.array(values)
    offsets = values - np.median(values)
    u = offsets / (5 * np.median(np.abs(offsets)) + 0.0001)
    expected = np.average(values, weights=np.where(np.abs(u) <= 1, (1 - u**2) ** 2, 0))
    assert _biweight(values.copy(), values.copy()) == pytest.approx(expected, abs=1e-9)


def test_list_folder_and_archive_agree_on_any_number_of_cores(folder, archive, cdf):
    table = mas5_table(folder, cdf)
    assert list(table.index) == ["GSM12", "GSM3", "patient.7"]
    pd.testing.assert_frame_equal(mas5_table(archive, cdf, n_jobs=2), table)
    listed = mas5_table([folder / "patient.7.CEL", folder / "gsm3.cel"], cdf)
    pd.testing.assert_frame_equal(listed, table.iloc[[2, 1]])
    pd.testing.assert_frame_equal(mas5_table(str(folder / "gsm3.cel"), cdf), table.iloc[[1]])


def test_brightness_of_a_scan_does_not_matter(cdf):
    method, intensities = Mas5(read_cdf(cdf)), simulated_intensities(SIDE, CELLS)
    np.testing.assert_allclose(method.signals("a", 4 * intensities + 32), method.signals("b", intensities))


@pytest.mark.parametrize("name", ["GSM306831.part.CEL.gz", "GSM506974.part.CEL.gz"])
def test_cut_geo_files_are_refused_by_name(affy, name):
    with pytest.raises(InputError, match=f"{name} is cut short"):
        mas5_table([affy / "truncated" / name], affy / CDF_FILES[1])


@pytest.mark.parametrize("version", CEL_FORMATS)
@given(share=st.floats(0, 0.99), zipped=st.booleans())
def test_a_scan_cut_anywhere_is_refused(affy, version, share, zipped):
    content = (affy / f"Test3-1.{version}.CEL").read_bytes()
    content = gzip.compress(content, 1) if zipped else content
    with pytest.raises(InputError, match=r"scan.CEL is"):
        read_cel("scan.CEL", content[: int(share * len(content))])


@pytest.mark.parametrize("name", CDF_FILES)
@pytest.mark.parametrize("share", [0, 0.0001, 0.01, 0.5, 0.9995])
def test_a_cut_layout_is_refused(affy, tmp_path, name, share):
    content = (affy / name).read_bytes()
    content = gzip.decompress(content) if name.endswith(".gz") else content
    (tmp_path / "cut.cdf").write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match=r"cut.cdf is"):
        read_cdf(tmp_path / "cut.cdf")


@pytest.mark.parametrize("into_member", [0, 100, 3000])
def test_a_cut_archive_is_refused(archive, cdf, into_member):
    with tarfile.open(archive) as tar:
        last = tar.getmembers()[-1].offset
    archive.write_bytes(archive.read_bytes()[: last + into_member])
    with pytest.raises(InputError, match=r"GSE1_RAW.tar is not a whole"):
        mas5_table(archive, cdf)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (cel_bytes(8, np.arange(64), "Tiny"), "odd.CEL is a scan of Tiny with 8 × 8 cells"),
        (cel_bytes(SIDE, np.arange(SIDE**2), "HG-U133B"), "odd.CEL is a scan of HG-U133B, which"),
        (cel_bytes(SIDE, 100), "odd.CEL has no background noise"),
        (cel_bytes(SIDE, np.nan), "odd.CEL is cut short or damaged"),
        (b"<html>Not found</html>", "odd.CEL is not a CEL file"),
    ],
    ids=["size", "chip", "flat", "nan", "html"],
)
def test_a_wrong_scan_is_refused_by_name(folder, cdf, content, message):
    (folder / "odd.CEL").write_bytes(content)
    with pytest.raises(InputError, match=message):
        mas5_table(folder, cdf)


def test_missing_and_repeated_files_are_refused(folder, cdf, tmp_path):
    with pytest.raises(InputError, match=r"no .CEL"):
        mas5_table(tmp_path, cdf)
    with pytest.raises(InputError, match=r"absent.CEL"):
        mas5_table([folder / "absent.CEL"], cdf)
    with pytest.raises(InputError, match=r"absent.cdf does not exist"):
        mas5_table(folder, tmp_path / "absent.cdf")
    (folder / "GSM3_again.CEL").write_bytes((folder / "gsm3.cel").read_bytes())
    with pytest.raises(InputError, match=r"several CEL files.*GSM3_again"):
        mas5_table(folder, cdf)


def test_a_chip_without_mismatches_is_refused(cdf):
    cdf.write_bytes(cdf_bytes(SIDE, CELLS, mismatch_base=b"T"))
    with pytest.raises(InputError, match="mismatch pairs"):
        read_cdf(cdf)
