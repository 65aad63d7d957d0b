import gzip
import io
import subprocess
import sys
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pandas.testing import assert_frame_equal

from sigproof.data import matrix, text_matrix
from sigproof.data.expression import match_samples, read_expression, read_expression_noted
from sigproof.errors import InputError

CLEAN = "gene\t007\tP2\tP3\nTP53\t5.25\t1204.5\t0\nNA\t1.5\tNA\t-2.75\nMARCH1\t8\t9.25\t10.5\n"
EXPECTED = pd.DataFrame(
    [[5.25, 1.5, 8], [1204.5, np.nan, 9.25], [0, -2.75, 10.5]],
    pd.Index(["007", "P2", "P3"], name="sample"),
    pd.Index(["TP53", "NA", "MARCH1"], object, name="feature"),
)
CSV = CLEAN.replace("\t", ",")
FORMS = {
    "tabs": CLEAN,
    "commas": CSV,
    "spaces": CLEAN.replace("\t", " "),
    "semicolons and decimal commas": CLEAN.replace("\t", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(".", ","),
    "byte-order mark and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old Macintosh line ends": CSV.replace("\n", "\r"),
    "quoted decimal commas": EXPECTED.T.to_csv(decimal=","),
    "a note over two lines": EXPECTED.T.assign(note=["a", "b,\nG,1,2,3,c", 'd "e"']).to_csv(),
    "spaces before quotes": '007,P2,P3,gene\n5.25,1204.5,0, "TP53"\n1.5,,-2.75, "NA"\n8,9.25,10.5, "MARCH1"',
    "short header": CLEAN.removeprefix("gene\t"),
    "unnamed corner": CSV.removeprefix("gene"),
    "title rows": "Cohort A, batch 2\n\n" + CSV,
    "padded title": "Cohort A,,,\n,,,\n" + CSV,
    "empty rows": CLEAN.replace("\nNA", "\n\n\t\t\t\n  \nNA") + "\n\n",
    "stray spaces": CLEAN.replace("\t", " \t "),
    "quoted": "".join('"' + line.replace("\t", '","') + '"\n' for line in CLEAN.splitlines()),
    "trailing separator": CSV.replace("\n", ",\n"),
    "padded with NUL": CLEAN.replace("TP53", "TP53\0\0"),
    "no last newline": CLEAN.rstrip(),
    "thousands": CLEAN.replace("1204.5", "1,204.5"),
    "dash for missing": CLEAN.replace("\tNA", "\t-"),
    "repeated header": CLEAN.replace("MARCH1", "gene\t007\tP2\tP3\nMARCH1"),
    "names last": "007,P2,P3,gene\n5.25,1204.5,0,TP53\n1.5,,-2.75,NA\n8,9.25,10.5,MARCH1\n",
    "row numbers": ",gene,007,P2,P3\n1,TP53,5.25,1204.5,0\n2,NA,1.5,,-2.75\n3,MARCH1,8,9.25,10.5\n",
    "samples in rows": EXPECTED.to_csv(),
    "GCT 1.2 with numbers as descriptions": "#1.2\n3\t3\nName\tDescription\t007\tP2\tP3\n"
    "TP53\t7157\t5.25\t1204.5\t0\nNA\t1\t1.5\t\t-2.75\nMARCH1\t55016\t8\t9.25\t10.5\n",
    "GCT 1.2 without descriptions": "#1.2\n3\t3\n" + CLEAN,
    "a note of two lines with a tab": 'gene\tnote\t007\tP2\tP3\nTP53\t"see:\n1.\tthis"\t5.25\t1204.5\t0\n'
    "NA\tx\t1.5\t\t-2.75\nMARCH1\tx\t8\t9.25\t10.5\n",
    "a note of two lines with commas": 'gene,note,007,P2,P3\nTP53,"a, b, c,\nd, e",5.25,1204.5,0\n'
    "NA,x,1.5,,-2.75\nMARCH1,x,8,9.25,10.5\n",
    "GCT 1.3 with numbered rows": "#1.3\n3\t3\t2\t0\nid\tName\tDescription\t007\tP2\tP3\n"
    "0\tTP53\ta\t5.25\t1204.5\t0\n1\tNA\tb\t1.5\t\t-2.75\n2\tMARCH1\tc\t8\t9.25\t10.5\n",
    "GCT 1.3": "#1.3\n3\t3\t2\t51\nid\tgc\ttitle\t007\tP2\tP3\nshrinkage\tna\tna\t0.5\t0.25\t1\n"
    + "site\tna\tna\ta\tb\tc\n" * 50
    + "TP53\t0.4\ta\t5.25\t1204.5\t0\nNA\t0.5\tb\t1.5\tNaN\t-2.75\nMARCH1\t0.6\tc\t8\t9.25\t10.5\n",
}


@pytest.fixture
def block_lines(monkeypatch):
    monkeypatch.setattr(text_matrix, "_BLOCK_CELLS", 0)
    return partial(monkeypatch.setattr, text_matrix, "_FEWEST_BLOCK_LINES")


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "expression.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize("block", [1, 1000])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_text_gives_the_clean_result(saved, block_lines, form, block):
    block_lines(block)
    assert_frame_equal(read_expression(saved(FORMS[form])), EXPECTED)


@pytest.mark.parametrize("table", [EXPECTED, EXPECTED.T], ids=["samples in rows", "features in rows"])
def test_binary_formats_are_told_by_content(saved, tmp_path, table):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["Exported in May"]}).to_excel(book, sheet_name="notes", index=False)
        table.to_excel(book, sheet_name="values", startrow=2, startcol=1)
    workbook = (tmp_path / "book.xlsx").read_bytes()
    parquets = table.to_parquet(), table.reset_index().to_parquet()
    for content in (workbook, *parquets, gzip.compress(table.to_csv().encode())):
        assert_frame_equal(read_expression(saved(content)), EXPECTED)


