"""What the jobs of a study share: its settings, its folder and the files that pass between them."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from job import running

from sigproof.data.cohort import Cohort
from sigproof.data.files import written_whole
from sigproof.data.study import Study, study_from
from sigproof.study.folder import ResultsFolder


class StudyJob(NamedTuple):
    snakemake: Any
    study: Study
    folder: ResultsFolder

    def cohort(self) -> Cohort:
        return Cohort.load(self.snakemake.input.cohort)


@contextmanager
def study_job(script_globals: dict[str, Any], outdates: str) -> Iterator[StudyJob]:
    """`outdates` is the first stage whose files this job makes stale."""
    with running(script_globals) as snakemake:
        folder = ResultsFolder(Path("results", snakemake.params.name))
        folder.withdraw_from(outdates)
        yield StudyJob(snakemake, study_from(snakemake.params.study), folder)


def store(result: object, path: str) -> None:
    with written_whole(path) as partial:
        partial.write_bytes(pickle.dumps(result))


def stored(path: str) -> Any:
    return pickle.loads(Path(path).read_bytes())
