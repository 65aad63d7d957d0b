"""Work out a study's metrics, p-values, checks and external results."""

import shutil
from pathlib import Path

from study_job import store, stored, study_job

from sigproof.signature.file import load_signature
from sigproof.study.evaluation import evaluate
from sigproof.study.files import write_evaluation
from sigproof.study.permutation import Reruns

with study_job(globals(), "metrics") as job:
    snakemake, study, folder = job
    inputs = snakemake.input
    signatures = {Path(path).stem: load_signature(path) for path in inputs.signatures}
    reruns = Reruns.joined(map(stored, inputs.reruns))
    evaluation = evaluate(study, job.cohort(), stored(inputs.predictions), reruns, signatures)
    write_evaluation(folder, evaluation)
    (copies := Path(snakemake.output.calibrated)).mkdir()
    for name in (name for external in evaluation.external.values() for name in external.calibrated):
        shutil.copy(folder.path / f"signatures/{name}.zip", copies)
    store(evaluation, snakemake.output.evaluation)
