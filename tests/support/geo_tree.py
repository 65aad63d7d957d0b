"""A mirror of every source in config/datasets.yaml, to be served by `support.loopback.Loopback`.

Outcomes, folds, GO sets and probe annotation are real wherever the shared data has them. All expression is
simulated, and so is the other metadata, which is made to fit the papers' counts. Nothing computed from this
tree is evidence about a paper.
"""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from sigproof.datasets.spec import Dataset
from support import geo_cohorts, geo_files, r_files
from support.planted import Chip

CONFIG = Path(__file__).parents[2] / "config" / "datasets.yaml"
REAL_SERIES = ("GSE14520-GPL571_series_matrix.txt.gz", "GSE160638_series_matrix.txt.gz")


def _genes(probes, go_sets):
    """`entrez` and `aliases` by symbol. Genes that the array lacks get made-up Entrez ids."""
    cells = zip(probes["symbol"], probes["entrez"], probes["symbol_2022"], strict=True)
    ids, aliases = {}, {}
    for row in set(cells):
        for old, entrez, symbol in zip(*(cell.split(" /// ") for cell in row), strict=True):
            if entrez.isdigit() and symbol != "NA":
                ids[symbol] = min(entrez, ids.get(symbol, entrez))
                aliases.setdefault(symbol, set()).update({old} - {symbol})
    others = sorted({gene for genes in go_sets.values() for gene in genes} - set(ids))
    ids |= {symbol: str(900_000_000 + number) for number, symbol in enumerate(others)}
    genes = pd.DataFrame({"entrez": ids}).sort_index()
    return genes.assign(aliases=["|".join(sorted(aliases.get(symbol, ()))) for symbol in genes.index])


def write_annotation(folder, data):
    """Write and return the real probes, GO sets and EMC-92 weights."""

    def text_table(name):
        return pd.read_csv(data / name, sep="\t", index_col=0, dtype=str, na_filter=False, quoting=3)

    annotation = text_table("annotation/GPL570-probes.tsv.gz")
    with gzip.open(data / "annotation/go-human.gmt.gz", "rt") as lines:
        go_sets = {cells[0]: cells[2:] for cells in (line.rstrip("\n").split("\t") for line in lines)}
    geo_files.write_platform(folder, "GPL570", annotation)
    geo_files.write_gene_info(folder, _genes(annotation, go_sets))
    geo_files.write_gene_ontology(folder, text_table("annotation/go-terms.tsv.gz"), go_sets)

    emc92 = text_table("myeloma/signatures/emc92.tsv")["weight"].astype(float)
    r_files.write_sysdata(folder, emc92)
    return annotation, go_sets, emc92


def build_tree(folder, shared, probes=300, seed=0, cel=False):
    """Write the mirror and return its folder. `cel` adds the CEL and CDF files of the optional routes."""
    folder, data = Path(folder), Path(shared) / "data"
    annotation, go_sets, emc92 = write_annotation(folder, data)
    for name in REAL_SERIES:
        shutil.copyfile(data / "geo-raw" / name, geo_cohorts.matrix_path(folder, name.partition("_")[0]))
    counts = "GSE160638_combined_raw_counts.csv.gz"
    shutil.copyfile(data / "geo-raw" / counts, geo_files.place(folder, geo_cohorts.supplement_url(counts)))

    chip = Chip(annotation, go_sets, emc92, probes, np.random.default_rng(seed))
    geo_cohorts.Cohorts(folder, data, chip).write_all(cel)
    return folder


def user_files(folder):
    """Overrides for `datasets:` that supply simulated stand-ins for the files that need a registration."""
    return {
        name: {key: str(Path(folder) / "user" / f"{name}_{key}.tsv") for key in ("expression", "samples")}
        for name in ("commpass", "mmrf")
    }


def dataset(name, **overrides):
    """An entry of config/datasets.yaml, with some of its top-level keys replaced."""
    return Dataset(**yaml.safe_load(CONFIG.read_text("utf-8"))["datasets"][name] | overrides)
