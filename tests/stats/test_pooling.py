import numpy as np
import pytest

from sigproof.stats.pooling import pooled


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (
            [0.62, 0.15, 0.48, 0.95, -0.05],
            [0.396060274, 0.177882059, 0.113549238, 0.749972046, 14.769085647, 0.005204910],
        ),
        ([0.41, 0.38, 0.45, 0.36, 0.40], [0.391694781, 0.081623681, 0, 0, 0.073070042, 0.999348631]),
    ],
)
def test_pooling_is_metafors(values, expected):
    """metafor 4.8-0: rma(yi = values, sei = errors)."""
    assert pooled(np.array(values), np.array([0.21, 0.12, 0.30, 0.25, 0.18])) == pytest.approx(
        expected, abs=1e-6
    )
