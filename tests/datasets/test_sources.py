import re

import numpy as np
import pandas as pd
import pytest

from sigproof.commands.cli import main
from sigproof.datasets.download import Downloads
from sigproof.datasets.preview import START_BYTES, Preview
from support import geo_layouts as layouts
from support.geo_files import place
from support.loopback import Loopback

LYMPHOMA = f"{layouts.GEO}/series/GSE23nnn/GSE23501/matrix/GSE23501_series_matrix.txt.gz"


@pytest.fixture
def check(tmp_path, capsys):
    def checked(server, *arguments):
        status = main(["sources", *arguments, "--mirror", server.url, "--directory", str(tmp_path)])
        printed = "".join(capsys.readouterr())
        return status, dict(map(reversed, re.findall(r"^(\w+) +(\S+(?: \w+)?)  ", printed, re.M))), printed

    return checked


@pytest.mark.slow
def test_every_source_gets_a_line_and_nothing_is_kept(tree, check, tmp_path):
    with Loopback(tree) as server:
        status, states, printed = check(server)
    assert (status, len(states), states.pop("commpass"), states.pop("mmrf")) == (0, 22, "yours", "yours"), (
        printed
    )
    assert set(states.values()) == {"ok"}, printed
    assert not list(tmp_path.iterdir())
    served = (place(tree, f"https:/{path}") for path in set(server.requests))
    total = sum(path.stat().st_size for path in served if path.exists())
    assert f"In all: {total / 1e6:.1f} MB to download." in printed


def test_a_mismatch_shows_what_was_found_and_the_mend_works(tree, check, tmp_path):
    files = layouts.gse23501(code_os=None, vital_status=np.repeat(["dead", "alive"], [13, 56]))
    with Loopback(tree, files) as server:
        status, states, printed = check(server, "mosquera2020")
        assert (status, states) == (
            1,
            {"gse10846": "ok", "gse23501": "FAILS", "NCBI Gene": "ok", "GPL570": "ok"},
        )
        assert "vital_status: alive × 56, dead × 13" in printed
        mend = re.search(r"(?s) +datasets:.*?(?=\n\S)", printed)[0]
        (tmp_path / "mend.yaml").write_text(mend)
        status, states, printed = check(server, "mosquera2020", "--configfile", str(tmp_path / "mend.yaml"))
    assert (status, states["gse23501"]) == (0, "differs")
    assert "69 samples; no column age" in printed


def test_a_file_placed_by_hand_makes_up_for_a_captcha(tree, check, tmp_path):
    with Loopback(tree) as server:
        server.fail("GSE23501", "captcha")
        status, _, printed = check(server, "mosquera2020")
        assert status == 1 and "captcha page" in printed
        cached = place(tmp_path / "resources/downloads", LYMPHOMA)
        assert f"as {cached}" in printed
        cached.write_bytes(place(tree, LYMPHOMA).read_bytes())
        status, _, printed = check(server, "mosquera2020")
    assert status == 0 and "69 samples; nothing to download; read from the cache" in printed


def test_only_the_start_of_a_large_table_is_fetched(tmp_path):
    from sigproof.data.series_matrix import read_series_matrix

    values = pd.DataFrame(np.random.default_rng(0).random((20_000, 10))).add_prefix("GSM")
    content = layouts.series_matrix(pd.DataFrame({"age": 50}, values.columns), "GPL570", values=values)
    with Loopback(tmp_path, {LYMPHOMA: content}) as server:
        preview = Preview(tmp_path / "scratch", Downloads(tmp_path / "cache", server.url))
        matrix = read_series_matrix(preview.fetch(LYMPHOMA))
    assert preview.sizes == {LYMPHOMA: len(content)} and len(content) > 3 * START_BYTES
    assert 1000 < matrix.expression.shape[1] < 8000
    np.testing.assert_allclose(matrix.expression.T, values[: matrix.expression.shape[1]])


def test_an_unknown_paper_is_named(check, tmp_path):
    with Loopback(tmp_path) as server:
        status, _, printed = check(server, "sun2091")
    assert (status, server.requests) == (1, []) and "Did you mean 'sun2019'" in printed