def test_parquet_with_numbers_as_names_and_one_missing(saved):
    table = pd.DataFrame(
        {"gene": pd.array([7157, None, 4609], "int64[pyarrow]"), "P1": [1.0, 2, 3], "P2": 4.0}
    )
    assert read_expression(saved(table.to_parquet())).columns.tolist() == ["7157", "4609"]


def test_parquet_as_other_programs_lay_it_out(saved):
    genes = EXPECTED.T.reset_index()
    for table in (
        genes[[*EXPECTED.index, "feature"]],
        genes.assign(symbol="x").set_index(["feature", "symbol"]),
        genes.rename_axis("row"),
        genes.rename_axis("id"),
        genes.assign(P3=genes["P3"].map(Decimal)),
    ):
        assert_frame_equal(read_expression(saved(table.to_parquet())), EXPECTED)


def test_counts_in_parquet_are_not_taken_for_names(saved):
    counts = pd.DataFrame({"A": [5, 6], "B": [7, 8]})
    numbered = counts.set_axis(pd.RangeIndex(101, 103, name="patient")).to_parquet()
    assert read_expression(saved(numbered))["A"].to_dict() == {"101": 5, "102": 6}
    named_last = counts.assign(gene=["G1", "G2"]).to_parquet()
    assert read_expression(saved(named_last))["G1"].to_dict() == {"A": 5, "B": 7}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('gene\tnote\tA\nG1\t"5 prime\t1\nG2\tx\t2\nG3\t3"\t3\n', "line 2: a cell never ends"),
        ('gene,note,A\nG1,"big,1\nG2,x,2\nG3,"small,3\nG4,x,4\n', "line 2: a cell never ends"),
        ('gene,A,note\nG1,1,x\nG2,2,"see below\nG3,3,y\n', "line 3: a cell never ends"),
        ("gene\tA\tB\nG1\t1.5\t-Inf\nG2\t2\t-Inf\nG3\t1\t2\n", "line 2, column 'B': '-Inf' is not a finite"),
        ("A1BG\t4\t7\nA2M\t0\t9\n__no_feature\t80\t90\n", "starts with values"),
    ],
)
def test_rows_and_samples_are_not_lost_without_a_word(saved, text, problem):
    with pytest.raises(InputError, match=problem):
        read_expression(saved(text))


def test_old_and_packed_workbooks(saved):
    book, old, new = xlwt.Workbook(), io.BytesIO(), io.BytesIO()
    sheet = book.add_sheet("values")
    for line, row in enumerate([("gene", *EXPECTED.index), *EXPECTED.T.itertuples()]):
        for position, cell in enumerate(row):
            sheet.write(line, position, None if pd.isna(cell) else cell)
    book.save(old)
    EXPECTED.T.to_excel(new)
    for content in (old.getvalue(), gzip.compress(old.getvalue()), gzip.compress(new.getvalue())):
        assert_frame_equal(read_expression(saved(content)), EXPECTED)


