import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigproof import InputError
from sigproof.data.feature_map import genes_of, read_feature_map
from sigproof.data.gene_ids import FeatureMap, as_features, matched, merged
from sigproof.data.gene_sets import in_features
from sigproof.signature.matching import mapped

SAME_GENE = [
    ("TP53", "tp53 "),
    ("HLA-DRA", "HLA.DRA"),
    ("TP53", "TP53|7157"),
    ("7157", "TP53|7157"),
    ("7157", "?|7157"),
    ("7157", "7157.0"),
    ("TP53", "TP53 (7157)"),
    ("TP53", "ENSG00000141510.12|TP53"),
    ("TP53", "ENSG00000141510_TP53"),
    ("ENSG00000141510", "ENSG00000141510.12"),
    ("ENSG00000141510.9", "ENSG00000141510.12"),
    ("NM_000546", "NM_000546.5"),
    ("ENST00000269305", "ENST00000269305.9|ENSG00000141510.12|TP53-201|TP53|"),
    ("MIR4640", "DDR1 /// MIR4640"),
    ("DDR1", "DDR1///MIR4640"),
]


@pytest.mark.parametrize(("one", "other"), SAME_GENE)
def test_ids_meet_without_a_table(one, other):
    assert matched([one], [other, "EGFR"]) == {one: [other]}
    assert matched([other], [one, "EGFR"]) == {other: [one]}


@pytest.mark.parametrize(
    ("one", "other"),
    [("TP53", "TP53BP1"), ("?|7157", "?|1956"), ("RP11-34P13.7", "RP11-34P13.8"), ("71", "710")],
)
def test_other_genes_do_not(one, other):
    assert matched([one], [other]) == {}


def test_a_probe_of_several_genes_serves_only_where_there_is_no_better():
    probes, symbols = ["1_at", "2_at", "3_at"], pd.Series(list("AAAB"), ["1_at", "2_at", "3_at", "3_at"])
    assert matched("ABC", probes, symbols) == {"A": ["1_at", "2_at"], "B": ["3_at"]}
    assert in_features({"both": ["A", "C"], "small": ["B"]}, pd.Index(probes), symbols) == {"both": probes}


@pytest.mark.parametrize(("summed", "expected"), [(True, 4), (False, 2)])
def test_a_gene_s_features_are_summed_or_averaged_and_a_gap_stays_one(summed, expected):
    table = pd.DataFrame({"a1": [1, np.nan], "b": [7, 8], "a2": [3, 5]})
    found = merged(table, pd.Series({"a1": "A", "b": "B", "a2": "A"}), summed)
    pd.testing.assert_frame_equal(found, pd.DataFrame({"A": [expected, np.nan], "B": [7.0, 8]}))


_FORMS = [
    "G{0}-A",
    "g{0}-a",
    "G{0}.A",
    "G{0}-A|{0}",
    "ENSG{0:011}.3|G{0}-A",
    "G{0}-A ({0})",
    "G{0}-A /// X{0}",
]


@given(
    st.dictionaries(st.integers(1, 200), st.tuples(*[st.sampled_from(_FORMS)] * 2), min_size=1), st.randoms()
)
def test_values_reach_their_gene_whatever_the_spelling_and_order(forms, random):
    features = pd.Index([ours.format(gene) for gene, (ours, _) in forms.items()])
    columns = [(theirs.format(gene), [float(gene)]) for gene, (_, theirs) in forms.items()]
    random.shuffle(columns)
    assert as_features(pd.DataFrame(dict(columns)), features, True)[features].iloc[0].tolist() == list(forms)


MAPS = {
    "plain": "feature\tsymbol\n7157\tTP53\n1956\tEGFR\n",
    "no header": "7157,TP53\n1956,EGFR\n",
    "symbols first": "SYMBOL;ENTREZID\r\nTP53;7157\r\nEGFR;1956\r\n",
    "from R": '"","ENTREZID","SYMBOL","GENENAME"\n"1","7157","TP53","tumor protein"\n"2","1956","EGFR","receptor"\n',
    "ids as floats": "id,symbol\n7157.0,TP53\n1956.0,EGFR\n,BRCA1\n",
    "no gene": "id\tGene Symbol\n7157\tTP53\n1956\tEGFR\n99\t---\n",
    "GEO platform": "^PLATFORM = GPL1\n!platform_table_begin\nID\tGene Symbol\n7157\tTP53\n1956\tEGFR\n"
    "!platform_table_end\n",
}
IDS = pd.Index(["7157", "1956", "99"])


@pytest.mark.parametrize("text", MAPS.values(), ids=MAPS)
def test_feature_maps_as_they_are_saved(tmp_path, text):
    (path := tmp_path / "map.txt.gz").write_bytes(gzip.compress(text.encode()))
    assert genes_of(IDS, read_feature_map(path, IDS)).to_dict() == {"7157": "TP53", "1956": "EGFR"}


def test_an_id_on_two_lines_has_both_genes(tmp_path):
    (path := tmp_path / "map.tsv").write_text("id\tsymbol\n99\tA\n99\tB\n99\tA\n")
    assert read_feature_map(path, IDS)["99"] == "A /// B"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id\n7157\n1956\n", "one column"),
        ("id\tsymbol\n1_at\tA\n2_at\tB\n", "none of the features"),
        ("id\tsymbol\n7157\t\n1956\t\n", "no symbols"),
    ],
)
def test_a_map_that_cannot_serve_is_refused(tmp_path, text, message):
    (path := tmp_path / "map.tsv").write_text(text)
    with pytest.raises(InputError, match=f"map.tsv.*{message}"):
        read_feature_map(path, IDS)


def test_the_empty_copy_on_y_does_not_halve_a_gene():
    values = pd.DataFrame({"ENSG00000002586.20": [9.0], "ENSG00000002586.20_PAR_Y": [1.0]})
    gene = pd.Index(["ENSG00000002586"])
    assert as_features(values, gene, summed=False).to_numpy().tolist() == [[9]]
    assert as_features(values, gene, summed=True).to_numpy().tolist() == [[10]]
    assert as_features(values.iloc[:, 1:], gene, summed=False).to_numpy().tolist() == [[1]]


def test_a_new_map_leaves_out_the_copy_on_y_and_a_saved_one_averages_as_in_training(tmp_path):
    ids = ["ENSG00000002586.20", "ENSG00000002586.20_PAR_Y"]
    values, saved = pd.DataFrame([[9.5, 0.5]], columns=ids), FeatureMap(pd.Series("CD99", ids), summed=False)
    assert saved.applied(values)["CD99"].item() == 5
    assert saved.applied(values.rename(columns=lambda id: id.replace(".20", ".21")))["CD99"].item() == 5
    (path := tmp_path / "map.tsv").write_text("id\tsymbol\nENSG00000002586\tCD99\n")
    assert mapped(values, path)["CD99"].item() == 9.5
