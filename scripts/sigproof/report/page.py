"""Every file of a study's report."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.files import as_tsv
from sigproof.data.study import Study
from sigproof.figures.pages import rendered
from sigproof.report.calculator import calculator_of
from sigproof.report.manuscript import Manuscript, notes_of
from sigproof.report.panel import PanelReport
from sigproof.report.patients import characteristics
from sigproof.report.verdict import verdict_of
from sigproof.report.views import view_of
from sigproof.report.word import as_word
from sigproof.signature.scoring import Signature
from sigproof.study.evaluation import Evaluation
from sigproof.study.predictions import Predictions
from sigproof.tasks.lookup import task_of
from sigproof.tasks.shown.lookup import shown_for

PANEL = "panel"  # the one signature that a report reads


@dataclass(frozen=True)
class Report:
    page: str
    files: dict[str, bytes]  # by their path in the study's folder


def report_of(
    name: str,
    study: Study,
    cohort: Cohort,
    predictions: Predictions,
    evaluation: Evaluation,
    signatures: Mapping[str, Signature],
) -> Report:
    verdict, shown = verdict_of(study, cohort, evaluation), shown_for(task_of(study, cohort))
    view = view_of(study, cohort, predictions, evaluation, verdict.model)
    has_panel = PANEL in signatures and signatures[PANEL].features
    panel = PanelReport(view, shown, signatures[PANEL]) if has_panel else None
    manuscript = Manuscript(view, shown, predictions, evaluation, verdict, panel)
    document, patients = manuscript.document(name), characteristics(view, shown)
    notes = [(title, note) for title, own in notes_of(view, evaluation).items() for note in own]
    texts = {
        "report.html": rendered("report.html", {"document": document, "calculator": bool(panel)}),
        "verdict.json": verdict.as_json(),
        "tables/characteristics.tsv": as_tsv(
            pd.DataFrame(patients.rows, columns=["characteristic", *patients.header[1:]])
        ),
        "tables/notes.tsv": as_tsv(pd.DataFrame(notes, columns=["cohort", "note"])),
        **({"calculator.html": calculator_of(panel, name, verdict.headline)} if panel else {}),
    }
    files = manuscript.figures | {"report.docx": as_word(document)}
    return Report(texts["report.html"], files | {path: text.encode() for path, text in texts.items()})
