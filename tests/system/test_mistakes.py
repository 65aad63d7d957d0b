"""A user's mistake ends the run with one clear message."""

import pytest
import yaml

from support.system import NO_NETWORK, RUN, TINY, run, the_one_error, write_study
from support.workflow import read_tsv

pytestmark = pytest.mark.slow

MIRROR = yaml.safe_dump(NO_NETWORK)


def study(**settings):
    return MIRROR + yaml.safe_dump({"studies": {"tiny": TINY | settings}})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (study(permutatons=5), "Did you mean 'permutations'?"),
        (study(), "expression.tsv does not exist"),
        ("studies:\n  tiny: [task\n", "study.yaml cannot be read as YAML"),
        ("", "study.yaml holds no settings"),
        (MIRROR + "studies:\n#  tiny: {}\n", "lists no `studies`"),
        (MIRROR + "studies: {}\n", "lists no `studies`"),
        (MIRROR + yaml.safe_dump({"example": {"tiny": TINY}}), "lists no `studies`"),
    ],
    ids=["key", "file", "yaml", "empty", "commented out", "no studies", "under example"],
)
def test_mistake_in_the_study_file(tmp_path, text, expected):
    (tmp_path / "study.yaml").write_text(text)
    output = run(tmp_path, *RUN, succeeds=False)
    assert expected in the_one_error(output)
    assert len(output.splitlines()) <= 6
    assert not (tmp_path / "logs").exists()


def test_empty_mapping_does_not_plan_the_papers(tmp_path):
    (tmp_path / "study.yaml").write_text("{}")
    assert "lists no `studies`" in the_one_error(run(tmp_path, "--dry-run", *RUN, succeeds=False))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [([*RUN, "example"], "goes before --configfile"), (["study.yaml"], "write --configfile study.yaml")],
)
def test_mistake_in_the_command(tmp_path, arguments, expected):
    (tmp_path / "study.yaml").write_text(study())
    assert expected in the_one_error(run(tmp_path, *arguments, succeeds=False))


def test_mistake_that_a_job_finds(tmp_path):
    write_study(tmp_path, task="survival", models=["lasso_cox"])
    samples = read_tsv(tmp_path / "samples.tsv")
    samples.assign(event=samples["event"] + 1).to_csv(tmp_path / "samples.tsv", sep="\t", index=False)
    message = the_one_error(run(tmp_path, *RUN, succeeds=False))
    assert "samples.tsv" in message
    assert "event_value" in message
