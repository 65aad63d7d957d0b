"""Run benchmarks beside their peers, then rewrite the docs' tables from benchmarks/results."""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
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
LONG = ("papers", "calibration", "known", "power", "power_verdict", "accuracy", "trials")
# The results that the table `peers` sums up, and what each is about.
PEERS = {
    "accuracy_speed": "A shuffled cross-validation of `profile`",
    "power_speed": "`interaction`",
    "gesture": "GESTURE",
    "survival": "Survival screens and models",
    "forest": "Forests",
    "flowps": "FloWPS",
    "sweep": "Models on other shapes of input",
    "mas5": "MAS5",
    "prepare": "Normalising",
    "readers": "Reading",
    "series_matrix": "Reading a series matrix",
}
DOCS = Path(__file__).parents[1] / "docs"
_TABLE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _figure(value: object) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{float(f'{value:.3g}'):,g}" if value < 1e6 else f"{value:,.0f}"
    return str(value)


def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(RESULTS / f"{name}.tsv", sep="\t")


def _peers() -> Iterator[dict[str, str]]:
    for name, work in PEERS.items():
        table = _read(name).query("peer not in ['one core', 'the library call']")  # those are ours too
        ratios, missed = table["ratio"].agg(["min", "max"]), table["ratio"] < table["target"]
        yield {
            "work": f"[{work}](../benchmarks/results/{name}.tsv)",
            "peers": ", ".join(
                table["peer"].str.extract(r"^(?:a |the )?(authors' R program|[\w-]+)")[0].unique()
            ),
            "times as fast": " to ".join(ratios.map(_figure).unique()),
            "on target": f"{(~missed).sum()} of {len(table)}",
        }


def _by_task(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**table["scenario"].str.extract(r"(?P<task>.*?): (?P<scenario>.*)"))


def _false_positives() -> pd.DataFrame:
    """Of the main test, or with covariates of the test that allows for them."""
    table = _by_task(_read("calibration")).drop_duplicates(["task", "scenario", "models"], keep="last")
    table = table.assign(
        endpoint=table["task"].str.removeprefix("benefit in "),
        scenario=table["task"].str.startswith("benefit").map({True: "Benefit: ", False: ""})
        + table["scenario"],
        rate=table["rejected"].map("{:.1%}".format),
    )
    cells = table.pivot_table("rate", "scenario", "endpoint", " / ".join, "", sort=False)
    return cells.reset_index()


def _coverage() -> pd.DataFrame:
    table = _by_task(_read("coverage")).query("intervals >= 100")
    shares = table.groupby("task", sort=False)["covered"]
    return shares.agg(figures="size", lowest="min", median="median").reset_index()


def _results(name: str) -> pd.DataFrame:
    summaries = {"peers": _peers, "false_positives": _false_positives, "coverage": _coverage}
    if name in summaries:
        return pd.DataFrame(summaries[name]())
    table = _read(name)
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
