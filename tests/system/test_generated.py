"""The files that `make schema` writes."""

import jsonschema
import pytest
import yaml

from scripts.generate import GENERATED
from support.system import TINY
from support.workflow import PROJECT

SCHEMA = yaml.safe_load((PROJECT / "workflow/schemas/config.schema.yaml").read_text())


@pytest.mark.parametrize("name", GENERATED)
def test_generated_file_is_current(name):
    assert (PROJECT / name).read_text() == GENERATED[name](), "run `make schema`"


@pytest.mark.parametrize("path", sorted(PROJECT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_schema_accepts_the_packaged_config(path):
    jsonschema.validate(yaml.safe_load(path.read_text()), SCHEMA)


def test_schema_takes_shorthands_and_refuses_a_mistyped_key():
    jsonschema.validate({"studies": {"a": TINY | {"positive": "yes", "models": {"dlda": None}}}}, SCHEMA)
    with pytest.raises(jsonschema.ValidationError, match="permutatons"):
        jsonschema.validate({"studies": {"a": TINY | {"permutatons": 5}}}, SCHEMA)


def test_slurm_profile_repeats_the_default_one():
    default, slurm = (
        yaml.safe_load((PROJECT / f"workflow/profiles/{name}/config.yaml").read_text())
        for name in ("default", "slurm")
    )
    assert default.items() <= slurm.items()
