import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

os.environ["SIGPROOF_RETRY_MINUTES"] = "0"  # failed downloads are tried again without a pause

SHARED = Path(os.environ.get("SIGPROOF_SHARED", Path(__file__).parents[2] / "shared"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference values, whose licences keep it out of the project."""
    if not SHARED.is_dir():
        reason = f"needs the real data in {SHARED} (set SIGPROOF_SHARED)"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """Test workers already fill the cores."""
    with threadpool_limits(1):
        yield
