import gzip
import io

import numpy as np
import pandas as pd
import pytest

from sigproof.data import matrix, text_matrix
from sigproof.data.characteristics import require_one_value, sample_table
from sigproof.data.expression import read_expression
from sigproof.data.series_matrix import is_series_matrix, read_series_matrix
from sigproof.data.soft import read_family, read_platform
from sigproof.errors import InputError

SMALL = (
    '!Series_title\t"x"\n!Sample_geo_accession\t"GSM1"\t"GSM2"\n!series_matrix_table_begin\n'
    '"ID_REF"\t"GSM1"\t"GSM2"\n"001"\t1.5\tnull\n"b"\t"-2e3"\tNA\n!series_matrix_table_end\n'
)


@pytest.fixture
def raw(shared):
    return shared / "data/geo-raw"


@pytest.fixture
def written(tmp_path):
    def write(content):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "file"

    return write


def characteristics(*samples):
    table = sample_table({f"GSM{n}": {"characteristics_ch1": cells} for n, cells in enumerate(samples, 1)})
    return table.iloc[:, 3:].fillna("")


@pytest.mark.parametrize(
    ("name", "shape", "platform"),
    [
        ("GSE14520-GPL571_series_matrix.txt.gz", (43, 22_268), "GPL571"),
        ("GSE4107_series_matrix.txt.gz", (22, 54_675), "GPL570"),
        ("GSE42872_series_matrix.txt.gz", (6, 33_297), "GPL6244"),
        ("GSE160638_series_matrix.txt.gz", (73, 0), "GPL16791"),
        ("GSE195525_series_matrix.txt", (2, 0), "GPL28038"),
        ("GSE99709_series_matrix.txt.gz", (12, 0), "GPL17021"),
    ],
)
def test_real_matrices_have_the_values_that_pandas_reads(raw, name, shape, platform):
    matrix = read_series_matrix(raw / name)
    assert is_series_matrix(raw / name)
    assert (matrix.expression.shape, matrix.platform) == (shape, platform)
    plain = pd.read_csv(
        raw / name, sep="\t", comment="!", dtype={"ID_REF": str}, float_precision="round_trip"
    )
    assert list(matrix.expression.columns) == list(plain.pop("ID_REF"))
    assert list(matrix.expression.index) == list(matrix.samples.index) == list(plain.columns)
    np.testing.assert_array_equal(matrix.expression, plain.T.astype(float))


def test_real_headers(raw):
    assert read_series_matrix(raw / "GSE4107_series_matrix.txt.gz", preview=True).samples["Age"][
        :2
    ].tolist() == ["22", "49"]
    ragged = read_series_matrix(raw / "GSE195525_series_matrix.txt")
    assert ragged.samples["treatment"].fillna("").tolist() == ["", "metoprolol"]
    assert ragged.sample_files["GSM5839945"][0].startswith("ftp://ftp.ncbi.nlm.nih.gov/geo/samples/")
    assert not any(read_series_matrix(raw / "GSE99709_series_matrix.txt.gz").sample_files.values())
    assert not any(is_series_matrix(path) for path in raw.iterdir() if "series_matrix" not in path.name)


@pytest.mark.parametrize("block", [1, 100])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "  \n"])
def test_odd_cells_and_line_ends(written, monkeypatch, ending, block):
    monkeypatch.setattr(text_matrix, "_BLOCK_CELLS", 0)
    monkeypatch.setattr(text_matrix, "_FEWEST_BLOCK_LINES", block)
    values = read_series_matrix(written(SMALL.replace("\n", ending).rstrip())).expression
    assert list(values.columns) == ["001", "b"]
    np.testing.assert_array_equal(values, [[1.5, -2000], [np.nan, np.nan]])


@pytest.mark.parametrize("line_break", ["\r", "\n"])
def test_a_line_break_in_a_header_cell_costs_no_sample_its_value(written, line_break):
    row = f'!Sample_characteristics_ch1\t"arm: a{line_break}"\t"arm: b"\n'
    text = SMALL.replace("!series_matrix_table_begin", row + "!series_matrix_table_begin")
    assert read_series_matrix(written(text)).samples["arm"].tolist() == ["a", "b"]


def test_one_probe_and_one_sample(written):
    text = "!Sample_geo_accession\tGSM1\n!series_matrix_table_begin\nID_REF\tGSM1\na\t3\n!series_matrix_table_end"
    assert is_series_matrix(written(text))
    assert read_series_matrix(written(text)).expression.to_dict() == {"a": {"GSM1": 3}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SMALL.replace('"ID_REF"', 'extra line\n"ID_REF"'), "are not the samples of its header"),
        (
            SMALL.replace('"ID_REF"\t"GSM1"\t"GSM2"', "ID_REF\tGSM2\tGSM1"),
            "are not the samples of its header",
        ),
        (SMALL.removesuffix("!series_matrix_table_end\n"), "cut short"),
        (SMALL[:50], "cut short"),
        (gzip.compress(SMALL.encode())[:-20], "cut short or damaged"),
        (gzip.compress(SMALL.encode())[:-8] + bytes(8), "cut short or damaged"),
        (SMALL.replace("\tnull", ""), "line 5: 2 cells, but the header has 3"),
        (SMALL.replace("null", "1\t2"), "line 5: 4 cells"),
        (SMALL.replace("null", "1,5"), "line 5, column 'GSM2': '1,5' is not a finite number"),
        (SMALL.replace("!Sample_geo", "!Sample_other"), "names each sample once"),
    ],
    ids=range(10),
)
def test_broken_matrices_are_refused_by_name(written, content, message):
    with pytest.raises(InputError, match=f"file.*{message}"):
        read_series_matrix(written(content))


