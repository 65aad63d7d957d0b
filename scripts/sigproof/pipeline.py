"""A whole study in one call. The workflow runs the same stages, each as a job."""

import html
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from sigproof.config import load_config
from sigproof.data.cohort import Cohort
from sigproof.data.in_memory import as_files
from sigproof.data.study import Study
from sigproof.datasets.download import Downloads
from sigproof.datasets.spec import DOWNLOADS
from sigproof.errors import InputError
from sigproof.kernels.parallel import showing_progress
from sigproof.report.page import Report, report_of
from sigproof.report.verdict import Verdict, verdict_of
from sigproof.signature.file import save_signature
from sigproof.signature.scoring import Signature
from sigproof.study.cross_validation import cross_validate
from sigproof.study.evaluation import Evaluation, evaluate
from sigproof.study.files import write_evaluation, write_predictions, write_signatures, write_splits
from sigproof.study.folder import ResultsFolder
from sigproof.study.jobs import all_reruns
from sigproof.study.permutation import Reruns, rerun
from sigproof.study.predictions import Predictions
from sigproof.study.setup import set_up
from sigproof.study.training import fit_on_everyone


@dataclass(frozen=True, repr=False)
class StudyResult:
    """What `run_study` found. A notebook shows it as the report.

    Attributes
    ----------
    signatures
        By model, each fitted on all patients and ready to `predict`.

    Examples
    --------
    >>> result = run_study(X, samples, task="survival", permutations=0)
    >>> list(result.signatures), result.predictions.shape
    (['profile', 'panel'], (400, 6))
    >>> result.save("results/study")
    """

    study: Study
    cohort: Cohort
    out_of_fold: Predictions
    signatures: dict[str, Signature]
    evaluation: Evaluation
    _reports: dict[str, Report] = field(default_factory=dict)

    @cached_property
    def verdict(self) -> Verdict:
        """Its `answer` is "yes", "no", "inconclusive" or "none". It also has `headline`, `model` and `doubts`."""
        return verdict_of(self.study, self.cohort, self.evaluation)

    @property
    def metrics(self) -> pd.DataFrame:
        """`metrics.tsv`: a row for each model, group and metric."""
        return self.evaluation.metrics.table()

    @property
    def predictions(self) -> pd.DataFrame:
        """`predictions.tsv`: a row for each model, repeat and sample, scored out of fold."""
        return self.out_of_fold.table(self.cohort)

    @property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """The evaluation's tables in `tables/`, by name."""
        return self.evaluation.tables

    def _report(self, name: str) -> Report:
        if name not in self._reports:
            self._reports[name] = report_of(
                name, self.study, self.cohort, self.out_of_fold, self.evaluation, self.signatures
            )
        return self._reports[name]

    def save(self, path: Path | str) -> None:
        """Write the same files as the workflow does. What the folder held is kept, in `earlier/`."""
        folder = ResultsFolder(path)
        write_splits(folder, self.cohort)
        write_predictions(folder, self.out_of_fold, self.cohort)
        write_signatures(folder, self.signatures)
        write_evaluation(folder, self.evaluation)
        folder.write("report", self._report(folder.path.resolve().name).files)

    def __repr__(self) -> str:
        return f"<StudyResult: {self.verdict.headline}>"

    def _repr_html_(self) -> str:
        """In a frame, so that the page's styles leave the notebook alone."""
        page = html.escape(self._report("study").page)
        return f'<iframe sandbox srcdoc="{page}" style="width: 100%; height: 50rem; border: 0"></iframe>'


def run(study: Study, downloads: Downloads, n_jobs: int = 1) -> StudyResult:
    with threadpool_limits(1):  # BLAS rounds differently on several threads
        cohort = set_up(study, downloads, n_jobs)
        predictions = cross_validate(study, cohort, n_jobs)
        signatures = fit_on_everyone(study, cohort, n_jobs)
        reruns = (
            rerun(study, cohort, predictions, all_reruns(study), n_jobs=n_jobs)
            if study.trains
            else Reruns({}, {})
        )
        evaluation = evaluate(study, cohort, predictions, reruns, signatures)
    return StudyResult(study, cohort, predictions, signatures, evaluation)


def _as_file(known: Any, path: Path) -> Any:
    if not isinstance(known, Signature):
        return (
            known.to_dict()
            if isinstance(known, pd.Series) and not isinstance(known.index, pd.RangeIndex)
            else known
        )
    save_signature(known, path)
    return path


def run_study(
    expression: Any = None, samples: Any = None, *, n_jobs: int = 1, progress: bool = True, **keys: Any
) -> StudyResult:
    """Train signatures, and say how well they predict.

    Parameters
    ----------
    expression
        A samples × features DataFrame, an AnnData or a path.
    samples
        A DataFrame indexed by sample, or a path. An AnnData's `obs` serves without it.
    n_jobs
        The number of threads, or -1 for every core. It does not change the results.
    progress
        Whether a long step prints the time left.
    **keys
        The keys of a study file, such as `task`, `covariates` and `external`. A table among them may be a DataFrame
        too, and one of `known` a `Signature`. `mirror` is as in a study file.

    Examples
    --------
    >>> result = run_study(X, samples, task="response", columns={"response": "subgroup"}, permutations=19)
    >>> result.verdict.answer
    'yes'
    >>> result.signatures["panel"].predict(X[:3])["response_probability"].shape
    (3,)
    """
    from joblib import effective_n_jobs

    downloads = Downloads(DOWNLOADS, keys.pop("mirror", None))
    with TemporaryDirectory() as scratch, showing_progress(progress):
        try:
            if isinstance(known := keys.get("known"), Mapping):
                keys["known"] = {
                    name: _as_file(each, Path(scratch, f"{number}.zip"))
                    for number, (name, each) in enumerate(known.items())
                }
            keys = as_files(keys | {"expression": expression, "samples": samples}, Path(scratch))
            (study,) = load_config({"studies": {"study": keys}}).studies.values()
            if any(source.dataset for source in study.all_sources()):
                raise InputError("`geo` and `dataset` are downloaded by the workflow. Use `sigproof run`.")
            return run(study, downloads, effective_n_jobs(n_jobs))
        except InputError as error:
            raise InputError(str(error).replace(scratch + os.sep, "")) from None
