import re
import zipfile

import numpy as np
import pandas as pd
import pytest

from sigproof import InputError, load_signature
from sigproof.models.registry import MODELS
from sigproof.signature.file import save_signature
from sigproof.study.training import fit_on_everyone
from support.frozen import FROZEN, counts_and_samples, fit_signature
from support.studies import ready, simulated_tables

NEW_X, NEW_Y, _ = counts_and_samples(1, 12)


def layout(value):
    """The attributes of each type of object in `value`."""
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return {kind: names for item in items for kind, names in layout(item).items()}
    if type(value).__module__.startswith("sigproof."):
        return {type(value).__name__: set(vars(value))} | layout(vars(value))
    return {}


def assert_holds_no_undeclared_patient(signature, path):
    with zipfile.ZipFile(path) as archive:
        assert not re.search(rb"simulated\d", archive.read("content.json") + archive.read("signature.json"))
        arrays = [np.load(archive.open(name)) for name in archive.namelist() if name.endswith(".npy")]
    by_patient = [array for array in arrays if 120 in array.shape and array.size]
    assert signature.patient_values or len(by_patient) == 1  # the scores that give percentiles
    assert (np.diff(signature.training_scores) >= 0).all()


def assert_scores_each_patient_alone(signature, path):
    together = signature.predict(NEW_X, NEW_Y)
    save_signature(signature, path)
    frozen = load_signature(path)
    pd.testing.assert_frame_equal(frozen.predict(NEW_X, NEW_Y), together, check_exact=True)
    alone = pd.concat(
        frozen.predict(NEW_X.loc[[sample]].iloc[:, ::-1], NEW_Y[::-1]) for sample in NEW_X.index
    )
    pd.testing.assert_frame_equal(alone, together, rtol=0, atol=1e-9)
    return together


@pytest.mark.parametrize("model", MODELS)
def test_a_saved_model_scores_a_patient_alone_as_in_a_group(tmp_path, model):
    signature = fit_signature(tmp_path, model)
    scores = assert_scores_each_patient_alone(signature, tmp_path / "signature.zip")["score"]
    assert scores.nunique() > 1
    assert_holds_no_undeclared_patient(signature, tmp_path / "signature.zip")
    today = layout(load_signature(tmp_path / "signature.zip"))
    for stored in FROZEN.glob(f"*/{model}.zip"):
        earlier = layout(load_signature(stored))
        for kind in today.keys() & earlier.keys():
            assert today[kind] == earlier[kind], f"{kind} changed: add to MIGRATIONS in signature/format.py"


@pytest.mark.parametrize(
    "steps", [["log2"], ["deseq2"], ["quantile"], ["rank"], ["combat"], ["filter"], ["scale"]]
)
def test_so_it_does_after_each_preparation_step(tmp_path, steps):
    signature = fit_signature(tmp_path, "dlda", steps)
    assert assert_scores_each_patient_alone(signature, tmp_path / "signature.zip")["score"].is_unique


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("signature")
    save_signature(fit_on_everyone(*ready(folder, "response"))["dlda"], folder / "dlda.zip")
    return folder / "dlda.zip"


X = simulated_tables(seed=2, patients=60)[0]


def test_unused_genes_may_be_absent_and_used_ones_are_named(saved):
    signature = load_signature(saved)
    pd.testing.assert_frame_equal(signature.predict(X[signature.features]), signature.predict(X))
    with pytest.raises(InputError, match=f"lack.*'{signature.features[signature.shares.argmax()]}'"):
        signature.predict(X.drop(columns=signature.features[:15]))


@pytest.mark.parametrize(
    "moved", [2**X, X + np.random.default_rng(0).normal(0, 1.2, X.shape[1])], ids=["linear", "new batch"]
)
def test_another_scale_or_batch_is_refused_until_calibrated(saved, tmp_path, moved):
    signature = load_signature(saved)
    with pytest.raises(InputError, match="sigproof calibrate"):
        signature.predict(moved)
    save_signature(signature.calibrate(moved), tmp_path / "calibrated.zip")
    calibrated = load_signature(tmp_path / "calibrated.zip")
    assert (calibrated.predict(moved)["class"] == signature.predict(X)["class"]).mean() > 0.9
    pd.testing.assert_frame_equal(calibrated.predict(moved[:1]), calibrated.predict(moved)[:1])


def test_unseen_batches_and_covariate_levels_are_named(tmp_path):
    signature = fit_signature(tmp_path, "stack", ["log2", "combat"])
    for samples, message in [
        (NEW_Y.assign(site="east"), "'east'"),
        (NEW_Y.assign(sex="mail"), "Did you mean 'male'"),
        (NEW_Y.drop(columns="age"), "needs 'age'"),
        (None, "batch"),
    ]:
        with pytest.raises(InputError, match=message):
            signature.predict(NEW_X, samples)


@pytest.mark.parametrize(
    ("model", "held"),
    [("gesture", "prototypes"), ("stack", "expression"), ("flowps_ridge", "response"), ("ridge", "")],
)
def test_a_signature_says_what_it_holds_of_patients_and_calibration_drops_their_ids(tmp_path, model, held):
    calibrated = load_signature(FROZEN / f"format1/{model}.zip").calibrate(NEW_X)
    assert held in calibrated.patient_values if held else not calibrated.patient_values
    save_signature(calibrated, tmp_path / "calibrated.zip")
    assert_holds_no_undeclared_patient(calibrated, tmp_path / "calibrated.zip")
