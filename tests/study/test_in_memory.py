"""`run_study` on the objects that a notebook holds."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sigproof import InputError, run_study
from support.studies import simulated_tables

KEYS = {"task": "survival", "models": ["profile"], "permutations": 0}


def annotated(expression, samples):
    """The values are in a sparse layer, and X holds them for the wrong patients."""
    layers = {"logs": sparse.csr_matrix(expression.to_numpy())}
    wrong = np.roll(expression.to_numpy(), 1, axis=0)
    return anndata.AnnData(wrong, samples.copy(), pd.DataFrame(index=expression.columns), layers=layers)


def test_the_named_layer_is_read_in_every_cohort_and_the_object_is_left_alone():
    first, second = (simulated_tables(seed, patients=60)[:2] for seed in (0, 1))
    second = [table.rename(index="new{}".format) for table in second]
    data = annotated(*first)
    ours = run_study(data, layer="logs", external={"expression": annotated(*second)}, **KEYS)
    plain = run_study(*first, external=dict(zip(("expression", "samples"), second, strict=True)), **KEYS)
    pd.testing.assert_frame_equal(ours.metrics, plain.metrics)
    pd.testing.assert_frame_equal(data.obs, first[1])


def test_an_absent_layer_is_named():
    with pytest.raises(InputError, match=r"no layer 'tpm'.*'logs'"):
        run_study(annotated(*simulated_tables(patients=60)[:2]), layer="tpm", **KEYS)
