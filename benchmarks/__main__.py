"""Run benchmarks beside their peers, then rewrite the docs' tables from benchmarks/results."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

from benchmarks.harness import RESULTS

BY_THE_CLOCK = ("interfaces", "gesture")  # first, while the machine is still idle
SPEED = (
    *BY_THE_CLOCK,
    "survival",
    "forest",
    "flowps",
    "sweep",
    "series_matrix",
    "readers",
    "mas5",
    "prepare",
    "accuracy_speed",
    "verdict",
)
LONG = ("papers", "calibration", "power", "accuracy")
# Tables in the docs that join several results.
JOINED = {
    "methods": ("gesture", "survival", "forest", "flowps", "power_speed"),
    "inputs": ("series_matrix", "readers", "mas5", "prepare"),
}
DOCS = Path(__file__).parents[1] / "docs"
_TABLE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _figure(value: object) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{float(f'{value:.3g}'):,g}" if value < 1e6 else f"{value:,.0f}"
    return str(value)


def _results(name: str) -> pd.DataFrame:
    table = pd.concat(pd.read_csv(RESULTS / f"{part}.tsv", sep="\t") for part in JOINED.get(name, [name]))
    if "ratio" in table:
        missed = (table["ratio"] < table["target"]).map({True: " **missed**", False: ""})
        table["target"] = table["target"].map(_figure) + missed
        table = table.rename(columns={"seconds": "ours (s)", "peer_seconds": "peer (s)"})
    return table


def _markdown(name: str) -> str:
    table = _results(name)
    titles = [re.sub("^cpu", "CPU", title).replace("_", " ") for title in table]
    rows = [[title[0].upper() + title[1:] for title in titles], ["---"] * table.shape[1]]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows + table.map(_figure).to_numpy().tolist())


def with_current_tables(page: str) -> str:
    return _TABLE.sub(lambda table: table[1] + _markdown(table[2]) + table[3], page)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"from {', '.join(SPEED + LONG)}; by default all")
    parser.add_argument("--speed", action="store_true", help=f"all but {', '.join(LONG)}, which take hours")
    parser.add_argument("--tables-only", action="store_true", help="run nothing")
    options = parser.parse_args()
    for name in () if options.tables_only else options.names or (SPEED if options.speed else SPEED + LONG):
        # Each in a process of its own, since a child starts with its parent's peak memory.
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
    for page in DOCS.rglob("*.md"):
        text = page.read_text(encoding="utf-8")
        if (current := with_current_tables(text)) != text:
            page.write_text(current, encoding="utf-8")


if __name__ == "__main__":
    main()
