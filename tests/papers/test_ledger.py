import numpy as np
import pytest

from sigproof.config import load_config
from sigproof.papers.ledger import ledger, read_published, status_of
from support.workflow import PROJECT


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
