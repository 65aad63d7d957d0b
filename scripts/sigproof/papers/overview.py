"""The ledger as a table, and as one page that gives each paper's answer first."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from sigproof.config import Config
from sigproof.data.files import write_table
from sigproof.datasets.download import mirrors_in
from sigproof.datasets.spec import RECORDS
from sigproof.figures.pages import write_page
from sigproof.paper_spec import Paper
from sigproof.papers.headlines import verdict
from sigproof.papers.ledger import COLUMNS, ledger, read_published, summary
from sigproof.papers.status import NOT_RUN, STATUSES


def _rounded(value: str) -> str:
    try:
        return value if value.isdecimal() else f"{float(value):.3g}"
    except ValueError:
        return value


def _headlines(paper: Paper, claims: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for label, quantity in paper.headlines.items():
        for _, claim in claims[claims["quantity"] == quantity].head(1).iterrows():
            answer, reason = verdict(claim, claim["signal"])
            values = {name: _rounded(claim[name]) for name in ("computed", "leak_free")}
            yield {
                "label": label,
                "published": claim["published"],
                **values,
                "answer": answer,
                "reason": reason,
            }


def _section(paper: Paper, claims: pd.DataFrame, folder: Path, stale: Collection[Path]) -> dict[str, Any]:
    numbers, sources = claims["data"].factorize()
    drawn = [folder / f"{figure}.png" for item in paper.items.values() for figure in item.figures]
    return {
        "title": paper.title,
        "started": (claims["status"] != NOT_RUN).any(),
        "headlines": list(_headlines(paper, claims)),
        "counts": claims["status"].value_counts().reindex(STATUSES).dropna().astype(int).to_dict(),
        "cautions": list(dict.fromkeys(claims["cautions"].explode().dropna())),
        "claims": claims[COLUMNS].assign(source=numbers + 1),
        "sources": sources,
        "figures": {
            path: paper.captions.get(path.stem, path.stem)
            for path in drawn
            if path.exists() and path not in stale
        },
    }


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
    write_table(claims[COLUMNS], results / "claims.tsv")
    sections = {
        name: _section(paper, claims[claims["paper"] == name], results / name, stale)
        for name, paper in config.papers.items()
    }
    mirrors = mirrors_in(results.parent / RECORDS) or list(filter(None, [config.mirror]))
    write_page(
        "papers.html", results / "papers.html", {"papers": sections, "statuses": STATUSES, "mirrors": mirrors}
    )
    mentioned = claims["paper"].isin(papers) | ~claims["paper"].isin(config.papers)
    return f"{summary(claims[mentioned])}\nOpen {results / 'papers.html'}"
