"""The pages, in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from sigproof.config import load_config
from sigproof.papers.overview import write_overview
from support.studies import result_of, simulated_tables
from support.workflow import PROJECT

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=document.title='ran'>$\\frac{$"
# Chromium's smallest window is wider than a phone, so the page is measured inside a frame.
MEASURE = """<iframe src="{page}" width="{width}" height="800" onload="
  const page = this.contentDocument, images = [...page.images];
  document.body.textContent = JSON.stringify({{
    title: page.title, overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    images: images.length, broken: images.filter(image => !image.naturalWidth).length,
    answer: page.getElementById('answer')?.getBoundingClientRect().top, text: page.body.innerText }})"></iframe>"""


def rendered(page, width):
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH")
    frame = page.with_name("frame.html")
    frame.write_text(MEASURE.format(page=page.name, width=width))
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]
    flags += ["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += ["--allow-file-access-from-files", f"--user-data-dir={page.parent / 'browser'}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    shown = subprocess.run(
        [chromium, *flags, "--dump-dom", frame.as_uri()], capture_output=True, text=True, timeout=120
    )
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown.stdout, re.DOTALL)[1]))


@pytest.mark.parametrize(
    ("task", "figures"),
    [
        ("benefit", {"kaplan_meier", "forest", "hr_by_class_size", "ensemble_size", "score_quartiles"}),
        ("survival", {"kaplan_meier", "calibration", "models", "important_genes"}),
        ("response", {"roc", "operating_points", "markers", "important_genes"}),
    ],
)
def test_a_report_fits_a_desktop_and_a_phone_and_keeps_text_as_text(tmp_path, task, figures):
    expression, samples, sets = simulated_tables()
    samples = samples.replace({"control": MARKUP, "male": MARKUP})
    tables = (expression.rename(columns={"gene1": f"={MARKUP}"}), samples, sets)
    result = result_of(tmp_path, task, tables, permutations=2, covariates=["sex"], folds=2, caveat=MARKUP)
    result.save(tmp_path := tmp_path / "trial")
    for suffix in ("pdf", "png", "tsv"):
        assert figures <= {path.stem for path in (tmp_path / "figures").glob(f"*.{suffix}")}
    assert not re.search(r'(src|href)="(?!data:)', (tmp_path / "report.html").read_text())

    for width in (1280, 375):
        page = rendered(tmp_path / "report.html", width)
        assert page["title"] == "trial: sigproof report"
        assert page["images"] == len(list((tmp_path / "figures").glob("*.png")))
        assert (page["overflow"], page["broken"]) == (0, 0)
        assert page["answer"] < 400
        assert f"Simulated data. {MARKUP}" in page["text"]
        assert not re.search(r"\bnan\b", page["text"])


def test_the_papers_page_before_any_run(tmp_path):
    config = load_config({}, PROJECT / "config")
    write_overview(config, PROJECT / "resources/published.tsv", tmp_path, [])
    for width in (1280, 375):
        page = rendered(tmp_path / "papers.html", width)
        assert page["overflow"] == 0
        assert all(paper.title in page["text"] for paper in config.papers.values())