@given(
    arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.floats(-1e9, 1e9)),
    st.sampled_from([("\t", "."), (",", "."), (";", ",")]),
    st.booleans(),
)
def test_written_values_come_back_exactly(tmp_path_factory, values, marks, transposed):
    table = pd.DataFrame(values).rename(index="s{}".format, columns="g{}".format)
    path = tmp_path_factory.mktemp("round") / "values"
    (table.T if transposed else table).to_csv(path, sep=marks[0], decimal=marks[1], float_format="%.17e")
    assert_frame_equal(
        read_expression(path, table.index),
        table,
        check_names=False,
        check_exact=True,
        check_column_type=False,
    )


def test_orientation(saved):
    path = saved("id,a,b\nx,1,2\ny,3,4\nz,5,6\n")
    assert list(read_expression(path).index) == ["a", "b"]
    assert list(read_expression(path, samples=["X", "y"]).index) == ["x", "y", "z"]
    assert list(read_expression(path, features=["a"]).index) == ["x", "y", "z"]
    assert list(read_expression(saved("id,1007_s_at\nx,1\n")).index) == ["x"]
    assert list(read_expression(saved("P1\ng1\t1.5\ng2\t2\n")).index) == ["P1"]


def test_numbered_samples_are_not_taken_for_entrez_ids(saved):
    path = saved("id,1,2\n" + "".join(f"{gene},5,6\n" for gene in range(1, 9)))
    assert read_expression(path, samples=["1", "2", "3"]).shape == (2, 8)


def test_counting_tools_annotation_and_summaries_are_left_out_and_counted(saved):
    text = (
        '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "genes.gtf"\n'
        "Geneid\tChr\tStart\tEnd\tStrand\tLength\ta.bam\tb.bam\n"
        "N_unmapped\t\t\t\t\t\t900\t800\n"
        "G1\t1;1\t10;50\t20;90\t+;+\t52\t3\t4\nG2\t2\t10\t20\t-\t11\t0\t7\n"
        "__no_feature\t\t\t\t\t\t90\t80\n"
    )
    counts, notes = read_expression_noted(saved(text))
    assert counts.to_dict("index") == {"a": {"G1": 3, "G2": 0}, "b": {"G1": 4, "G2": 7}}
    assert notes[0].startswith("Annotation columns left out: 5 ")
    assert notes[1] == "Summary rows left out: 2 ('N_unmapped', '__no_feature')."


def test_a_genes_position_is_not_its_name(saved):
    table = read_expression(saved("chr,start,gene_id,a,b\n1,5,G1,3,4\n1,9,G2,5,6\n"))
    assert table.to_dict("list") == {"G1": [3, 4], "G2": [5, 6]}
    with pytest.raises(InputError, match="no names for its rows"):
        read_expression(saved("chr,start,a,b\nX,5,3,4\nX,9,5,6\n"))


def test_outcomes_never_become_features(saved):
    table, notes = read_expression_noted(saved("sample,OS_time,event,G1\na,5,1,2.5\nb,7,0,3.5\n"))
    assert list(table.columns) == ["G1"]
    assert notes == ["Clinical variables among the features left out: 2 ('OS_time', 'event')."]


def test_a_patient_is_read_alike_alone_and_in_a_group(saved):
    group, notes = read_expression_noted(saved("gene,a,b\nG1,1,90\nG2,NA,2\nG1,3,10\nG1,NA,20\n"))
    alone = read_expression(saved("gene,a\nG1,1\nG2,NA\nG1,3\nG1,NA\n"))
    assert group["G1"].tolist() == [2, 40]
    assert notes == ["Repeated feature names averaged: 1 ('G1')."]
    assert_frame_equal(alone, group.loc[["a"]])


def test_decimal_commas_that_start_late(saved, block_lines):
    block_lines(2)
    text = "gene;a;b\n" + "".join(f"G{row};0;0\n" for row in range(90)) + "last;1,25;2,125\n"
    assert read_expression(saved(text))["last"].tolist() == [1.25, 2.125]


