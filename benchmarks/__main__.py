"""Run benchmarks beside their peers, then rewrite the docs' tables from benchmarks/results."""

import argparse
import re
from importlib import import_module
from pathlib import Path

import pandas as pd

from benchmarks.harness import RESULTS

SPEED = ("gesture", "series_matrix", "mas5", "prepare", "survival", "forest", "flowps", "power_speed")
OTHERS = ("overhead", "scaling", "calibration", "power")
DOCS = Path(__file__).parents[1] / "docs"
_TABLE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _figure(value: object) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{float(f'{value:.3g}'):,g}" if value < 1e6 else f"{value:,.0f}"
    return str(value)


def _speed() -> pd.DataFrame:
    table = pd.concat(
        pd.read_csv(path, sep="\t") for name in SPEED if (path := RESULTS / f"{name}.tsv").exists()
    )
    table["target"] = table["target"].map(_figure) + (table["ratio"] < table["target"]).map(
        {True: " **missed**", False: ""}
    )
    return table.rename(columns={"seconds": "ours (s)", "peer_seconds": "peer (s)"})


def _markdown(name: str) -> str:
    table = _speed() if name == "speed" else pd.read_csv(RESULTS / f"{name}.tsv", sep="\t")
    rows = [[title.replace("_", " ").capitalize() for title in table], ["---"] * table.shape[1]]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows + table.map(_figure).to_numpy().tolist())


def with_current_tables(page: str) -> str:
    return _TABLE.sub(lambda table: table[1] + _markdown(table[2]) + table[3], page)


def main() -> None:
    runnable = [name for name in (*SPEED, *OTHERS) if Path(__file__).with_name(f"{name}.py").exists()]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"from {', '.join(runnable)}; by default all")
    parser.add_argument("--tables-only", action="store_true", help="run nothing")
    options = parser.parse_args()
    for name in () if options.tables_only else options.names or runnable:
        import_module(f"benchmarks.{name}").main()
    for page in DOCS.rglob("*.md"):
        text = page.read_text(encoding="utf-8")
        if (current := with_current_tables(text)) != text:
            page.write_text(current, encoding="utf-8")


if __name__ == "__main__":
    main()
