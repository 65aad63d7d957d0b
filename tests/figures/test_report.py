"""The pages, in a real browser."""

import re
from xml.etree import ElementTree

import docx
import pytest

from sigproof.config import load_config
from sigproof.papers.overview import write_overview
from support.browser import asked
from support.studies import result_of, simulated_tables
from support.workflow import PROJECT

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=document.title='ran'>$\\frac{$"
MEASURE = """
  page.querySelectorAll("details").forEach(details => details.open = true);
  const images = [...page.images];
  return {
    title: page.title, overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    images: images.length, broken: images.filter(image => !image.naturalWidth).length,
    tables: page.querySelectorAll("table").length,
    answer: page.getElementById("answer")?.getBoundingClientRect().top, text: page.body.innerText };"""


def rendered(page, width):
    return asked(page, MEASURE, width)


@pytest.mark.parametrize(
    ("task", "figures"),
    [
        ("benefit", {"kaplan_meier", "forest", "hr_by_class_size", "ensemble_size", "score_quartiles"}),
        ("survival", {"kaplan_meier", "calibration", "decision_curves", "important_genes"}),
        ("response", {"roc", "operating_points", "markers", "important_genes"}),
    ],
)
def test_a_report_fits_a_desktop_and_a_phone_and_keeps_text_as_text(tmp_path, task, figures):
    expression, samples, sets = simulated_tables()
    samples = samples.replace({"control": MARKUP, "male": MARKUP})
    tables = (expression.rename(columns={"gene1": f"={MARKUP}"}), samples, sets)
    result = result_of(tmp_path, task, tables, permutations=2, covariates=["sex"], folds=2, caveat=MARKUP)
    result.save(tmp_path := tmp_path / "trial")
    for suffix in ("pdf", "png", "svg", "tsv"):
        assert figures <= {path.stem for path in (tmp_path / "figures").glob(f"*.{suffix}")}
    assert not re.search(r'(src|href)="(?!data:)', (tmp_path / "report.html").read_text())

    for width in (1280, 375):
        page = rendered(tmp_path / "report.html", width)
        assert page["title"] == "trial: sigproof report"
        assert page["images"] == len(list((tmp_path / "figures").glob("*.png")))
        assert (page["overflow"], page["broken"]) == (0, 0)
        assert page["answer"] < 400
        assert f"Simulated data. {MARKUP}" in page["text"]
        assert not re.search(r"\bnan\b|guanrank gp", page["text"])
    assert ("Share it as you would the cohort" in page["text"]) == (task != "response")

    word = docx.Document(tmp_path / "report.docx")
    assert (len(word.inline_shapes), len(word.tables)) == (page["images"], page["tables"])
    assert any(MARKUP in cell.text for table in word.tables for cell in table.column_cells(0))
    squeezed = "".join(page["text"].split())
    assert all(
        "".join(each.text.split()) in squeezed for each in word.paragraphs if each.text != "The answer"
    )
    for path in (tmp_path / "figures").glob("*.svg"):
        assert "Simulated data." in "".join(ElementTree.parse(path).getroot().itertext())


def test_the_papers_page_before_any_run(tmp_path):
    config = load_config({}, PROJECT / "config")
    write_overview(config, PROJECT / "resources/published.tsv", tmp_path, [])
    for width in (1280, 375):
        page = rendered(tmp_path / "papers.html", width)
        assert page["overflow"] == 0
        assert all(paper.title in page["text"] for paper in config.papers.values())
