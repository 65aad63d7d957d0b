"""The claims ledger: each number that a paper reports, beside ours."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from sigproof.config import Config
from sigproof.data.archive import read_archive
from sigproof.datasets.annotation import current_symbols
from sigproof.datasets.download import DownloadError, Downloads
from sigproof.datasets.spec import DOWNLOADS
from sigproof.errors import suggest
from sigproof.paper_spec import Item
from sigproof.papers.plan import blocked, rests_on, studies_of
from sigproof.papers.signals import Signal
from sigproof.papers.status import (
    BY_DESIGN,
    NO_SIGNAL,
    NOT_RUN,
    PASSES,
    STAND_IN,
    STATUSES,
    compare_genes,
    status_of,
)

COLUMNS = ["paper", "item", "quantity", "published", "computed", "leak_free", "status", "data", "note"]
EXPECTED, GENES = "expected", "genes"  # the kinds of row that are not judged as plain values
_PUBLISHED = ["paper", "item", "quantity", "published", "step", "why_not", "kind", "signal"]


def read_published(path: Path) -> pd.DataFrame:
    """`step` is the item that computes a row. A row without one cannot be run, and `why_not` says why.

    A row with a `signal` claims one, and passes only if an item has shown the signal of that name.
    """
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    return table.reindex(columns=_PUBLISHED, fill_value="").fillna("")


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


def why_unfinished(config: Config, paper: str, item: Item, failures: Mapping[str, str]) -> str:
    """The first line of each failure behind an item. `failures` are by dataset, or by the log's path in logs/."""
    needs = rests_on(config, paper, item)
    folders = [f"{paper}/{study}/" for study in studies_of(needs)]
    if needs.annotation or any(
        config.papers[paper].studies[study].task == "benefit" for study in studies_of(needs)
    ):
        folders += ["download/annotation/", "download/symbols/"]
    names = {*needs.datasets, *(f"{paper}/{other}" for other in needs.items)}
    causes = [text for name, text in failures.items() if name in names or name.startswith(tuple(folders))]
    lines = dict.fromkeys(text.partition("\n")[0] for text in causes)
    return " ".join(lines) or f"`sigproof run {paper}` has not computed it yet"


def _stored(
    config: Config, paper: str, step: str, results: Path, failures: Mapping[str, str], stale: Collection[Path]
) -> dict[str, Any]:
    """What a step has stored, with the `reason` for any claim that it lacks."""
    nothing: dict[str, Any] = {"claims": [], "signals": {}, "cautions": [], "without": [], "stand_ins": []}
    reason, file = _unconfigured(config, paper, step), claims_file(results, paper, step)
    if reason or not step or (reason := blocked(config, paper, step)):
        return nothing | {"reason": reason}
    if not file.exists() or file in stale:
        return nothing | {"reason": why_unfinished(config, paper, Item(items=[step]), failures)}
    stored = nothing | read_archive(file)
    reason = "; ".join(dict.fromkeys(stored["missing"].values())) or stored.get("why_not")
    return stored | {"reason": reason or "these data give no such value"}


def _renamed(cache: Path, names: list[str]) -> dict[str, str]:
    with suppress(
        DownloadError
    ):  # an item that names genes has fetched them, unless the user's files had them
        return current_symbols(pd.Series(names, names), Downloads(cache, offline=True)).to_dict()
    return {}


def _judged(row: pd.Series, claim: Mapping[str, Any], signal: Signal | None, cache: Path) -> tuple[str, str]:
    """The status, and a note on it."""
    computed, note = claim.get("computed"), ""
    if row["kind"] == GENES and isinstance(computed, str):
        status, note = compare_genes(row["published"], computed, partial(_renamed, cache))
    else:
        status = status_of(row["published"], computed, claim.get("seeds", ()))
    if status in PASSES and row["kind"] == EXPECTED:
        return BY_DESIGN, note
    if status in PASSES and signal and not signal.shown:
        return NO_SIGNAL, signal.evidence
    return status, note


def ledger(
    config: Config,
    published: pd.DataFrame,
    results: Path,
    failures: Mapping[str, str] | None = None,
    stale: Collection[Path] = (),
) -> pd.DataFrame:
    """From the items that have run, less `stale` files: COLUMNS, and each row's `signal` and `cautions`."""
    steps = {
        (paper, step): _stored(config, paper, step, results, failures or {}, stale)
        for paper, step in published[["paper", "step"]].drop_duplicates().to_numpy()
    }
    signals: dict[tuple[str, str], Signal] = {}
    claims: dict[tuple[str, ...], dict[str, Any]] = {}
    for (paper, step), stored in steps.items():
        signals |= {(paper, name): Signal(*signal) for name, signal in stored["signals"].items()}
        claims |= {(paper, step, claim["item"], claim["quantity"]): claim for claim in stored["claims"]}
    rows = []
    for _, row in published.iterrows():
        stored, signal = steps[row["paper"], row["step"]], None
        claim = claims.get(
            tuple(row[["paper", "step", "item", "quantity"]]), {"data": stored["reason"] or row["why_not"]}
        )
        if row["signal"]:
            unknown = Signal(None, f"the signal of {row['signal']} could not be checked")
            signal = signals.get((row["paper"], row["signal"]), unknown)
        status, note = _judged(row, claim, signal, results.parent / DOWNLOADS)
        cautions = [*stored["stand_ins"], *stored["cautions"]] * (status != NOT_RUN)
        if stored["stand_ins"] and status != NOT_RUN:
            status = STAND_IN
        ours = [_shown(claim.get("computed")), _shown(claim.get("leak_free"))]
        without = f"computed without {', '.join(stored['without'])}" * bool(
            stored["without"] and status != NOT_RUN
        )
        notes = "; ".join(filter(None, [note, *cautions, without]))
        rows.append([*row[COLUMNS[:4]], *ours, status, claim["data"], notes, signal, cautions])
    return pd.DataFrame(rows, columns=[*COLUMNS, "signal", "cautions"])


def summary(claims: pd.DataFrame) -> str:
    """Counts by status, then the claims that were not run, by reason."""
    lines = []
    for paper, rows in claims.groupby("paper", sort=False):
        counts = rows["status"].value_counts()
        lines.append(
            f"{paper}: " + "; ".join(f"{counts[status]} {status}" for status in STATUSES if status in counts)
        )
        for reason, waiting in rows[rows["status"] == NOT_RUN].groupby("data", sort=False):
            lines.append(f"  not run: {len(waiting)} of {', '.join(waiting['item'].unique())} ({reason})")
    return "\n".join(lines)
