"""GESTURE against one whole run of the authors' R program."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sigproof import Gesture
from sigproof.models.gesture.ensemble import hazards_by_size
from sigproof.models.gesture.one_set import CHOICE
from sigproof.models.gesture.splits import TREATED_IN_A, B
from sigproof.stats.arm_cox import group_hazards, risk_order


@pytest.fixture(scope="module")
def read(shared):
    return lambda name, **options: pd.read_csv(
        shared / "reference/gesture" / f"{name}.tsv", sep="\t", **options
    )


@pytest.fixture(scope="module")
def run(shared, read):
    X, y, splits = read("expression", index_col=0).T, read("samples", index_col=0), read("splits")
    held_out = splits["stage"] == "validation"
    train = ~y.index.isin(splits["sample"][held_out])
    model = Gesture(shared / "reference/gesture/sets.gmt", treatment="R-CHOP")
    return model, (X[train], y[train], splits[~held_out]), X[~train]


@pytest.mark.parametrize("name", ["set01", "set02", "set03"])
def test_prototypes_and_grid(run, read, name):
    model, data, _ = run
    search, cuts, sets = model.training(*data)
    fit, layout = search.use(cuts.run1[:1]).fit_one(sets[name]), search.layout

    expected = read("expected-prototypes").query("set == @name")
    count = layout.sizes[0, TREATED_IN_A]
    treated = layout.controls + layout.treated[0, :count].astype(int)
    found = pd.DataFrame(
        {
            "delta": search.outcome["time"].to_numpy()[treated] - fit.scratch.neighbour_time[:count],
            "z_exact": fit.scratch.z[:count],
        },
        data[0].index[search.rows[treated]],
    )
    assert len(found) == len(expected)
    assert_allclose(found.loc[expected["sample"]], expected[["delta", "z_exact"]], rtol=1e-5, atol=1e-9)

    grid = read("expected-grid").query("set == @name").dropna(subset="share")
    to_prototypes = fit.scratch.distances[fit.grid.centres, : len(search.rows)]
    inside = np.array(
        [
            (to_prototypes[:k] <= fit.grid.radii[:k, [rank - 1]]).any(axis=0)
            for k, rank in zip(grid["k"], grid["radius_rank"], strict=True)
        ]
    )
    order = risk_order(search.outcome, np.flatnonzero(search.cuts[0] == B))
    hazard, p = group_hazards(order, 1 - inside, 1)[:, 0].T
    assert_allclose(
        fit.grid.sizes[grid["k"] - 1, grid["radius_rank"] - 1] / len(order), grid["share"], rtol=1e-5
    )
    assert_allclose(hazard, grid["hr"], rtol=1e-5)
    assert_allclose(p, grid["p"], rtol=1e-4)


def test_choices_and_ensemble_curve(run, read):
    model, data, _ = run
    search, cuts, sets = model.training(*data)
    choices, classes = search.use(np.concatenate([cuts.run1, cuts.run2])).fit_all(list(sets.values()))
    found = pd.DataFrame(choices.reshape(-1, len(CHOICE)), columns=CHOICE)
    expected = read("expected-choice").sort_values(["set", "stage", "repeat"])
    assert_array_equal(found[["k", "radius_rank"]], expected[["k", "radius_rank"]])
    for column in CHOICE[2:]:
        assert_allclose(found[column], expected[column], rtol=1e-4 if column.startswith("p_") else 1e-5)

    ranked = np.argsort(choices[:, :3, CHOICE.index("hr_c")].mean(axis=1))
    hazards = hazards_by_size(search.outcome, search.cuts[3:], classes[ranked, 3:], search.rules, 1)
    assert_allclose(hazards, read("expected-ensemble").filter(like="hr_c"), rtol=1e-5)


def test_final_classifier_and_labels(run, read):
    model, data, held_out = run
    model.fit(*data)
    assert_allclose(
        model.size_curve_[["median", "loess"]], read("expected-ensemble")[["median", "loess"]], rtol=1e-5
    )

    expected = read("expected-final")
    radii = {
        (name, prototype): np.sqrt(squared)
        for name, part in model.classifiers_.items()
        for prototype, squared in zip(part.prototypes, part.squared_radii, strict=True)
    }
    assert radii == pytest.approx(expected.set_index(["set", "prototype"])["radius"].to_dict(), rel=1e-5)
    assert {model.threshold_} == set(expected["threshold"])

    labels = read("expected-validation", index_col=0)["class"]
    assert_array_equal(model.predict(held_out.loc[labels.index]), labels == "benefit")
