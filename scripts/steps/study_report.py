"""Draw a study's figures and write its page, Word file and calculator."""

import shutil
from pathlib import Path

from study_job import stored, study_job

from sigproof.report.page import PANEL, report_of
from sigproof.signature.file import load_signature

with study_job(globals(), "report") as job:
    snakemake, study, folder = job
    predictions, evaluation = stored(snakemake.input.predictions), stored(snakemake.input.evaluation)
    signatures = {
        Path(path).stem: load_signature(path)
        for path in snakemake.input.signatures
        if Path(path).stem == PANEL
    }
    report = report_of(snakemake.params.name, study, job.cohort(), predictions, evaluation, signatures)
    folder.write("report", report.files)
    # Snakemake empties a folder that is an output, so `--report` gets copies and the user's own files are safe.
    (copies := Path(snakemake.output.figures)).mkdir()
    for name in report.files:
        if name.endswith(".png"):
            shutil.copy(folder.path / name, copies)
