import gzip
import shutil

import pandas as pd
import pytest

from sigproof.datasets.annotation import GENE_INFO, gene_ontology, prefetch, symbols_of
from sigproof.datasets.download import Downloads, geo_record_url, geo_url
from sigproof.errors import InputError
from support import geo_files
from support.loopback import Loopback

GENES = {
    "DDR1": ("780", "CAK|SHARED"),
    "RFC2": ("5982", "SHARED|DDR1"),
    "NSD2": ("7468", "WHSC1"),
    "C1orf43": ("25912", ""),
}
PROBES = {"1007_s_at": ("DDR1 /// RFC2", "780 /// 5982"), "209053_s_at": ("WHSC1", ""), "1_at": ("", "")}


@pytest.fixture
def downloads(tmp_path):
    folder = tmp_path / "mirror"
    geo_files.write_gene_info(folder, pd.DataFrame(GENES, ["entrez", "aliases"]).T)
    geo_files.write_platform(folder, "GPL570", pd.DataFrame(PROBES, ["symbol", "entrez"]).T)
    terms = pd.DataFrame(
        {"term": ["one", "two", "three"], "ontology": ["BP", "CC", "MF"]}, ["GO:1", "GO:2", "GO:3"]
    )
    sets = {"GO:1": ["WHSC1", "DDR1", "DDR1"], "GO:2": ["RFC2"]}
    geo_files.write_gene_ontology(folder, terms, sets, negated=[("GO:2", "DDR1"), ("GO:3", "DDR1")])
    with Loopback(folder) as server:
        yield Downloads(tmp_path / "cache", server.url)


def pairs(symbols):
    return list(symbols.items())


def test_go_sets_have_current_symbols_and_no_negated_genes(downloads):
    prefetch(downloads)
    offline = Downloads(downloads.folder, downloads.mirror, offline=True)
    assert gene_ontology(offline).to_dict("index") == {
        "GO:1": {"name": "one", "ontology": "BP", "genes": ["DDR1", "NSD2"]},
        "GO:2": {"name": "two", "ontology": "CC", "genes": ["RFC2"]},
    }
    expected = [("209053_s_at", "NSD2"), ("1007_s_at", "DDR1"), ("1007_s_at", "RFC2")]
    assert pairs(symbols_of(["209053_s_at", "1_at", "1007_s_at"], offline)) == expected


def test_symbols_aliases_and_ids(downloads):
    known = {"DDR1": "DDR1", "WHSC1": "NSD2", "C1ORF43": "C1orf43", "5982": "RFC2", "LOC780": "DDR1"}
    known[geo_files.ensembl_id(7468) + ".12"] = "NSD2"
    assert symbols_of([*known, "SHARED", "nothing"], downloads).to_dict() == known


def test_genes_of_extinct_relatives_are_passed_over(downloads, tmp_path):
    with gzip.open(geo_files.place(tmp_path / "mirror", GENE_INFO), "at") as file:
        file.write("9606\t4512\tCOX1\t-\t-\t-\tMT-CO1\n63221\t6775083\tCOX1\t-\t-\t-\t-\n")
    assert pairs(symbols_of(["COX1"], downloads)) == [("COX1", "MT-CO1")]


def test_unknown_probes_ask_for_the_platform(downloads):
    for features in (["7892501", "7892502"], ["31307_at", "31308_at"]):
        with pytest.raises(InputError, match="key `platform`"):
            symbols_of(features, downloads)


def test_a_platform_without_curated_annotation(downloads, tmp_path):
    table = ["ID\tgene_assignment", "780\tNM_1 // RFC2 // a title /// NM_2 // WHSC1 // another", "2\t---"]
    lines = ["^PLATFORM = GPL1", "!platform_table_begin", *table, "!platform_table_end"]
    geo_files.write_lines(geo_files.place(tmp_path / "mirror", geo_record_url("GPL1", "data")), lines)
    geo_files.write_lines(
        geo_files.place(tmp_path / "mirror", geo_record_url("GPL2", "data")), ["^PLATFORM = GPL2"]
    )
    assert pairs(symbols_of(["780", "2"], downloads, "GPL1")) == [("780", "RFC2"), ("780", "NSD2")]
    assert pairs(symbols_of(["780"], downloads, "GPL2")) == [("780", "DDR1")]  # a sequencer has no probes


def test_a_real_platform_record(downloads, shared):
    path = geo_files.place(downloads.folder, geo_url("GPL96", "annot", "GPL96.annot.gz"))
    shutil.copyfile(shared / "data/geo-raw/GPL96.txt.gz", path)
    assert symbols_of(["1053_at", "209053_s_at"], downloads, "GPL96").tolist() == ["RFC2", "NSD2"]


def test_a_replaced_source_is_read_afresh(downloads):
    assert symbols_of(["780"], downloads).tolist() == ["DDR1"]
    geo_files.write_gene_info(downloads.folder, pd.DataFrame({"entrez": "780", "aliases": ""}, ["RENAMED"]))
    assert symbols_of(["780"], downloads).tolist() == ["RENAMED"]
