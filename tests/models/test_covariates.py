import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sigproof.errors import InputError
from sigproof.models.covariates import CovariateEncoder

TRAINING = pd.DataFrame(
    {
        "age": [50, 60, np.nan, 70],
        "stage": pd.Categorical([1, 2, 3, 3], categories=[1, 2, 3, 4]),
        "sex": ["m", "f", None, "f"],
        "empty": np.nan,
    }
)


def test_missing_values_take_the_training_means():
    encoder = CovariateEncoder().fit(TRAINING)
    assert encoder.names_ == ["age", "stage=2", "stage=3", "sex=m", "empty"]
    assert_allclose(encoder.transform(TRAINING)[[0, 2]], [[50, 0, 0, 1, 0], [60, 0, 1, 1 / 3, 0]])


@pytest.mark.parametrize("stage", [2, 2.0, "2"])
def test_a_level_is_known_whatever_the_type_and_order_of_the_columns(stage):
    new = pd.DataFrame({"sex": ["f"], "stage": [stage], "empty": [None], "age": ["55"]})
    assert_allclose(CovariateEncoder().fit(TRAINING).transform(new), [[55, 1, 0, 0, 0]])


def test_an_unseen_level_counts_as_missing():
    new = TRAINING.assign(stage=4)
    assert_allclose(CovariateEncoder().fit(TRAINING).transform(new)[0, 1:3], [0.25, 0.5])


@pytest.mark.parametrize(
    "new", [TRAINING.assign(age="old"), TRAINING.assign(age=np.inf), TRAINING.iloc[:, 1:]]
)
def test_a_bad_or_absent_column_is_named(new):
    with pytest.raises(InputError, match="'age'"):
        CovariateEncoder().fit(TRAINING).transform(new)
