"""After a failure: the items that combine several cohorts, computed from those that did finish.

Snakemake cannot start a job whose input failed, so one bad source would otherwise cost every combined table.
"""

import logging
from collections.abc import Callable, Mapping
from graphlib import TopologicalSorter
from pathlib import Path

from sigproof.config import Config
from sigproof.datasets.download import Downloads
from sigproof.datasets.spec import DOWNLOADS
from sigproof.paper_spec import Item
from sigproof.papers.ledger import claims_file, why_unfinished
from sigproof.papers.plan import NEEDS, available, missing_needs, module_of_item, studies_of

logger = logging.getLogger(__name__)


def finish_partial_items(
    config: Config,
    paper: str,
    results: Path,
    inputs_of: Callable[[str, Item], dict[str, list[str]]],
    outputs_of: Callable[[str, Item], list[str]],
    failures: Mapping[str, str],
    stale: set[Path],
) -> None:
    """What is finished here leaves `stale`. The workflow builds it again, whole, once the failure is mended."""
    about, rescued = config.papers[paper], set[str]()

    def is_ready(item: Item) -> bool:
        paths = [Path(path) for paths in inputs_of(paper, item).values() for path in paths]
        return all(path.exists() and path not in stale for path in paths)

    for name in TopologicalSorter({name: item.items for name, item in about.items.items()}).static_order():
        item, claims = available(config, paper, name), claims_file(results, paper, name)
        if not about.items[name].partial or claims not in stale:
            continue
        needs = [
            (kind, need)
            for kind in NEEDS
            for need in getattr(about.items[name], kind)
            if need in getattr(item, kind)
        ]
        failed = {
            need: why_unfinished(config, paper, Item.model_validate({kind: [need]}), failures)
            for kind, need in needs
            if not is_ready(Item.model_validate({kind: [need]}))
        }
        rest = available(config, paper, name, failed)
        if (
            len(failed) == len(needs)
            or not (failed or rescued.intersection(item.items))
            or not is_ready(rest)
        ):
            continue
        from sigproof.papers.running import run_item

        print(f"{paper}: computing {name} from the data that are there.", flush=True)
        try:
            run_item(
                claims,
                module_of_item(paper, name, item),
                about.items[name],
                {study: about.studies[study] for study in studies_of(rest)},
                inputs_of(paper, rest),
                missing_needs(config, paper, name) | failed,
                Downloads(DOWNLOADS, config.mirror, offline=True),
                1,
            )
        except Exception as error:  # the ledger, and the first failure's message, are still to come
            logger.warning("%s: %s cannot be computed from these data: %r", paper, name, error)
        else:
            rescued.add(name)
            stale -= {claims, *map(Path, outputs_of(paper, item))}
