"""What each of a paper's items needs, and whether it can be had. The Snakefile loads this, so it stays light."""

from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter

from sigproof.config import Config
from sigproof.datasets.spec import BUNDLED
from sigproof.errors import InputError, check_choice
from sigproof.paper_spec import Item
from sigproof.runtime.fingerprint import source_of

NEEDS = ("studies", "cohorts", "signatures", "datasets", "items")  # those that an item may have to do without


def module_of_item(paper: str, name: str, item: Item) -> str:
    return f"sigproof.papers.{paper}.{item.module or name}"


def check_papers(config: Config) -> None:
    """Stop at an item that lacks its module, or needs what the config does not have."""
    for paper, about in config.papers.items():
        for name, item in about.items.items():
            try:
                for study in studies_of(item):
                    check_choice("study", study, about.studies)
                for dataset in item.datasets:
                    check_choice("dataset", dataset, [*config.datasets, *BUNDLED])
                for other in item.items:
                    check_choice("item", other, about.items)
                if not (source := source_of(module_of_item(paper, name, item))).is_file():
                    raise InputError(f"{source} does not exist. Write it, or name another `module`.")
            except InputError as error:
                raise InputError(f"papers.{paper}.items.{name}: {error}") from None
        try:
            TopologicalSorter({name: item.items for name, item in about.items.items()}).prepare()
        except CycleError as error:
            circle = " → ".join(error.args[1])
            raise InputError(
                f"papers.{paper}: the items {circle} need each other. Remove one of these needs."
            ) from None


def studies_of(item: Item) -> list[str]:
    return list(dict.fromkeys([*item.studies, *item.cohorts, *item.signatures]))


def missing_needs(config: Config, paper: str, name: str) -> dict[str, str]:
    """Why an item cannot have each need that waits for files from the user."""
    item, studies = config.papers[paper].items[name], config.papers[paper].studies

    def of_dataset(dataset: str | None) -> str:
        reason = config.datasets[dataset].unavailable() if dataset in config.datasets else ""
        return reason and f"dataset {dataset} {reason}"

    reasons = {dataset: of_dataset(dataset) for dataset in item.datasets}
    reasons |= {study: of_dataset(studies[study].dataset) for study in studies_of(item)}
    reasons |= {other: blocked(config, paper, other) for other in item.items}
    return {need: reason for need, reason in reasons.items() if reason}


def blocked(config: Config, paper: str, name: str) -> str:
    """Why an item cannot run, or "" if it can."""
    missing = missing_needs(config, paper, name)
    item = config.papers[paper].items[name]
    left = {*item.datasets, *studies_of(item), *item.items} - missing.keys()
    return "" if item.partial and left else "; ".join(dict.fromkeys(missing.values()))


def available(config: Config, paper: str, name: str, failed: Collection[str] = ()) -> Item:
    """The item without the needs that are missing or have `failed`, and with the datasets behind its studies."""
    item, missing = config.papers[paper].items[name], {*missing_needs(config, paper, name), *failed}
    item = item.model_copy(
        update={kind: [n for n in getattr(item, kind) if n not in missing] for kind in NEEDS}
    )
    item.datasets = _datasets_of(config, paper, item)
    return item


def _datasets_of(config: Config, paper: str, item: Item) -> list[str]:
    behind = [config.papers[paper].studies[study].dataset for study in studies_of(item)]
    return list(dict.fromkeys(filter(None, [*item.datasets, *behind])))


def rests_on(config: Config, paper: str, item: Item) -> Item:
    """All that an item needs, also through other items."""
    parts = [item, *(rests_on(config, paper, available(config, paper, other)) for other in item.items)]
    needs = {
        kind: [need for part in parts for need in getattr(part, kind)] for kind in (*NEEDS, "annotation")
    }
    whole = Item.model_validate({kind: list(dict.fromkeys(listed)) for kind, listed in needs.items()})
    whole.datasets = _datasets_of(config, paper, whole)
    return whole
