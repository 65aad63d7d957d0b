"""A study's report, in the order of a paper."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from sigproof.figures.style import Plot
from sigproof.report.anonymous import without_ids
from sigproof.report.document import Bullets, Captioned, Document, Section
from sigproof.report.figures import common_exhibits, on_cohorts
from sigproof.report.known import KnownReport
from sigproof.report.methods import Methods, on_calibrated
from sigproof.report.panel import PanelReport
from sigproof.report.patients import on_patients, patient_exhibits, sources_of, training_title
from sigproof.report.verdict import Verdict
from sigproof.report.wording import wording
from sigproof.study.evaluation import Evaluation
from sigproof.study.predictions import Predictions
from sigproof.tasks.shown.shown import Shown
from sigproof.tasks.shown.view import Exhibit, Grid, Place, View
from sigproof.tasks.shown.words import count

_FOLDED = ("covariates", "use", "panel", "known")  # these parts open as a whole


def notes_of(view: View, evaluation: Evaluation) -> dict[str, list[str]]:
    """How each cohort was read, with the ids of the samples concerned."""
    notes = {source.title: source.notes for source in sources_of(view)}
    own = tuple(f"{name}. " for name in view.study.cohorts)
    rest = [note for note in (*evaluation.flow, view.cohort.outcome) if note and not note.startswith(own)]
    notes[training_title(view)] = rest
    outside = zip(view.outside, evaluation.external.values(), strict=True)
    return notes | {setting.title: other.notes for setting, other in outside}


class Manuscript:
    def __init__(
        self,
        view: View,
        shown: Shown,
        predictions: Predictions,
        evaluation: Evaluation,
        verdict: Verdict,
        panel: PanelReport | None,
    ) -> None:
        self.view, self.shown, self.panel = view, shown, panel
        self.evaluation, self.verdict = evaluation, verdict
        self.known = KnownReport(view, shown, evaluation)
        self.headings: dict[Place, str] = {
            "patients": "Patients",
            "main": shown.headings["main"],
            "covariates": "Beside the covariates" if view.study.covariates else "The classes",
            "use": shown.headings["use"],
            "panel": "The panel",
            "known": "Known signatures and random genes" if view.study.known else "Random genes",
        }
        exhibits = [
            *patient_exhibits(view, shown),
            *(panel.exhibits() if panel else ()),
            *shown.exhibits(view),
            *common_exhibits(view, shown, predictions, panel.model if panel else None),
            *self.known.exhibits(),
            *self._trial_sizes(),
            self._checks(),
        ]
        self.figures: dict[str, bytes] = {}  # by path
        self.placed: dict[Place, list[Any]] = {place: [] for place in (*self.headings, "supplement")}
        self._results()  # a first draft, since exhibits are numbered in the order of their first mention
        order = [*view.cited, *(each.name for each in exhibits)]
        for exhibit in sorted(
            exhibits, key=lambda each: (list(self.placed).index(each.place), order.index(each.name))
        ):
            if isinstance(exhibit.content, Plot) or exhibit.content.rows:
                self.placed[exhibit.place].append(self._numbered(exhibit))

    def _numbered(self, exhibit: Exhibit) -> Captioned:
        content, numbers = exhibit.content, self.view.numbers
        kind = ("Figure " if isinstance(content, Plot) else "Table ") + "S" * (exhibit.place == "supplement")
        numbers[exhibit.name] = (
            f"{kind}{1 + sum(number.rstrip('0123456789') == kind for number in numbers.values())}"
        )
        note = f"{exhibit.note} {on_calibrated(self.view, self.evaluation) * exhibit.external}".strip()
        captioned = Captioned(
            f"{numbers[exhibit.name]}. {exhibit.title}", note, exhibit.leading or exhibit.place in _FOLDED
        )
        if isinstance(content, Grid):
            return captioned._replace(grid=content)
        images = content.files(self.view.study.label(), for_journal=True)
        self.figures |= {f"figures/{exhibit.name}.{suffix}": each for suffix, each in images.items()}
        return captioned._replace(
            file=f"figures/{exhibit.name}", images=images, inches=tuple(content.figure.get_size_inches())
        )

    def _trial_sizes(self) -> Iterator[Exhibit]:
        view, sizes = self.view, self.view.tables["trial_sizes"]
        targeted = sizes["design"] == "targeted"
        rows = pd.concat(
            [
                sizes[~targeted].query("model == @view.models[0]"),
                sizes[targeted & sizes["model"].isin(view.models)],
            ]
        )
        cells = [
            [
                f"Those whom {view.names[row.model]} picks" if row.design == "targeted" else "Everyone",
                f"{row.eligible_share:.0%}",
                *(
                    "no effect to plan for" if pd.isna(size) else f"{size:,.0f}"
                    for size in (row.randomised, row.screened)
                ),
            ]
            for row in rows.itertuples()
        ]
        note = (
            "For two equal arms, 80% power and a two-sided 5% test (Simon and Maitournam 2004), assuming "
            f"{self.shown.trial_assumption}. These rest on the point estimates {view.inside.where}."
        )
        if self.verdict.answer != "yes":
            note += (
                " This study has not shown that the signature works, so do not plan a targeted trial on it."
            )
        elif view.study.covariates:
            note += " Compare the signature with the covariates before you pay for an assay."
        grid = Grid(["Patients enrolled", "Share eligible", "Randomised", "Screened"], cells)
        yield Exhibit("trial_sizes", "supplement", "The size of the next trial", note, grid, external=False)

    def _checks(self) -> Exhibit:
        rows = [
            [check.check, "yes" if check.doubt else "no", without_ids(check.finding)]
            for check in self.evaluation.checks
            if check.model in ("", *self.view.models)
        ]
        note = "A test raises a doubt at p < 0.01. tables/checks.tsv has every model, and names any samples."
        grid = Grid(["Check", "Doubt", "Finding"], rows)
        return Exhibit(
            "checks", "supplement", "Checks of the data and the assumptions", note, grid, external=False
        )

    def _results(self) -> Section:
        view, shown = self.view, self.shown
        texts = [("panel", self.panel.text())] if self.panel else []
        texts += [*shown.results(view), *on_patients(view, shown)]
        texts.append(
            ("main", " ".join([*on_cohorts(view, shown), on_calibrated(view, self.evaluation)]).strip())
        )
        texts.append(("known", " ".join(self.known.results())))
        sections = [
            Section(
                title,
                [*(text for own, text in texts if own == place and text), *self.placed[place]],
                place in _FOLDED,
            )
            for place, title in self.headings.items()
        ]
        return Section("Results", [section for section in sections if section.blocks])

    def _supplement(self) -> Section:
        reading = Section(
            "How the data were read", ["tables/notes.tsv names the samples concerned."], folded=True
        )
        for title, notes in notes_of(self.view, self.evaluation).items():
            reading.blocks += [f"{title}:", Bullets(list(map(without_ids, notes)))]
        return Section("Supplement", [*self.placed["supplement"], reading], folded=True)

    def _checklists(self, methods: list[str]) -> Section:
        places = self.view.numbers | {title.split()[0]: f"Methods: {title}" for title in methods}
        places |= {"answer": "The answer", "reading": "Supplement: How the data were read"}
        places |= {"calculator": "calculator.html"} if self.panel else {}
        places |= {"external": "Methods: Validation"} if self.view.outside else {}
        places |= {"signature": "signatures/"} if self.evaluation.provenance else {}
        section = Section(
            "Reporting checklists", ["The items are in our own short words. Submit the official forms."], True
        )
        for title, about in wording()["checklists"].items():
            rows = []
            for item, (topic, keys, left) in about["items"].items():
                where = "; ".join(places[key] for key in keys.split() if key in places)
                rows.append(
                    [item, topic, where, left or "Supply it, or say that it does not apply" * (not where)]
                )
            grid = Grid(["Item", "Topic", "Where", "Only the author can supply"], rows)
            section.blocks.append(Captioned(title, about["credit"], grid=grid))
        return section

    def document(self, name: str) -> Document:
        view, cohort, verdict = self.view, self.view.cohort, self.verdict
        parts = Methods(view, self.shown, self.evaluation).sections(self.known.methods())
        methods = Section(
            "Methods", [Section(title, list(texts)) for title, texts in parts.items()], folded=True
        )
        results, supplement = self._results(), self._supplement()
        text = re.sub(r"[()]", "", " ".join(Section("", [methods, results, supplement]).texts()))
        cited = sorted(full for key, full in wording()["references"].items() if key in text)
        held = [
            f"signatures/{model}.zip: {about['patient_values']}"
            for model, about in self.evaluation.provenance.items()
            if about.get("patient_values")
        ]
        return Document(
            name,
            f"A {view.study.task} study of {count(cohort.expression.shape[1], 'feature')} in "
            f"{self.shown.counts(cohort.samples, cohort.arms)}.",
            list(filter(None, [view.study.label(), *held])),
            verdict.answer,
            verdict.headline,
            list(map(without_ids, verdict.sentences)),
            list(map(without_ids, verdict.doubts)),
            [
                methods,
                results,
                supplement,
                Section("References", [Bullets(cited)], True),
                self._checklists(list(parts)),
            ],
        )
