"""A cache of downloaded files, each of them whole and checked."""

import json
import re
import tarfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
from isal import igzip

from sigproof.data.files import written_whole
from sigproof.data.tables import GZIP_ERRORS
from sigproof.errors import InputError

ATTEMPTS = 5
TIMEOUT_SECONDS = 60
_PASSING_STATUSES = (403, 408, 429, 500, 502, 503, 504)  # NCBI's 403 comes and goes
_HEADERS = {"User-Agent": "sigproof"}  # the Gene Ontology's servers have refused Python's default one
_RETIRED_GEO_PATH = re.compile(r".*/pub/geo/.*/(GS[EM]\d+)/([^/]+)")
_WEB_PAGE = re.compile(rb"\W*(\?xml[^>]*>\s*<)?(!doctype html|html[\s>]|head>)", re.IGNORECASE)


class DownloadError(InputError):
    """A file could not be had. The message says where to put a copy."""


class NotFound(DownloadError):
    """The server has no such file."""


class _Unsound(Exception):
    """What is wrong with a file's content."""


def geo_url(accession: str, folder: str, name: str) -> str:
    """The address of a file of a GEO series, sample or platform."""
    kind = {"GSE": "series", "GSM": "samples", "GPL": "platforms"}[accession[:3]]
    stub = re.sub(r"\d{1,3}$", "nnn", accession)
    return f"https://ftp.ncbi.nlm.nih.gov/geo/{kind}/{stub}/{accession}/{folder}/{name}"


def geo_record_url(accession: str, view: str) -> str:
    """One SOFT record alone, without its family. `view` is `brief` or `data`."""
    return f"https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?acc={accession}&targ=self&view={view}&form=text"


def https_url(url: str) -> str:
    """GEO's headers give ftp:// links, and old records a path that has since moved."""
    if retired := _RETIRED_GEO_PATH.fullmatch(url):
        return geo_url(retired[1], "suppl", retired[2])
    return re.sub("^ftp://", "https://", url)


def relative_path(url: str) -> Path:
    """host/path: where a file lies in the cache. A query becomes part of the name."""
    parts = urlsplit(https_url(url))
    query = "_" + re.sub(r"[^\w.-]", "_", parts.query) if parts.query else ""
    path = Path(parts.netloc.replace(":", "_"), parts.path.lstrip("/") + query)
    if parts.scheme not in ("http", "https") or not parts.netloc or ".." in path.parts:
        raise InputError(f"{url!r} is not the https address of a file.")
    return path


def _sound_digest(path: Path, sha256: str | None) -> str:
    """The SHA-256 of a file that is neither cut short, nor a web page, nor other than the pinned one."""
    import pooch

    with path.open("rb") as handle:
        start = handle.read(512)
    if not start or _WEB_PAGE.match(start):
        raise _Unsound("it is a web page, not the data" if start else "it is empty")
    try:
        if path.suffix == ".gz":
            with igzip.open(path) as packed:
                while packed.read(1 << 20):
                    pass
        elif path.suffix == ".tar":
            with tarfile.open(path) as archive:
                archive.getmembers()
    except (tarfile.TarError, *GZIP_ERRORS) as error:
        raise _Unsound(f"it is cut short or damaged ({error})") from error
    digest: str = pooch.file_hash(str(path))
    if sha256 and digest != sha256:
        raise _Unsound(f"its SHA-256 is {digest}, not {sha256}")
    return digest


def _note_mirror(path: Path, digest: str, mirror: str | None) -> None:
    """A cached file outlives the `mirror` setting, and may not be the source's."""
    note = path.with_name(f".{path.name}.mirror")
    if mirror:
        note.write_text(f"{digest} {re.sub('//[^/]*@', '//', mirror)}", encoding="utf-8")  # less any password
    else:
        note.unlink(missing_ok=True)


def _mirror_of(path: Path, digest: str) -> str:
    note = path.with_name(f".{path.name}.mirror")
    return note.read_text(encoding="utf-8").partition(f"{digest} ")[2] if note.exists() else ""


def mirrors_in(records: Path) -> list[str]:
    """The mirrors that the records in this folder name."""
    tables = (pd.read_csv(path, sep="\t") for path in records.rglob("*.tsv"))
    return sorted({mirror for table in tables if "mirror" in table for mirror in table["mirror"].dropna()})