def test_series_matrix_of_one_probe_and_one_sample(saved):
    text = (
        '!Series_title\t"One"\n!Sample_geo_accession\t"GSM1"\n!series_matrix_table_begin\n'
        '"ID_REF"\t"GSM1"\n"p_at"\t7.5\n!series_matrix_table_end\n'
    )
    assert read_expression(saved(text)).to_dict("index") == {"GSM1": {"p_at": 7.5}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("9.25", "high"), r"line 4, column 'P2': 'high' is not a finite number"),
        (CLEAN.replace("9.25", "-Inf"), r"line 4, column 'P2': '-Inf'"),
        (CLEAN.replace("MARCH1", "1-Mar"), r"line 4: a spreadsheet has turned gene names into dates"),
        (CLEAN.replace("MARCH1", "2024-03-01 00:00:00"), "into dates"),
        (CLEAN.replace("P3", "p2"), r"sample 'p2' is in value column 2 and value column 3"),
        (CLEAN.replace("\t10.5", ""), "line 4: 3 cells, but the header has 4"),
        (CLEAN.replace("10.5", "10.5\t3"), "line 4: 5 cells"),
        ("gene\ta\tb\nG1\t1,234\t870\n", "'1,234' could be a fraction or thousands"),
        ("gene;a;b\nG1;1.234;870\n", "'1.234' could be a fraction or thousands"),
        ("a,b\n1.5,2.5\n3.5,4.5\n", "no names for its rows"),
        ("gene,a,b\n,1.5,2.5\n,3.5,4.5\n", "no names for its rows"),
        ("N_unmapped\t9\t8\nG1\t1\t2\n", "Add a header"),
        ("gene,a,b\n", "holds no table"),
        ("", "holds no table"),
        (CLEAN.encode("utf-16")[:-1], "damaged"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "cut short"),
        (b"PK\x03\x04 broken", "cannot be read as an Excel file"),
        (b"PAR1\x15 broken", "damaged"),
    ],
)
def test_refusals_name_the_file_and_the_place(saved, content, message):
    with pytest.raises(InputError, match=rf"expression\.txt.*{message}"):
        read_expression(saved(content))


def test_faults_in_late_blocks_name_their_line(saved, block_lines):
    block_lines(5)
    text = "title\n\ngene,a,b\n" + "".join(f"G{row},1.5,2\n" for row in range(90)) + "\n"
    for last, message in [
        (b"X,1,oops", "line 95, column 'b'"),
        (b"1-Mar,1,2", "line 95: a spreadsheet"),
        (b"X,1", "line 95: 2 cells"),
        (b"\x81,1,2", "mixes text encodings"),
    ]:
        with pytest.raises(InputError, match=message):
            read_expression(saved(text.encode() + last))


def test_parquet_with_nullable_numbers_and_names(saved):
    table = pd.DataFrame({"gene": ["G1", None, "G3"], "a": [1, 2, None], "b": [0.5, 1, 2]}).convert_dtypes()
    expected = pd.DataFrame({"G1": [1, 0.5], "G3": [np.nan, 2]}, ["a", "b"])
    assert_frame_equal(read_expression(saved(table.to_parquet())), expected, check_names=False)


def test_a_file_is_read_without_numba(saved):
    code = "import sys, sigproof; sigproof.read_expression(sys.argv[1]); assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, saved(CLEAN)], check=True)


def test_absent_file(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.tsv does not exist"):
        read_expression(tmp_path / "nowhere.tsv")


@pytest.mark.parametrize("limit", ["MAX_FEATURES", "MAX_CELLS"])
def test_size_is_refused_before_the_values_are_parsed(saved, monkeypatch, limit):
    monkeypatch.setattr(matrix, limit, 50)
    with pytest.raises(InputError, match="too large"):
        read_expression(saved("gene,a,b\nfirst,1,oops\n" + "".join(f"G{row},1,2\n" for row in range(60))))


def test_ids_match_despite_case_spaces_and_r_names():
    table = pd.DataFrame({"g": range(5)}, ["p 1", "TCGA.A1.01", "X007", "a.b", "other"])
    matched = match_samples(table, ["P  1", "TCGA-A1-01", "007", "a-b", "a b"])
    assert list(matched.index) == ["P  1", "TCGA-A1-01", "007", "a.b", "other"]
    assert table.index[0] == "p 1"


def test_real_files_equal_what_pandas_reads(shared):
    for name, separator in [
        ("cohorts/GSE8842/expression.tsv.gz", "\t"),
        ("geo-raw/GSE160638_combined_raw_counts.csv.gz", ","),
    ]:
        expected = pd.read_csv(shared / "data" / name, sep=separator, index_col=0).T.astype(float)
        assert_frame_equal(read_expression(shared / "data" / name), expected, check_names=False)
