import numpy as np
import pandas as pd
import pytest

from sigproof.papers.borisov2021.structure import form_a_branch, principal_components, ward_tree
from sigproof.papers.borisov2021.structure_figures import dendrogram_with_reads

APART = np.arange(12) % 3 == 0
VALUES = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 30)) + 4 * APART[:, None])


def test_a_distant_group_forms_a_branch_and_a_mixed_one_does_not():
    tree = ward_tree(VALUES)
    assert form_a_branch(tree, APART)
    assert not form_a_branch(tree, np.arange(12) < 4)


def test_the_dendrogram_lists_a_branch_together():
    samples = pd.DataFrame({"group": np.where(APART, "a", "b"), "reads": np.arange(12) * 1e6})
    leaves = dendrogram_with_reads(ward_tree(VALUES), samples, 2e6).table
    assert (leaves["group"] != leaves["group"].shift()).sum() == 2
    assert (leaves["reads"] == leaves["sample"] * 1e6).all()


def test_the_first_component_holds_its_share_of_the_variance():
    scores, shares = principal_components(VALUES)
    assert abs(np.corrcoef(scores["PC1"], APART)[0, 1]) > 0.99
    assert shares[0] == pytest.approx(scores["PC1"].var() / VALUES.var().sum())
