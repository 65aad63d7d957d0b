"""Write the files that follow from others. `make schema` runs this."""

from pathlib import Path
from typing import Any

import yaml
from pydantic.json_schema import GenerateJsonSchema

from sigproof.config import Config

PROJECT = Path(__file__).parents[1]


class WithShorthands(GenerateJsonSchema):
    """One value may stand for a list of one, a key for a column, one cohort for several, and names for models."""

    def function_before_schema(self, schema: Any) -> dict[str, Any]:
        full = super().function_before_schema(schema)
        if full.get("type") == "array":
            return {"anyOf": [full, full["items"]]}
        if "OtherCohort" in str(full.get("additionalProperties")):
            return {"anyOf": [full, full["additionalProperties"]]}
        if "properties" in full:
            return full | {"type": ["object", "string"]}
        return {
            "type": ["object", "array", "string"],
            "items": {"type": "string"},
            "additionalProperties": {"type": ["object", "null"]},
        }


def config_schema() -> str:
    schema = {"$schema": WithShorthands.schema_dialect} | Config.model_json_schema(
        schema_generator=WithShorthands
    )
    return "# Written by `make schema` from sigproof.config.Config.\n" + yaml.safe_dump(
        schema, sort_keys=False
    )


def jobs_environment() -> str:
    """Snakemake copies an environment file elsewhere, so this one cannot refer to the files beside it."""
    environment = yaml.safe_load((PROJECT / "envs/environment.yaml").read_text())
    del environment["name"]
    environment["dependencies"][-1] = {"pip": (PROJECT / "envs/requirements.lock").read_text().splitlines()}
    header = "# For `--sdm conda`. Written by `make schema` from environment.yaml and requirements.lock.\n"
    return header + yaml.safe_dump(environment, sort_keys=False, width=1000)


GENERATED = {"workflow/schemas/config.schema.yaml": config_schema, "envs/jobs.yaml": jobs_environment}

if __name__ == "__main__":
    for name, content in GENERATED.items():
        (PROJECT / name).write_text(content())
