"""The ledger as a table and as one page with the papers' figures."""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from sigproof.config import Config
from sigproof.data.files import write_table
from sigproof.datasets.download import mirrors_in
from sigproof.datasets.spec import RECORDS
from sigproof.figures.pages import write_page
from sigproof.papers.ledger import STATUSES, ledger, read_published, summary


def write_overview(
    config: Config,
    published: Path,
    results: Path,
    papers: Collection[str],
    failures: Mapping[str, str] | None = None,
    stale: Collection[Path] = (),
) -> str:
    """Write claims.tsv and papers.html, and return what to tell the user about `papers`."""
    claims = ledger(config, read_published(published), results, failures, stale)
    write_table(claims, results / "claims.tsv")
    sections = {}
    for name, paper in config.papers.items():
        rows = claims[claims["paper"] == name]
        numbers, notes = rows["data"].factorize()
        drawn = [results / name / f"{figure}.png" for item in paper.items.values() for figure in item.figures]
        figures = [path for path in drawn if path.exists() and path not in stale]
        sections[name] = {
            "title": paper.title,
            "claims": rows.assign(note=numbers + 1),
            "notes": notes,
            "figures": figures,
        }
    counts = (
        pd.crosstab(claims["paper"], claims["status"]).reindex(columns=STATUSES, fill_value=0).reset_index()
    )
    mirrors = mirrors_in(results.parent / RECORDS) or list(filter(None, [config.mirror]))
    write_page(
        "papers.html",
        results / "papers.html",
        {"papers": sections, "counts": counts, "mirrors": mirrors, "zip": zip},
    )
    mentioned = claims["paper"].isin(papers) | ~claims["paper"].isin(config.papers)
    return f"{summary(claims[mentioned])}\nOpen {results / 'papers.html'}"
