import gzip
import hashlib
import io
import subprocess
import sys
import tarfile

import numpy as np
import pytest

from sigproof.data.files import write_table
from sigproof.datasets.download import (
    PAUSES,
    DownloadError,
    Downloads,
    NotFound,
    geo_url,
    https_url,
    mirrors_in,
)
from sigproof.errors import InputError
from support.geo_files import place
from support.loopback import PAGE, Loopback

URL = "https://archive.invalid/folder/values.txt.gz"
CONTENT = gzip.compress(np.random.default_rng(0).bytes(600_000), mtime=0)
DIGEST = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(tmp_path):
    place(tmp_path / "mirror", URL).write_bytes(CONTENT)
    with Loopback(tmp_path / "mirror") as running:
        yield running


@pytest.fixture
def downloads(tmp_path, server):
    return Downloads(tmp_path / "cache", server.url)


def cached_files(downloads):
    return [path for path in downloads.folder.rglob("*") if path.is_file()]


def test_a_file_is_fetched_once_and_recorded(downloads, server):
    assert downloads.fetch(URL.replace("https", "ftp")).read_bytes() == CONTENT
    again = Downloads(downloads.folder, offline=True)
    assert again.fetch(URL, DIGEST) == downloads.folder / "archive.invalid/folder/values.txt.gz"
    assert server.requests == ["/archive.invalid/folder/values.txt.gz"]
    row = {
        "url": URL,
        "file": "archive.invalid/folder/values.txt.gz",
        "bytes": len(CONTENT),
        "sha256": DIGEST,
        "mirror": server.url,
    }
    assert downloads.record().to_dict("records") == again.record().to_dict("records") == [row]


def test_a_mirror_is_named_until_its_file_is_replaced(downloads, server, tmp_path):
    def named():
        path = downloads.fetch(URL)
        write_table(downloads.record(), tmp_path / "records/values.tsv")
        return path, mirrors_in(tmp_path / "records")

    path, mirrors = named()
    assert mirrors == [server.url]
    path.write_bytes(gzip.compress(b"placed by hand"))
    assert named()[1] == []


@pytest.mark.parametrize("fault", [503, 429, 403, 404, "html", "cut unannounced"])
def test_passing_faults_are_retried_and_lasting_ones_leave_no_file(downloads, server, fault):
    server.fail("values", fault)
    with pytest.raises(DownloadError) as failure:
        downloads.fetch(URL)
    assert f"save {URL} as {downloads.path(URL)}" in str(failure.value)
    assert len(server.requests) == len(PAUSES) + 1
    assert not cached_files(downloads)
    server.mend()
    server.fail("values", fault, times=len(PAUSES))
    assert downloads.fetch(URL).read_bytes() == CONTENT


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("sigproof.datasets.download.time.sleep", taken.append)
    monkeypatch.delenv("SIGPROOF_RETRY_MINUTES")
    return taken


def test_a_false_404_is_waited_out_for_five_minutes(downloads, server, pauses, capsys):
    server.fail("values", 404, times=len(PAUSES))
    assert Downloads(downloads.folder, server.url).fetch(URL).read_bytes() == CONTENT
    assert (sum(pauses), pauses[:4]) == (300, [1, 2, 4, 8])
    assert "answered 404. Trying again for up to 5 minutes." in capsys.readouterr().err


def test_a_server_that_never_answers_is_given_up_soon(tmp_path, pauses):
    with Loopback(tmp_path) as closed:
        pass
    with pytest.raises(DownloadError, match="the connection failed"):
        Downloads(tmp_path, closed.url).fetch(URL)
    assert sum(pauses) == 15


@pytest.mark.parametrize("ranges", [True, False])
def test_a_cut_transfer_goes_on_where_the_server_allows_it(downloads, server, ranges):
    server.ranges = ranges
    server.fail("values", "cut", times=2)
    assert downloads.fetch(URL, DIGEST).read_bytes() == CONTENT
    assert (0 < server.starts[1] < server.starts[2]) if ranges else server.starts == [0, 0, 0]


def test_a_file_that_changes_during_a_cut_is_not_spliced(downloads, server, monkeypatch):
    url, newer = "https://archive.invalid/plain.txt", b"b" * 400_000
    server.files[url] = b"a" * 400_000
    server.fail("plain", "cut", times=1)
    monkeypatch.setattr("sigproof.datasets.download.time.sleep", lambda _: server.files.update({url: newer}))
    assert downloads.fetch(url).read_bytes() == newer


