import pytest

from support.system import RUN, run, write_study


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    """The folder of an ordinary run of the tiny study."""
    folder = write_study(tmp_path_factory.mktemp("unbroken"))
    run(folder, *RUN)
    return folder
