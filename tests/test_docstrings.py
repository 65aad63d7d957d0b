"""The public names' docstrings, and their examples."""

import doctest

import pytest

import sigproof

METHODS = ("fit", "predict", "decision_function", "predict_survival", "predict_proba", "score", "details")


def run_examples(documented, names):
    examples = doctest.DocTestParser().get_doctest(documented.__doc__, names, documented.__name__, None, 0)
    result = doctest.DocTestRunner().run(examples, clear_globs=False)
    assert result.attempted
    assert not result.failed
    return examples.globs


@pytest.mark.slow
@pytest.mark.parametrize("name", sigproof.__all__)
def test_a_public_name_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = {each: getattr(sigproof, each) for each in sigproof.__all__}
    run_examples(public[name], run_examples(sigproof, public))
    assert all(getattr(public[name], method).__doc__ for method in METHODS if hasattr(public[name], method))
