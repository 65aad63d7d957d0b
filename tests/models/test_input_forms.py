import inspect
import sys

import numpy as np
import pandas as pd
import pytest
from numba.core.dispatcher import Dispatcher
from numpy.testing import assert_allclose

from sigproof.models.registry import MODELS
from support.frozen import SMALLER, counts_and_samples


def read_only(values):
    values = values.copy(order="K")
    values.flags.writeable = False
    return values


FORMS = {
    "by column": np.asfortranarray,
    "single precision": lambda values: values.astype(np.float32),
    "integers": lambda values: values.astype(np.int32),
    "strided": lambda values: values.repeat(2, axis=1)[:, ::2],
    "read-only": read_only,
    "read-only singles by column": lambda values: read_only(np.asfortranarray(values, np.float32)),
}


def compiled():
    return {
        f"{name}.{attribute}": len(value.signatures)
        for name, module in list(sys.modules.items())
        if name.startswith("sigproof.")
        for attribute, value in vars(module).items()
        if isinstance(value, Dispatcher) and value.signatures
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_the_form_of_the_input_changes_no_score_and_compiles_nothing(name):
    expression, samples, sets = counts_and_samples(0, 120)
    values = np.ascontiguousarray((100 * np.log2(expression + 1)).round(), np.float64)
    entry = MODELS[name]
    offered = {"random_state": 0, "gene_sets": sets, "covariates": list(expression.columns[:2])}
    taken = {key: offered[key] for key in offered.keys() & inspect.signature(entry.load()).parameters}
    model = entry.load()(**entry.fixed | taken | SMALLER.get(name, {}))
    arm = pd.factorize(samples["arm"], sort=True)[0]
    outcome = np.column_stack([np.ceil(samples["time"]), samples["event"], arm, samples["subgroup"]])

    def scores(form):
        X = pd.DataFrame(form(values), columns=expression.columns, copy=False)
        y = pd.DataFrame(form(outcome), columns=["time", "event", "arm", "response"], copy=False)
        model.fit(X, y["response"] if entry.task == "response" else y.drop(columns="response"))
        score = model.predict if entry.task == "survival" else model.decision_function
        return np.concatenate([score(X[:1]), score(X)])

    expected, before = scores(np.array), compiled()
    for label, form in FORMS.items():
        assert_allclose(scores(form), expected, atol=1e-9, err_msg=label)
        assert compiled() == before, label
