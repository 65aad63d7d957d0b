"""The claims ledger: each number that a paper reports, beside ours."""

from collections.abc import Collection, Mapping
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sigproof.config import Config
from sigproof.data.archive import read_archive
from sigproof.errors import suggest
from sigproof.papers.plan import all_datasets, blocked

COLUMNS = ["paper", "item", "quantity", "published", "computed", "leak_free", "status", "data"]
REPRODUCED, WITHIN_SPREAD, DIFFERS, NOT_RUN = STATUSES = (
    "reproduced",
    "within seed spread",
    "differs",
    "not run",
)
_FEWEST_SEEDS, _SPREAD_IN_SD = 3, 2


def read_published(path: Path) -> pd.DataFrame:
    """`step` is the item that computes a row. A row without one cannot be run, and `why_not` says why."""
    return pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)


def status_of(published: str, computed: Any, seeds: Collection[float] = ()) -> str:
    """The rule follows from how the paper prints the value, so no row has a tolerance of its own.

    A whole number must be equal, a decimal within one unit of its last digit, a bound (< or >) must hold, and
    text must be equal. Failing that, a number is within seed spread if it lies within two standard deviations
    of the mean over three or more seeds.
    """
    if pd.isna(computed):
        return NOT_RUN
    try:
        printed = Decimal(published.lstrip("<>"))
        value = float(computed)
    except (InvalidOperation, ValueError):
        return REPRODUCED if str(computed) == published else DIFFERS
    target, last_digit = float(printed), int(printed.as_tuple().exponent)
    if published[0] in "<>":
        return REPRODUCED if (value < target if published[0] == "<" else value > target) else DIFFERS
    if abs(value - target) < (0.5 if last_digit == 0 else 10.0**last_digit * (1 - 1e-9)):
        return REPRODUCED
    spread = np.array([seed for seed in seeds if np.isfinite(seed)])
    near = len(spread) >= _FEWEST_SEEDS and abs(target - spread.mean()) <= _SPREAD_IN_SD * spread.std(ddof=1)
    return WITHIN_SPREAD if near else DIFFERS


def _shown(value: Any) -> str:
    return "" if pd.isna(value) else value if isinstance(value, str) else f"{value:.6g}"


def claims_file(results: Path, paper: str, step: str) -> Path:
    return results / paper / "work" / f"{step}.zip"


def _unconfigured(config: Config, paper: str, step: str) -> str:
    """The ledger comes last and also explains failed runs, so a row that fits no item must not stop it."""
    if paper not in config.papers:
        return (
            f"published.tsv names the paper {paper!r}, which no config has. {suggest(paper, config.papers)}"
        )
    if step and step not in (items := config.papers[paper].items):
        return f"published.tsv names the step {step!r}, which is no item of {paper}. {suggest(step, items)}"
    return ""


def ledger(
    config: Config,
    published: pd.DataFrame,
    results: Path,
    failures: Mapping[str, str] | None = None,
    stale: Collection[Path] = (),
) -> pd.DataFrame:
    """From the items that have run, less `stale` files. `failures` has errors by dataset or "<paper>/<item>"."""
    rows = []
    for (paper, step), group in published.groupby(["paper", "step"], sort=False):
        file, claims, reason = claims_file(results, paper, step), {}, _unconfigured(config, paper, step)
        if step and not reason and not (reason := blocked(config, paper, step)):
            if file.exists() and file not in stale:
                stored = read_archive(file)
                claims = {(claim["item"], claim["quantity"]): claim for claim in stored["claims"]}
                reason = (
                    "; ".join(dict.fromkeys(stored["missing"].values())) or "these data give no such value"
                )
            else:
                causes = [f"{paper}/{step}", *sorted(all_datasets(config, paper, step))]
                known = [failures[cause] for cause in causes if failures and cause in failures]
                reason = " ".join(known) or f"`snakemake {paper}` has not computed it yet"
        for line, row in group.iterrows():
            claim = claims.get((row["item"], row["quantity"]), {"data": reason or row["why_not"]})
            computed = claim.get("computed")
            ours = [_shown(computed), _shown(claim.get("leak_free"))]
            status = status_of(row["published"], computed, claim.get("seeds", ()))
            rows.append([line, *row[COLUMNS[:4]], *ours, status, claim["data"]])
    return pd.DataFrame(sorted(rows), columns=["line", *COLUMNS])[COLUMNS]


def summary(claims: pd.DataFrame) -> str:
    """Counts by status, then the claims that were not run, by reason."""
    lines = []
    for paper, rows in claims.groupby("paper", sort=False):
        lines.append(
            f"{paper}: "
            + ", ".join(f"{count} {status}" for status, count in rows["status"].value_counts().items())
        )
        for reason, waiting in rows[rows["status"] == NOT_RUN].groupby("data", sort=False):
            lines.append(f"  not run: {len(waiting)} of {', '.join(waiting['item'].unique())} ({reason})")
    return "\n".join(lines)
