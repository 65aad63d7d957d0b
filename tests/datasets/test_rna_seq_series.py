"""A study's `geo:` for RNA-seq, on the loopback mirror."""

import numpy as np
import pandas as pd
import pytest

from sigproof.config import load_config
from sigproof.data.cohort_files import read_cohort
from sigproof.datasets.build import build_dataset, download_dataset
from sigproof.datasets.download import Downloads
from sigproof.datasets.stored import StoredDataset, store_dataset
from support import downloads
from support.downloads import COUNTS, DEAD, SAMPLES
from support.geo_layouts import GEO, packed, series_matrix
from support.loopback import Loopback

IDS = pd.Index([f"GSM1{name[1:]}" for name in SAMPLES.index])
NCBI = (
    "https://www.ncbi.nlm.nih.gov/geo/download/?type=rnaseq_counts&acc=GSE1234&format=file"
    "&file=GSE1234_raw_counts_GRCh38.p13_NCBI.tsv.gz"
)


def series(tool, folder):
    samples = pd.DataFrame(
        {"died": SAMPLES["time"].where(DEAD), "seen": SAMPLES["time"], "event": SAMPLES["event"]}
    )
    samples, files = samples.set_axis(IDS), {}
    if tool == "ncbi":
        by_entrez = COUNTS.set_axis(IDS, axis=1).set_axis(range(1, 13))
        files[NCBI] = packed(by_entrez.to_csv(sep="\t", index_label="GeneID"))
    else:
        written = sorted(path for path in downloads.TOOLS[tool](folder)[0].rglob("*") if path.is_file())
        for sample, path in zip(IDS, written, strict=True):
            link = f"{GEO}/samples/GSMnnn/{sample}/suppl/{sample}_{path.name}.gz"
            files[link], samples.loc[sample, "!supplementary_file_1"] = packed(path.read_text()), link
        if tool == "rsem":
            samples["!supplementary_file_2"] = samples["!supplementary_file_1"].str.replace(
                "genes", "isoforms"
            )
    matrix = f"{GEO}/series/GSE1nnn/GSE1234/matrix/GSE1234_series_matrix.txt.gz"
    return files | {matrix: series_matrix(samples, "GPL21290")}


@pytest.mark.parametrize("tool", [*downloads.TOOLS, "ncbi"])
def test_a_series_gives_the_cohort_of_two_plain_tables(tmp_path, monkeypatch, tool):
    monkeypatch.chdir(tmp_path)
    keys = {"task": "survival", "geo": "GSE1234", "columns": {"time": ["died", "seen"]}}
    config = load_config({"studies": {"study": keys}})
    with Loopback(tmp_path / "nothing", series(tool, tmp_path)) as server:
        download_dataset(config.datasets["GSE1234"], Downloads(tmp_path / "cache", server.url))
    built = build_dataset(config.datasets["GSE1234"], Downloads(tmp_path / "cache", server.url, offline=True))
    folder = config.studies["study"].expression.parent
    store_dataset(folder, built.expression, built.samples, built.source)
    study = StoredDataset(folder).fitted(config.studies["study"])
    cohort = read_cohort(study, study)
    np.testing.assert_array_equal(cohort.expression, COUNTS.T)
    assert cohort.samples["time"].tolist() == SAMPLES["time"].tolist()
    assert cohort.samples["event"].tolist() == DEAD.tolist()
