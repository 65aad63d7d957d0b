import numpy as np
import pytest

from sigproof.config import load_config
from sigproof.papers.ledger import ledger, read_published, status_of
from sigproof.papers.overview import write_overview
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
        ("<0.05", 0.01, (), "reproduced"),
        (">0.5", 0.5, (), "differs"),
        ("0.50", 0.6, (0.6, 0.52, 0.56), "within seed spread"),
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
