"""The report's fixed texts: descriptions of models, references and checklists."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml


@cache
def wording() -> dict[str, Any]:
    text = (files("sigproof.figures") / "templates/wording.yaml").read_text(encoding="utf-8")
    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))  # every value stays text
