import numba
import numpy as np
from numpy.testing import assert_allclose

from sigproof.kernels.lane_math import exp, log
from sigproof.kernels.lanes import WIDTH, load, store


@numba.njit
def in_lanes(x):
    exps, logs = np.empty_like(x), np.empty_like(x)
    for at in range(0, len(x), WIDTH):
        store(exps, at, exp(load(x, at)))
        store(logs, at, log(load(x, at)))
    return exps, logs


def test_exp_and_log_match_numpy():
    x = np.linspace(-700, 700, 1000 * WIDTH)
    assert_allclose(in_lanes(x)[0], np.exp(x), rtol=1e-15)
    x = np.r_[np.geomspace(1e-299, 1e299, 500 * WIDTH), np.linspace(0.5, 2, 500 * WIDTH)]
    assert_allclose(in_lanes(x)[1], np.log(x), rtol=1e-15)
    assert np.isnan(in_lanes(np.resize([0, -1, np.inf, np.nan], WIDTH))[1]).all()
