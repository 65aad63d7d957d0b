"""The ledger on the real bortezomib patients, with their real profiles dealt out at random."""

from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from sigproof.config import load_config
from sigproof.data.archive import write_archive
from sigproof.data.cohort import Cohort
from sigproof.papers.item import Inputs
from sigproof.papers.ledger import claims_file, ledger, read_published
from sigproof.papers.status import NOT_RUN, PASSES
from sigproof.papers.ubels2018 import agreement, genes, validation
from sigproof.study.cross_validation import cross_validate
from sigproof.study.results import StudyResults
from sigproof.study.splits import read_splits
from support.workflow import PROJECT, read_tsv

CONFIG = load_config({}, PROJECT / "config")
PAPER = CONFIG.papers["ubels2018"]
PUBLISHED = read_published(PROJECT / "resources/published.tsv").query("paper == 'ubels2018'")
STEPS = {"bortezomib_hazards": validation, "agreement": agreement, "bortezomib_genes": genes}


def shuffled_ledger(shared, results_folder, shuffle):
    """The rows that claim a signal, after the paper's procedure with its default settings and published folds."""
    folder = shared / "data/cohorts/bortezomib"
    samples = read_tsv(folder / "samples.tsv", index_col=0).drop(columns="trial")
    samples = samples.assign(arm=(samples["arm"] == "bortezomib").astype(int), patient=range(len(samples)))
    values, rng = read_tsv(folder / "expression.tsv.gz", index_col=0).T, np.random.default_rng(shuffle)
    donors = samples.index.to_series().groupby(samples["batch"]).transform(lambda ids: rng.permutation(ids))
    cohort = Cohort(values.loc[donors].set_axis(samples.index), samples, samples[[]])
    lines = (line.split("\t") for line in (folder / "sets.gmt").read_text().splitlines())
    cohort.gene_sets = {name: members for name, _, *members in lines}
    cohort.splits = read_splits(folder / "splits.tsv.gz", cohort)
    results = StudyResults(PAPER.studies["bortezomib"], Path())
    results.cohort, results.out_of_fold = cohort, cross_validate(results.study, cohort)
    datasets = {"ubels_bortezomib": SimpleNamespace(source="shuffled")}
    for step, module in STEPS.items():
        output = module.build(
            Inputs(PAPER.items[step].settings, {"bortezomib": results}, datasets, {}, {}, None, 1)
        )
        signals = {name: list(signal) for name, signal in output.signals.items()}
        stored = {"claims": list(map(asdict, output.claims)), "signals": signals, "missing": {}}
        write_archive(stored, claims_file(results_folder, "ubels2018", step))
    wanted = PUBLISHED[PUBLISHED["step"].isin(STEPS) & (PUBLISHED["signal"] != "")]
    return ledger(CONFIG, wanted, results_folder)


@pytest.mark.slow
@pytest.mark.parametrize("shuffle", [1, 2])
def test_no_claim_of_a_signal_passes(shared, tmp_path, shuffle):
    claims = shuffled_ledger(shared, tmp_path / "results", shuffle).set_index("quantity")
    assert (claims["item"] == "Fig 2b").sum() == 11 and (claims["status"] != NOT_RUN).sum() > 40
    assert not claims["status"].isin(PASSES).any()
    assert claims["status"]["bortezomib, benefit: p"] == "differs"
    assert {signal.shown for signal in claims["signal"]} == {False}  # so no lucky value could have passed


def test_every_row_about_our_own_classes_claims_a_signal():
    trained = PUBLISHED["quantity"].str.match(
        r"(bortezomib|lenalidomide|random gene sets|within Total Therapy), (no )?benefit"
    )
    assert trained.sum() > 80 and (PUBLISHED["signal"][trained] != "").all()
