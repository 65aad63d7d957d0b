"""The tutorial and its notebook, run as they are written. GEO is played by SurvSet's copy of GSE10846."""

import os
import re
import sys
from io import StringIO
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from sigproof.datasets.bundled import survset_cohort
from sigproof.datasets.download import geo_url
from support.geo_cohorts import cells, gsm
from support.geo_files import place, write_series_matrix
from support.loopback import Loopback
from support.system import call
from support.workflow import PROJECT, read_tsv

PAGE, NOTEBOOK = PROJECT / "docs/tutorial.md", PROJECT / "docs/tutorial.ipynb"
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Turns the addresses in a text into the local server's."""
    expression, outcomes = survset_cohort("chop")
    clinical = {
        "Follow up status": outcomes["event"].map({1: "DEAD", 0: "ALIVE"}),
        "Follow up years": outcomes["time"],
        "Chemotherapy": ["CHOP-Like Regimen"] * 181 + ["R-CHOP-Like Regimen"] * 233,
        "ECOG performance status": [0, 1] * 207,  # made up: only its name matters, to `init`
    }
    mirror = tmp_path_factory.mktemp("mirror")
    write_series_matrix(
        place(mirror, geo_url("GSE10846", "matrix", "GSE10846_series_matrix.txt.gz")),
        expression.set_axis(gsm(274895, 414)),
        cells(pd.DataFrame(clinical).add_prefix("Clinical info: ")),
    )
    with Loopback(mirror) as server:
        yield lambda text: text.replace("https://", f"{server.url}/")


def assert_shows_rows_of(page, table):
    """The page's table that starts with the same column is the first rows of this one, rounded."""
    text = re.search(rf"^\| `{table.columns[0]}` \| `.*?\n\n", page.read_text(), re.MULTILINE | re.DOTALL)[0]
    header, _, *rows = (line.strip("| ").split(" | ") for line in text.replace("`", "").strip().splitlines())
    for row, found in zip(rows, table[header].to_numpy().tolist(), strict=False):
        for shown, value in zip(row, found, strict=True):
            decimals = len(shown.partition(".")[2])
            assert shown == (f"{value:.{decimals}f}" if isinstance(value, float) else str(value)), page


@pytest.mark.slow
def test_the_tutorial_prints_what_it_shows(served, tmp_path):
    printed = ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(), re.DOTALL):
        if language == "yaml":
            (tmp_path / "study.yaml").write_text(block)
        elif language == "sh":
            printed = call(["sh", "-ec", served(block)], tmp_path, env=ENVIRONMENT)
        else:
            for line in block.splitlines():
                assert line.strip(" …") in printed
    assert_shows_rows_of(PAGE, read_tsv(StringIO(printed)))

    # The example's survival study has the same training patients.
    results, readme = tmp_path / "results/lymphoma", PROJECT / "README.md"
    for page in (readme, PROJECT / "docs/signatures.md"):
        assert_shows_rows_of(page, read_tsv(results / "signatures/panel.tsv"))
    for sentence in re.search(r"^> \*\*.*\*\* (.*)", readme.read_text(), re.MULTILINE)[1].split(". "):
        assert sentence in (results / "verdict.json").read_text()


def test_the_notebook_is_valid_and_has_no_outputs():
    notebook = nbformat.read(NOTEBOOK, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)


@pytest.mark.slow
def test_the_notebook_gives_the_tutorials_answer_and_score(served, tmp_path):
    code = [cell.source for cell in nbformat.read(NOTEBOOK, 4).cells if cell.cell_type == "code"]
    code += ["panel.predict(patient, times=[2, 5]).to_csv('scored.tsv', sep='\\t')"]
    printed = call([sys.executable, "-c", served("\n".join(code))], tmp_path)
    headline = next(line for line in printed.splitlines() if line.startswith("Expression"))
    assert headline in PAGE.read_text()
    assert headline in (tmp_path / "results/lymphoma/report.html").read_text()
    assert_shows_rows_of(PAGE, read_tsv(tmp_path / "scored.tsv"))
