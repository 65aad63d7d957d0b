"""`sigproof check`."""

from contextlib import chdir
from pathlib import Path

from sigproof.config import check_files, load_config, project_folder, read_yaml, study_files
from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.datasets.download import Downloads
from sigproof.datasets.spec import DOWNLOADS
from sigproof.errors import InputError
from sigproof.models.registry import models_of
from sigproof.study.setup import set_up, set_up_external
from sigproof.study.splits import folds_of
from sigproof.study.training import Training


def _outcomes(cohort: Cohort) -> list[str]:
    samples, lines = cohort.samples, [cohort.outcome]
    if "arm" in samples:
        lines.append(
            "Arms: "
            + ", ".join(f"{cohort.arms[arm]} {(samples['arm'] == arm).sum():,}" for arm in (1, 0))
            + "."
        )
    if "event" in samples:
        lines.append(
            f"Events: {samples['event'].sum():,}. Times: {samples['time'].min():g} to {samples['time'].max():g}."
        )
    if "response" in samples:
        lines.append(f"Responders: {samples['response'].sum():,} of {len(samples):,}.")
    lines += [
        f"{title}: {samples[role].nunique():,}."
        for role, title in (("stratum", "Strata"), ("batch", "Batches"))
        if role in samples
    ]
    if cohort.duplicates:
        lines.append(f"Pairs of near-identical samples: {len(cohort.duplicates):,}.")
    return lines


def _summary(study: Study, downloads: Downloads) -> list[str]:
    cohort = set_up(study, downloads)
    folds = list(folds_of(cohort.splits, cohort.samples.index))
    smallest = ~max(folds, key=lambda fold: fold.held_out.sum()).held_out
    preparation = Training(study, cohort, smallest, study.seed, 1).preparation
    lines = [*cohort.notes, *_outcomes(cohort), preparation.describe(), *preparation.notes_]
    lines.append(
        f"Models: {', '.join(models_of(study))}. Folds: {len(folds)}. Permutations: {study.permutations}."
    )
    if study.external:
        external = set_up_external(study, cohort)
        lines += [f"External cohort. {line}" for line in (*external.notes, *_outcomes(external))]
    return [*lines, *filter(None, [study.label()])]


def check(study_file: Path, directory: Path) -> None:
    config = load_config(read_yaml(study_file), project_folder() / "config")
    if not config.studies:
        raise InputError(f"{study_file} has no `studies`. `sigproof init` writes a study file to start from.")
    with chdir(directory):
        check_files(config)
        for name, study in config.studies.items():
            files = [
                path for source in (study, study.external) if source for path in study_files(source).values()
            ]
            if not all(path.exists() for path in files):
                print(
                    f"{name}: the settings are valid. Its data will be checked once `sigproof run` has fetched them."
                )
                continue
            lines = _summary(study, Downloads(DOWNLOADS, config.mirror))
            print(f"{name}: ready to run as a {study.task} study", *lines, sep="\n  ")