@pytest.mark.parametrize("announced", ["", '!Sample_data_row_count\t"900"\t"900"\n'])
def test_size_is_refused_before_the_values_are_parsed(written, monkeypatch, announced):
    monkeypatch.setattr(matrix, "MAX_FEATURES", 2)
    assert read_series_matrix(written(announced + SMALL)).expression.shape == (2, 2)
    longer = SMALL.replace('"b"', '"a"\t1\t2\n"b"')
    with pytest.raises(InputError, match="too large: at least 2 samples × 3 features"):
        read_series_matrix(written(announced + longer.replace("null", "oops")))


def test_cells_go_by_their_own_key():
    table = characteristics(["stage: 3", "substage: b", "grade: 2"], ["stage: 1", "grade: 3", ""])
    assert table.to_dict("list") == {"stage": ["3", "1"], "substage": ["b", ""], "grade": ["2", "3"]}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["Clinical info: Stage: 3", "Clinical info: LDH:"],
            {"Clinical info: Stage": "3", "Clinical info: LDH": ""},
        ),
        (["os (24 months): 1= dead, 0= alive: 0"], {"os (24 months): 1= dead, 0= alive": "0"}),
        (["Did_Patient_Die(0=No,1=Yes) = 1"], {"Did_Patient_Die(0=No,1=Yes)": "1"}),
        (["event (1 = dead): 1", "taken: 10:30"], {"event (1 = dead)": "1", "taken": "10:30"}),
        (
            ["[SURIND=0 (Indicator; integer, 0=alive (or not))]", "[Subgrp7=CD1]"],
            {"SURIND": "0", "Subgrp7": "CD1"},
        ),
        (["title: own", "no key"], {"title (characteristic)": "own", "characteristics": "no key"}),
    ],
)
def test_each_syntax(cells, expected):
    assert characteristics(cells).iloc[0].to_dict() == expected


def test_a_colon_in_a_value_stays_there():
    assert characteristics(["drug: a: 5 mg"], ["drug: none"])["drug"].tolist() == ["a: 5 mg", "none"]


def test_a_repeated_key_keeps_both_values_and_stops_an_analysis_that_needs_it():
    table = characteristics(["arm: a", "arm: a", "age: 1"], ["arm: a", "arm: b", "age: 2"])
    assert table["arm"].tolist() == ["a", "a /// b"]
    require_one_value(table, ["age"], "GSE1")
    with pytest.raises(InputError, match=r"GSM2.*'arm'"):
        require_one_value(table, ["arm"], "GSE1")


def test_real_family_files(raw):
    path = raw / "GSE20917_family.soft.gz"
    family = read_family(path)
    assert read_expression(path).shape == family.expression.shape
    assert family.expression.shape == (26, 10_080)
    assert family.expression.isna().sum().sum() == 12_585
    table = gzip.decompress(path.read_bytes()).split(b"!sample_table_begin")[1].split(b"!sample_table_end")[0]
    first = pd.read_csv(io.BytesIO(table), sep="\t", dtype={"ID_REF": str})
    np.testing.assert_array_equal(family.expression.iloc[0][first["ID_REF"]], first["VALUE"])
    assert read_family(raw / "GSE71229_family.soft.gz").expression.shape == (12, 0)

    with pytest.raises(InputError, match="Set `platform`") as failure:
        read_family(raw / "GSE235534_family.soft.gz")
    platforms = str(failure.value).split("'")[1::2]
    samples = pd.concat(
        read_family(raw / "GSE235534_family.soft.gz", platform).samples for platform in platforms
    )
    assert (len(platforms), len(samples)) == (3, 41)
    assert samples["treatment"].str.contains(" /// ").sum() == 31  # 4 more give the same value twice


def test_a_word_among_a_family_file_s_values_is_refused(written):
    text = "^SAMPLE = GSM1\n!Sample_platform_id = GPL1\n!sample_table_begin\nID_REF\tVALUE \nNA\t2\n!sample_table_end"
    assert read_family(written(text)).expression.to_dict() == {"NA": {"GSM1": 2}}
    with pytest.raises(InputError, match="file, line 5, column 'VALUE': 'ERROR' is not a finite number"):
        read_family(written(text.replace("\t2", "\tERROR")))


def test_real_platform_tables(raw):
    record, curated = read_platform(raw / "GPL96.txt.gz"), read_platform(raw / "GPL97.annot.gz")
    assert (len(record), len(curated)) == (22_283, 22_645)
    assert record.loc["1053_at", ["Gene Symbol", "ENTREZ_GENE_ID"]].tolist() == ["RFC2", "5982"]
    assert curated.loc["200000_s_at", ["Gene symbol", "Gene ID"]].tolist() == ["PRPF8", "10594"]


def test_platform_ids_stay_as_written_and_a_cut_table_is_refused(written):
    text = '^PLATFORM = GPL1\n!platform_table_begin\nID\tGene ID\tnote\n002\t\t"open\n001\t780\n'
    assert read_platform(written(text + "!platform_table_end\n"))["Gene ID"].dropna().to_dict() == {
        "001": "780"
    }
    with pytest.raises(InputError, match="file ends before the line !platform_table_end"):
        read_platform(written(text))
