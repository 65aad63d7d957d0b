import numpy as np
import pandas as pd
import pytest

from sigproof.config import load_config
from sigproof.data.archive import write_archive
from sigproof.papers.ledger import claims_file, ledger, read_published
from sigproof.papers.overview import write_overview
from sigproof.papers.status import compare_genes, status_of
from support import geo_layouts
from support.geo_files import place
from support.workflow import PROJECT, read_tsv


@pytest.mark.parametrize(
    ("published", "computed", "seeds", "status"),
    [
        ("0.50", 0.496, (), "reproduced"),
        ("0.50", 0.51, (), "differs"),
        ("1.95e-6", 1.953e-6, (), "reproduced"),
        ("1.95e-6", 1.99e-6, (), "differs"),
        ("180", 180, (), "reproduced"),
        ("180", 179, (), "differs"),
        ("<0.05", 0.01, (), "holds"),
        ("yes", "yes", (), "holds"),
        ("RF", "RF", (), "reproduced"),
        ("0.1", 0.18, (), "differs"),
        (">0.5", 0.5, (), "differs"),
        ("0.50", 0.53, (0.53, 0.51, 0.50), "within seed spread"),
        ("0.50", 0.7, (0.7, 0.5, 0.9), "differs"),
        ("0.0012", 0.3, (0.3, 0.02, 0.7), "differs"),
        ("0.50", 0.53, (0.53, 0.51, 0.50, np.nan), "differs"),
        ("0.50", 0.6, (0.6, 0.4), "differs"),
        ("FGFR3, MAF", "FGFR3", (), "differs"),
        ("0.50", np.nan, (), "not run"),
        ("0.50", None, (), "not run"),
    ],
)
def test_the_status_follows_from_the_printed_value(published, computed, seeds, status):
    assert status_of(published, computed, seeds) == status


def test_every_published_number_has_a_step_or_a_reason(tmp_path):
    config, published = (
        load_config({}, PROJECT / "config"),
        read_published(PROJECT / "resources/published.tsv"),
    )
    assert set(published["paper"]) == set(config.papers)
    assert not published.duplicated(["paper", "item", "quantity"]).any()
    for row in published.itertuples():
        assert row.step in config.papers[row.paper].items if row.step else row.why_not, row
    for name, paper in config.papers.items():
        assert set(paper.headlines.values()) <= set(published["quantity"][published["paper"] == name])
        assert set(paper.captions) == {figure for item in paper.items.values() for figure in item.figures}
    claims = ledger(config, published, tmp_path)
    assert len(claims) == len(published)
    assert set(claims["status"]) == {"not run"}
    assert (claims["data"] != "").all()


@pytest.mark.parametrize(
    ("row", "meant"),
    [
        ("simon2050\tFig 1\terrors\t11\tnull_spread\t", "'simon2005'"),
        ("simon2050\tFig 1\terrors\t11\t\tno data", "'simon2005'"),
        ("simon2005\tFig 1\terrors\t11\tnul_spread", "'null_spread'"),
    ],
)
def test_a_row_that_fits_no_configured_item_is_not_run_and_says_why(tmp_path, row, meant):
    published = tmp_path / "published.tsv"
    published.write_text(f"paper\titem\tquantity\tpublished\tstep\twhy_not\n{row}\n")
    said = write_overview(load_config({}, PROJECT / "config"), published, tmp_path, ["simon2005"])
    assert "published.tsv names" in said
    assert f"Did you mean {meant}?" in said
    assert list(read_tsv(tmp_path / "claims.tsv")["status"]) == ["not run"]


