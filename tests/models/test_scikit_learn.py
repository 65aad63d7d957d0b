"""scikit-learn's own checks. Those that fit need a vector as y, so they run on the response models."""

import pytest
from sklearn.utils import ClassifierTags, estimator_checks

import sigproof
from sigproof import FloWPS, LinearClassifier, MarkerClassifier, NearestNeighbor, Panel, Profile
from sigproof.models.registry import MODELS

OWN_WORDS = "refused, with a message of our own"
REFUSED = (
    "classifiers_regression_target",
    "classifier_not_supporting_multiclass",
    "supervised_y_2d",
    "fit2d_1sample",
)
EXPECTED = {f"check_{name}": OWN_WORDS for name in REFUSED}


class ForResponse:
    """These two learn their endpoint from y, so say nothing of it before they are fitted."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = (
            "classifier",
            ClassifierTags(multi_class=False, poor_score=True),
        )
        return tags


class ResponseProfile(ForResponse, Profile):
    pass


class ResponsePanel(ForResponse, Panel):
    pass


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [
        LinearClassifier(),
        NearestNeighbor(),
        MarkerClassifier(),
        FloWPS(max_cells=2),
        ResponseProfile(),
        ResponsePanel(),
    ],
    ids=repr,
)
def test_classifiers_pass_the_estimator_checks(model):
    own_cut = {"check_classifiers_train": "its classes are not cut at a score of 0"}
    expected = EXPECTED | (own_cut if isinstance(model, FloWPS | ForResponse) else {})
    results = estimator_checks.check_estimator(
        model, expected_failed_checks=expected, on_fail=None, on_skip=None
    )
    assert [
        (result["check_name"], result["exception"]) for result in results if result["status"] == "failed"
    ] == []


@pytest.mark.parametrize("name", sorted({model.estimator for model in MODELS.values()}))
def test_every_model_is_exported_and_keeps_the_conventions(name):
    model = getattr(sigproof, name)()
    for check in (
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "get_params_invariance",
        "set_params",
        "estimator_cloneable",
    ):
        getattr(estimator_checks, f"check_{check}")(name, model)
    assert name in sigproof.__all__
    assert callable(model.score)
