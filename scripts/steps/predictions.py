"""Join the folds, after fitting them if the study is small, and say how long the permutations will take."""

import sys
from pathlib import Path

from study_job import store, stored, study_job

from sigproof.study.cross_validation import folds_of_job, timed_folds
from sigproof.study.files import write_predictions
from sigproof.study.jobs import forecast
from sigproof.study.predictions import Predictions

with study_job(globals(), "predictions") as job:
    snakemake, study, folder = job
    cohort = job.cohort()
    if not (folds := [fold for path in snakemake.input.folds for fold in stored(path)]):
        folds = timed_folds(folds_of_job(cohort, 1, 1), study, cohort, snakemake.threads)
    predictions = Predictions.joined([fold.predictions for fold in folds])
    store(predictions, snakemake.output.stored)
    write_predictions(folder, predictions, cohort)

    # The quickest fold stands for all, since the first may have compiled kernels.
    name, timing = snakemake.params.name, Path(snakemake.output.timing)
    timing.write_text(str(min(fold.seconds for fold in folds) * len(folds)))
    if reruns := snakemake.config["reruns"][name]:
        print(forecast(name, reruns, timing, snakemake.config["cores"]), file=sys.stderr)
