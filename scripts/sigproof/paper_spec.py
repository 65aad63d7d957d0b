"""What a paper's entry in the config may say. The Snakefile loads this, so it stays light."""

from typing import Any

from sigproof.data.source import Strict
from sigproof.data.study import PaperStudy
from sigproof.datasets.spec import Name


class Item(Strict):
    """One job of a paper: `build` in sigproof.papers.<paper>.<module> turns its needs into outputs and claims."""

    module: str | None = None  # by default the item's name
    figures: list[str] = []
    tables: list[str] = []
    studies: list[str] = []  # their cohorts and out-of-fold results
    cohorts: list[str] = []  # studies whose cohort alone is needed
    signatures: list[str] = []  # studies whose models fitted on everyone are needed
    datasets: list[str] = []
    items: list[str] = []  # whose tables are needed
    annotation: list[str] = []  # platforms for their probes' genes, or "genes" for the Gene Ontology
    downloads: bool = False  # fetches a file of its own, so it runs where the network is
    partial: bool = False  # runs with whichever of its needs can be had
    threads: int = 1
    settings: dict[str, Any] = {}


class Paper(Strict):
    title: str
    headlines: dict[str, str] = {}  # what the paper is known for → its quantity in published.tsv
    captions: dict[str, str] = {}  # by figure
    studies: dict[Name, PaperStudy] = {}
    items: dict[Name, Item] = {}