@pytest.mark.parametrize(
    ("published", "computed", "status", "overlap"),
    [
        (
            "WHSC1 (+), GAS6_AS1 (-)",
            "GAS6-AS1 (-), NSD2 (+)",
            "reproduced",
            "2 of the 2 published genes are among our 2",
        ),
        (
            "WHSC1 (+), MAF (-)",
            "MAF (+), MYC (+), NSD2 (+)",
            "differs",
            "among our 3, 1 in the other direction",
        ),
        ("MAF MYC", "MAF/MAFB MYC", "reproduced", "2 of the 2"),
        ("MAF", "none", "differs", "0 of the 1"),
        ("none", "none", "holds", ""),
    ],
)
def test_lists_of_genes_are_compared_by_current_symbol(published, computed, status, overlap):
    found = compare_genes(published, computed, lambda names: {"WHSC1": "NSD2"})
    assert found[0] == status and overlap in found[1]


@pytest.fixture
def judged(tmp_path):
    """The ledger's row and the page, for one claim that is also the paper's headline."""

    def judge(published, computed, leak_free=None, kind="", shown=None, **stored):
        row = {
            "paper": "simon2005",
            "item": "Text",
            "quantity": "q",
            "published": published,
            "step": "vant_veer",
        }
        row |= {"kind": kind, "signal": "" if shown is None else "s"}
        pd.DataFrame([row]).to_csv(tmp_path / "published.tsv", sep="\t", index=False)
        claim = {"item": "Text", "quantity": "q", "computed": computed, "leak_free": leak_free, "data": "<b>"}
        stored = {"claims": [claim], "signals": {"s": [bool(shown), "so it is"]}, "missing": {}} | stored
        results = tmp_path / "results"
        write_archive(stored, claims_file(results, "simon2005", "vant_veer"))
        config = load_config({"papers": {"simon2005": {"headlines": {"The point": "q"}}}}, PROJECT / "config")
        write_overview(config, tmp_path / "published.tsv", results, ["simon2005"])
        return read_tsv(results / "claims.tsv").iloc[0], (results / "papers.html").read_text()

    return judge


@pytest.mark.parametrize(
    ("claim", "status", "answer"),
    [
        (
            {"published": "0.84", "computed": 0.84, "leak_free": 0.843, "shown": True},
            "reproduced",
            "Survives",
        ),
        (
            {"published": "0.84", "computed": 0.84, "leak_free": 0.7, "shown": True},
            "reproduced",
            "Survives in part",
        ),
        (
            {"published": "0.84", "computed": 0.75, "leak_free": 0.7, "shown": True},
            "differs",
            "Survives in part",
        ),
        (
            {"published": "0.84", "computed": 0.84, "shown": False},
            "matches without signal",
            "Does not survive",
        ),
        (
            {"published": ">0.5", "computed": 0.51, "shown": True, "signals": {}},
            "matches without signal",
            "No verdict",
        ),
        (
            {"published": "yes", "computed": "yes", "leak_free": "no", "shown": True},
            "holds",
            "Does not survive",
        ),
        ({"published": "1", "computed": 3, "shown": True}, "differs", "Not reproduced"),
        ({"published": "53", "computed": 53, "kind": "expected"}, "by design", "No verdict"),
        ({"published": "53", "computed": 52, "kind": "expected"}, "differs", "Not reproduced"),
        ({"published": "0.84", "computed": 0.84, "stand_ins": ["a subset"]}, "stand-in data", "No verdict"),
    ],
)
def test_the_page_answers_before_it_lists(judged, claim, status, answer):
    row, page = judged(**claim)
    assert row["status"] == status
    assert page.index("The point") < page.index(f"<strong>{answer}:") < page.index("&lt;b&gt;")


def test_a_difference_in_the_data_and_a_renamed_gene_are_in_the_row(judged, tmp_path):
    for url, content in geo_layouts.annotation().items():
        place(tmp_path / "resources/downloads", url).write_bytes(content)
    row, page = judged("OLD1", "PSMB1", kind="genes", cautions=["x: 51 samples, not 53"])
    assert row[["status", "note"]].tolist() == [
        "reproduced",
        "1 of the 1 published genes are among our 1; x: 51 samples, not 53",
    ]
    assert "<li>x: 51 samples, not 53</li>" in page