def test_a_transfer_that_is_always_cut_ends_and_leaves_no_file(downloads, server):
    server.fail("values", "cut")
    with pytest.raises(DownloadError, match="the connection failed"):
        downloads.fetch(URL)
    assert not cached_files(downloads)


def test_a_captcha_is_named_and_not_asked_again(downloads, server):
    server.fail("values", "captcha")
    with pytest.raises(DownloadError, match=r"captcha page.*To supply it by hand"):
        downloads.fetch(URL)
    assert len(server.requests) == 1


@pytest.mark.parametrize("fault", [404, 403, 410, 503, "html", "captcha", "cut"])
def test_the_second_address_is_tried_at_once_after_any_failure(downloads, server, fault):
    first = "https://other.invalid/first.gz"
    server.files[first] = CONTENT
    server.fail("first", fault)
    assert downloads.fetch_first(first, URL) == downloads.path(URL)
    assert len(server.requests) == 2
    assert Downloads(downloads.folder, server.url, offline=True).fetch_first(first, URL).exists()
    assert not [path for path in cached_files(downloads) if "first" in path.name]


@pytest.mark.parametrize("fault", [404, 503])
def test_a_failure_names_every_address_that_could_be_supplied_by_hand(downloads, server, fault):
    server.fail("values", fault)
    with pytest.raises(DownloadError) as failure:
        downloads.fetch_first(URL + "x", URL)
    assert isinstance(failure.value, NotFound) == (fault == 404)
    for url in (URL + "x", URL):
        assert f"save {url} as {downloads.path(url)}" in str(failure.value)


def test_requests_say_who_asks(downloads, server):
    downloads.fetch(URL)
    assert server.agents == {"sigproof"}


def test_offline_asks_nobody(downloads, server):
    with pytest.raises(DownloadError, match="has not been downloaded"):
        Downloads(downloads.folder, server.url, offline=True).fetch(URL)
    assert not server.requests


def test_a_pinned_sum_is_enforced_on_new_and_cached_files(downloads):
    with pytest.raises(DownloadError, match="SHA-256"):
        downloads.fetch(URL, "0" * 64)
    assert not cached_files(downloads)
    downloads.fetch(URL)
    with pytest.raises(DownloadError, match="SHA-256"):
        downloads.fetch(URL, "0" * 64)


@pytest.mark.parametrize(
    ("content", "fault"), [(CONTENT[:999], "cut short"), (PAGE, "web page"), (b"", "empty")], ids="123"
)
def test_a_file_placed_by_hand_is_used_and_checked(downloads, server, content, fault):
    place(downloads.folder, URL).write_bytes(CONTENT)
    assert downloads.fetch(URL).read_bytes() == CONTENT
    downloads.path(URL).write_bytes(content)
    with pytest.raises(DownloadError, match=f"values.txt.gz cannot be used: .*{fault}"):
        downloads.fetch(URL)
    assert not server.requests


def test_a_cut_archive_is_refused(downloads):
    url, member, packed = "https://archive.invalid/RAW.tar", tarfile.TarInfo("one"), io.BytesIO()
    member.size = len(CONTENT)
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(member, io.BytesIO(CONTENT))
    place(downloads.folder, url).write_bytes(packed.getvalue()[:100_000])
    with pytest.raises(DownloadError, match="cut short"):
        downloads.fetch(url)


def test_two_processes_may_want_the_same_file(downloads, server):
    code = "import sys; from sigproof.datasets.download import Downloads; Downloads(*sys.argv[1:3]).fetch(sys.argv[3])"
    jobs = [
        subprocess.Popen([sys.executable, "-c", code, downloads.folder, server.url, URL]) for _ in range(2)
    ]
    assert [job.wait() for job in jobs] == [0, 0]
    assert downloads.fetch(URL, DIGEST).read_bytes() == CONTENT


def test_addresses(downloads):
    assert "/series/GSE2nnn/GSE2658/matrix/" in geo_url("GSE2658", "matrix", "x")
    assert "/platforms/GPLnnn/GPL96/annot/" in geo_url("GPL96", "annot", "x")
    retired = "ftp://ftp.ncbi.nlm.nih.gov/pub/geo/DATA/supplementary/series/GSE4107/GSE4107_RAW.tar"
    assert https_url(retired) == geo_url("GSE4107", "suppl", "GSE4107_RAW.tar")
    with pytest.raises(InputError, match="not the https address"):
        downloads.path("https://archive.invalid/../../outside")
