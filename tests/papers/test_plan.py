import pytest

from sigproof.config import load_config
from sigproof.errors import InputError
from sigproof.papers.plan import check_papers
from support.workflow import PROJECT


def test_the_packaged_papers_have_all_that_they_name():
    config = load_config({}, PROJECT / "config")
    assert config.papers
    assert check_papers(config) is None


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ({"fig1": {"cohorts": ["chp"]}}, "items.fig1: There is no study 'chp'. Did you mean 'chop'"),
        ({"fig1": {"datasets": ["survset_vd"]}}, "Did you mean 'survset_vdv'"),
        ({"fig1": {"items": ["null_error"]}}, "Did you mean 'null_errors'"),
        ({"fig9": {}}, r"simon2005.fig9\.py does not exist"),
        ({"null_errors": {"items": ["fig1"]}}, "null_errors → fig1 → null_errors need each other"),
    ],
)
def test_a_mistake_in_an_item_is_named(items, message):
    config = load_config({"papers": {"simon2005": {"items": items}}}, PROJECT / "config")
    with pytest.raises(InputError, match=message):
        check_papers(config)