class Downloads:
    """Files cached as `folder`/host/path.

    With a `mirror`, https://host/path is asked of <mirror>/host/path. With `offline`, only the cache is read.
    `wait` is the pause in seconds before the second attempt, and doubles with each further one.
    """

    def __init__(
        self, folder: Path | str, mirror: str | None = None, offline: bool = False, wait: float = 1.0
    ) -> None:
        self.folder, self.mirror, self.offline, self.wait = Path(folder), mirror, offline, wait
        self._fetched: dict[str, tuple[str, int, str, str]] = {}

    def path(self, url: str) -> Path:
        return self.folder / relative_path(url)

    def fetch(self, url: str, sha256: str | None = None) -> Path:
        """The cached file, downloaded first if need be."""
        url, path = https_url(url), self.path(url)
        digest = self._cached_digest(url, sha256) if path.exists() else self._download(url, sha256)
        self._fetched[url] = (
            relative_path(url).as_posix(),
            path.stat().st_size,
            digest,
            _mirror_of(path, digest),
        )
        return path

    def fetch_first(self, *urls: str) -> Path:
        """One of several addresses for the same data: one that is cached, or else the first that exists."""
        if cached := [url for url in urls if self.path(url).exists()]:
            return self.fetch(cached[0])
        first, *others = urls
        try:
            return self.fetch(first)
        except NotFound as absent:
            if others:
                with suppress(NotFound):
                    return self.fetch_first(*others)
            failure: DownloadError = absent
        except DownloadError as error:
            failure = error
        # Only one of the addresses may exist, and nothing says which.
        cures = (f"\nIf there is no such file, save {url} as {self.path(url).absolute()}" for url in others)
        raise type(failure)(f"{failure}{''.join(cures)}")

    def record(self) -> pd.DataFrame:
        """`url`, `file` (within the folder), `bytes`, `sha256` and any `mirror` of all that this object has fetched."""
        rows = [(url, *facts) for url, facts in sorted(self._fetched.items())]
        return pd.DataFrame(rows, columns=["url", "file", "bytes", "sha256", "mirror"])

    def _note(self, path: Path) -> tuple[Path, list[int]]:
        """Where the outcome of a file's check is kept, and the state of the file to which it applies."""
        return path.with_name(f".{path.name}.checked"), [path.stat().st_size, path.stat().st_mtime_ns]

    def _remember(self, path: Path, digest: str) -> str:
        note, state = self._note(path)
        with suppress(OSError), written_whole(note) as partial:  # a shared cache may be read-only
            partial.write_text(json.dumps([state, digest]))
        return digest

    def _cached_digest(self, url: str, sha256: str | None) -> str:
        path = self.path(url)
        note, state = self._note(path)
        with suppress(OSError, ValueError):
            checked_state, digest = json.loads(note.read_text())
            if checked_state == state and sha256 in (None, digest):
                return str(digest)
        try:
            return self._remember(path, _sound_digest(path, sha256))
        except _Unsound as fault:
            raise DownloadError(
                f"{path} cannot be used: {fault}. Delete it, or replace it with a copy of {url}."
            ) from None

    def _download(self, url: str, sha256: str | None) -> str:
        path = self.path(url)
        cure = f"To supply it by hand, save {url} as {path.absolute()}"
        if self.offline:
            raise DownloadError(f"{path.name} has not been downloaded. {cure}")

        import pooch
        import requests
        from tqdm import tqdm

        source = f"{self.mirror.rstrip('/')}/{url.split('://', 1)[1]}" if self.mirror else url
        for attempt in range(ATTEMPTS):
            time.sleep(self.wait * 2 ** (attempt - 1) if attempt else 0)
            bar = tqdm(desc=path.name, total=1, unit="B", unit_scale=True, disable=None)
            transfer = pooch.HTTPDownloader(
                bar, chunk_size=1 << 16, timeout=TIMEOUT_SECONDS, headers=_HEADERS
            )
            try:
                with bar, written_whole(path) as partial:
                    transfer(source, partial, None)
                    digest = _sound_digest(partial, sha256)
                    _note_mirror(path, digest, self.mirror)
                return self._remember(path, digest)
            except requests.HTTPError as error:
                status = error.response.status_code
                reason = f"the server answered {status}"
                if status not in _PASSING_STATUSES:
                    kind = NotFound if status == 404 else DownloadError
                    raise kind(f"Could not download {source}: {reason}. {cure}") from None
            except requests.RequestException as error:
                reason = f"the connection failed ({type(error).__name__})"
            except _Unsound as fault:
                reason = str(fault)
        raise DownloadError(f"Could not download {source} in {ATTEMPTS} attempts: {reason}. {cure}")
