import pytest

from support.geo_tree import build_tree


@pytest.fixture(scope="session")
def tree(shared, tmp_path_factory):
    return build_tree(tmp_path_factory.mktemp("mirror"), shared)
