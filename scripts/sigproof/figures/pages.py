"""Self-contained HTML pages. Templates escape every value, so users' text stays text."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from sigproof.data.files import written_whole


def _number(value: Any, digits: int = 3) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if abs(value) >= 10**digits else f"{value:.{digits}g}"


def _embedded(image: Path | bytes, kind: str = "png") -> str:
    content = image if isinstance(image, bytes) else image.read_bytes()
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def rendered(template: str, values: Mapping[str, Any]) -> str:
    environment = Environment(
        loader=PackageLoader("sigproof.figures"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": _number,
        "embedded": _embedded,
        "rows": lambda table: table.to_dict("records"),
    }
    return environment.get_template(template).render(values)


def write_page(template: str, path: Path | str, values: Mapping[str, Any]) -> None:
    with written_whole(path) as partial:
        partial.write_text(rendered(template, values), encoding="utf-8")
