"""A study file's whole work in one Python process, as the yardstick for the workflow."""

import sys
from pathlib import Path

from sigproof.config import load_config, read_yaml
from sigproof.data.study import Study
from sigproof.datasets.download import Downloads
from sigproof.report.page import write_report
from sigproof.study.cross_validation import cross_validate
from sigproof.study.evaluation import evaluate
from sigproof.study.metrics import statistics_of
from sigproof.study.permutation import permute, under_other_seeds
from sigproof.study.permutation_jobs import schemes_of
from sigproof.study.setup import set_up
from sigproof.study.training import fit_on_everyone


def run_study(name: str, study: Study, n_jobs: int = 1) -> None:
    cohort = set_up(study, Downloads("unused", offline=True), n_jobs)
    tables, numbers = cross_validate(study, cohort, n_jobs), range(1, study.permutations + 1)
    draws = {
        scheme: permute(
            study, cohort, scheme, statistics_of(study, cohort, tables, scheme), numbers, {}, n_jobs
        )
        for scheme in schemes_of(study)
    }
    seeds = under_other_seeds(study, cohort, n_jobs) if draws else None
    evaluation = evaluate(study, cohort, tables, fit_on_everyone(study, cohort, n_jobs), draws, seeds)
    write_report(name, study, cohort, tables, evaluation, Path("in_process", name))


if __name__ == "__main__":
    for named in load_config(read_yaml(Path(sys.argv[1]))).studies.items():
        run_study(*named, n_jobs=int(sys.argv[2]))
