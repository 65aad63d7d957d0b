import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sigproof.models.flowps import FloWPS
from sigproof.models.flowps.learners import FastLearner
from support.responders import responders

FITTED = ("training_scores_", "baseline_scores_", "accountable_", "threshold_")


@settings(max_examples=20)
@given(
    st.integers(0, 1000), st.sampled_from([0, 1, 3]), st.sampled_from([0, 0.8, 0.9, 1]), st.integers(2, 25)
)
def test_skipping_hopeless_cells_changes_no_result(seed, shift, fraction, min_k):
    X, y = responders(26, 6, shift, seed)
    fits = []
    for pruned in (False, True):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(FastLearner, "is_slow_classifier", pruned)
            model = FloWPS("rf", selection=None, min_k=min_k, auc_fraction=fraction, random_state=seed)
            fits.append(model.fit(X.round(1), y))
    for name in FITTED:
        np.testing.assert_array_equal(*(getattr(fit, name) for fit in fits))


def test_hopeless_cells_take_fewer_fits_and_none_is_repeated(monkeypatch):
    seen, predictions = [], FastLearner.predictions

    def counted(learner, windows):
        seen.extend((windows.query.tobytes(), size) for size in windows.sizes)
        return predictions(learner, windows)

    monkeypatch.setattr(FastLearner, "predictions", counted)
    X, y = responders(50, 8, 1)
    FloWPS("bayes", selection=None).fit(X, y)
    whole = len(seen)
    seen.clear()
    FloWPS("rf", selection=None, random_state=0).fit(X, y)
    assert len(set(seen)) == len(seen) < 0.9 * whole
