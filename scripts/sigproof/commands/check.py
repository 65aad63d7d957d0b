"""`sigproof check`."""

from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from sigproof.config import check_files, load_config, project_folder, read_yaml, study_files
from sigproof.data.cohort import Cohort
from sigproof.data.study import NO_MODELS, UNNAMED, Study
from sigproof.datasets.download import Downloads
from sigproof.datasets.spec import DOWNLOADS
from sigproof.errors import InputError
from sigproof.models.plan import known_permutations, models_of, most_permutations
from sigproof.study.rehearsal import rehearse
from sigproof.study.setup import set_up


def _patients(cohort: Cohort, time_unit: str | None) -> Iterator[str]:
    samples = cohort.samples
    yield from filter(None, (*cohort.notes, cohort.outcome))
    if "arm" in samples:
        yield (
            "Arms: "
            + ", ".join(f"{cohort.arms[arm]} {(samples['arm'] == arm).sum():,}" for arm in (1, 0))
            + "."
        )
    if "event" in samples:
        shortest, longest = samples["time"].round(2).agg(["min", "max"])
        unit = f" {time_unit}" * bool(time_unit)
        yield f"Events: {samples['event'].sum():,}. Times: {shortest:g} to {longest:g}{unit}."
    if "response" in samples:
        yield f"Responders: {samples['response'].sum():,} of {len(samples):,}."
    for role, title in (("stratum", "Strata"), ("batch", "Batches")):
        yield from [f"{title}: {samples[role].nunique():,}."] if role in samples else []
    if cohort.duplicates:
        yield f"Pairs of near-identical samples: {len(cohort.duplicates):,}."


def _summary(study: Study, downloads: Downloads) -> Iterator[str]:
    cohort = set_up(study, downloads)
    preparation = rehearse(study, cohort)
    folds, repeats = cohort.splits.loc[cohort.splits["stage"] == "validation", ["outer", "repeat"]].nunique()
    yield from (*_patients(cohort, study.time_unit), preparation.describe(), *preparation.notes_)
    models, permutations = (
        ", ".join(models_of(study)),
        most_permutations(study) if study.trains else known_permutations(study),
    )
    repeated = f" Repeats: {repeats}." * (repeats > 1)
    yield f"Models: {models or NO_MODELS}. Folds: {folds}.{repeated} Permutations: {permutations}."
    for name, external in cohort.external.items():
        yield from (
            f"External cohort{f' {name}' * (name != UNNAMED)}. {line}"
            for line in _patients(external, study.time_unit)
        )
    yield from filter(None, [study.label()])


def check(study_file: Path, directory: Path) -> None:
    config = load_config(read_yaml(study_file), project_folder() / "config")
    if not config.studies:
        raise InputError(f"{study_file} has no `studies`. `sigproof init` writes a study file to start from.")
    with chdir(directory):
        check_files(config)
        for name, study in config.studies.items():
            if all(path.exists() for source in study.all_sources() for path in study_files(source).values()):
                lines = list(_summary(study, Downloads(DOWNLOADS, config.mirror)))
                print(f"{name}: ready to run as a {study.task} study", *lines, sep="\n  ")
            else:
                print(
                    f"{name}: the settings are valid. Its data will be checked once `sigproof run` has fetched them."
                )
