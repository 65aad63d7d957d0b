"""The ledger as a table and as one page with the papers' figures."""

from collections.abc import Collection, Mapping
from pathlib import Path

from sigproof.config import Config
from sigproof.data.files import write_table
from sigproof.papers.ledger import ledger, read_published, summary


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
    return f"{summary(claims[claims['paper'].isin(papers)])}\nOpen {results / 'papers.html'}"
