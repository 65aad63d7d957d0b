import pytest
import yaml

from sigproof.config import load_config
from support.system import call, need_programs
from support.workflow import PROJECT

ACTIONS = PROJECT / ".github/workflows"


@pytest.mark.slow
def test_actionlint_accepts_the_github_workflows():
    need_programs("actionlint")
    assert call(["actionlint", *ACTIONS.glob("*.yml")], PROJECT) == ""


def test_every_paper_can_be_run_on_demand():
    triggers = yaml.safe_load((ACTIONS / "paper.yml").read_text())[True]  # YAML reads the key `on` so
    offered = triggers["workflow_dispatch"]["inputs"]["paper"]["options"]
    assert set(offered) == set(load_config({}, PROJECT / "config").papers)
