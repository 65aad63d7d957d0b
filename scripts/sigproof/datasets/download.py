"""A cache of downloaded files, each of them whole and checked."""

import hashlib
import json
import logging
import os
import re
import sys
import tarfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
from isal import igzip

from sigproof.data.files import written_whole
from sigproof.data.tables import GZIP_ERRORS
from sigproof.datasets.transfer import Fault, Transfer
from sigproof.errors import InputError

RETRY_SETTING, RETRY_MINUTES = "SIGPROOF_RETRY_MINUTES", 5.0
PAUSES = (1, 2, 4, 8, 15, 30, 60, 60, 60, 60)  # seconds, if the minutes are five
_ROUNDS_WITHOUT_ANSWER = 5  # a machine that is offline should learn it soon
_RETIRED_GEO_PATH = re.compile(r".*/pub/geo/.*/(GS[EM]\d+)/([^/]+)")
_WEB_PAGE = re.compile(rb"\W*(\?xml[^>]*>\s*<)?(!doctype html|html[\s>]|head>)", re.IGNORECASE)

logger = logging.getLogger(__name__)


class DownloadError(InputError):
    """A file could not be had. The message says where to put a copy."""


class NotFound(DownloadError):
    """The server has no such file."""


def retry_minutes(default: float = RETRY_MINUTES) -> float:
    given = os.environ.get(RETRY_SETTING, str(default))
    if not re.fullmatch(r"\d+\.?\d*", given):
        raise InputError(f"{RETRY_SETTING} is {given!r}. Set it to a number of minutes, such as 5.")
    return float(given)


def geo_url(accession: str, folder: str, name: str) -> str:
    """The address of a file of a GEO series, sample or platform."""
    kind = {"GSE": "series", "GSM": "samples", "GPL": "platforms"}[accession[:3]]
    stub = re.sub(r"\d{1,3}$", "nnn", accession)
    return f"https://ftp.ncbi.nlm.nih.gov/geo/{kind}/{stub}/{accession}/{folder}/{name}"


def geo_record_url(accession: str, view: str) -> str:
    """One SOFT record alone, without its family. `view` is `brief` or `data`.

    NCBI exempts scripts from its captcha for addresses of exactly this form.
    """
    return f"https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?targ=self&acc={accession}&form=text&view={view}"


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


def require_data(path: Path) -> None:
    """Servers send pages of their own under the status 200."""
    with path.open("rb") as handle:
        start = handle.read(1 << 16)
    if not start:
        raise Fault("it is empty")
    if _WEB_PAGE.match(start[:512]):
        if b"captcha" in start.lower():
            raise Fault("it is a captcha page, which only a person with a browser may pass", lasting=True)
        raise Fault("it is a web page, not the data")


def sound_digest(path: Path, sha256: str | None) -> str:
    """The SHA-256 of a file that is neither cut short, nor a web page, nor other than the pinned one."""
    require_data(path)
    try:
        if path.suffix == ".gz":
            with igzip.open(path) as packed:
                while packed.read(1 << 20):
                    pass
        elif path.suffix == ".tar":
            with tarfile.open(path) as archive:
                archive.getmembers()
    except (tarfile.TarError, *GZIP_ERRORS) as error:
        raise Fault(f"it is cut short or damaged ({error})") from error
    with path.open("rb") as handle:
        digest = hashlib.file_digest(handle, "sha256").hexdigest()
    if sha256 and digest != sha256:
        raise Fault(f"its SHA-256 is {digest}, not {sha256}")
    return digest


@contextmanager
def _scratch_file(path: Path) -> Iterator[Path]:
    """A name beside `path`, with the same suffix, that no other process uses."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def _without_password(url: str) -> str:
    return re.sub("//[^/]*@", "//", url)


def _note_mirror(path: Path, digest: str, mirror: str | None) -> None:
    """A cached file outlives the `mirror` setting, and may not be the source's."""
    note = path.with_name(f".{path.name}.mirror")
    if mirror:
        note.write_text(f"{digest} {_without_password(mirror)}", encoding="utf-8")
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
    A failed download is tried again for `minutes`, by default those of SIGPROOF_RETRY_MINUTES.
    """

    def __init__(
        self,
        folder: Path | str,
        mirror: str | None = None,
        offline: bool = False,
        minutes: float | None = None,
    ) -> None:
        self.folder, self.mirror, self.offline = Path(folder), mirror, offline
        self.minutes = retry_minutes() if minutes is None else minutes
        self._fetched: dict[str, tuple[str, int, str, str]] = {}

    def path(self, url: str) -> Path:
        return self.folder / relative_path(url)

    def fetch(self, url: str, sha256: str | None = None) -> Path:
        """The cached file, downloaded first if need be."""
        return self.fetch_first(url, sha256=sha256)

    def fetch_first(self, *urls: str, sha256: str | None = None, patient: bool = True) -> Path:
        """One of several addresses for the same data: one that is cached, or else the first that serves it.

        Unless `patient`, each is asked once.
        """
        addresses = list(map(https_url, urls))
        if cached := [url for url in addresses if self.path(url).exists()]:
            url, digest = cached[0], self._cached_digest(cached[0], sha256)
        else:
            url, digest = self._download(addresses, sha256, patient)
        path = self.path(url)
        self._fetched[url] = (
            relative_path(url).as_posix(),
            path.stat().st_size,
            digest,
            _mirror_of(path, digest),
        )
        return path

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
            return self._remember(path, sound_digest(path, sha256))
        except Fault as fault:
            raise DownloadError(
                f"{path} cannot be used: {fault}. Delete it, or replace it with a copy of {url}."
            ) from None

    def cure(self, urls: Sequence[str]) -> str:
        # Only one of the addresses may exist, and nothing says which.
        places = (f"save {url} as {self.path(url).absolute()}" for url in urls)
        return "To supply it by hand, " + "\nIf there is no such file, ".join(places)

    def _receive(self, url: str, transfer: Transfer, partial: Path, sha256: str | None) -> str:
        transfer.receive(partial)
        return sound_digest(partial, sha256)

    def _download(self, urls: Sequence[str], sha256: str | None, patient: bool) -> tuple[str, str]:
        """The address that served the file, and its SHA-256. Each round asks every address in turn."""
        if self.offline:
            raise DownloadError(f"{self.path(urls[0]).name} has not been downloaded. {self.cure(urls)}")
        transfers = {
            url: Transfer(f"{self.mirror.rstrip('/')}/{url.split('://', 1)[1]}" if self.mirror else url)
            for url in urls
        }
        faults: dict[str, Fault] = {}
        with ExitStack() as cleanup:
            partials = {url: cleanup.enter_context(_scratch_file(self.path(url))) for url in urls}
            rounds = furthest = 0
            while True:
                for url in [url for url in urls if not (url in faults and faults[url].lasting)]:
                    try:
                        digest = self._receive(url, transfers[url], partials[url], sha256)
                    except Fault as fault:
                        faults[url] = fault
                        logger.info("%s: %s", url, fault)
                    else:
                        _note_mirror(self.path(url), digest, self.mirror)
                        return url, self._remember(partials[url].replace(self.path(url)), digest)
                kept = max(transfers[url].kept_bytes(partials[url]) for url in urls)
                rounds, furthest = (1, kept) if kept > furthest else (rounds + 1, furthest)
                answered = any(transfer.answered for transfer in transfers.values())
                most = len(PAUSES) + 1 if answered else _ROUNDS_WITHOUT_ANSWER
                if not patient or rounds >= most or all(fault.lasting for fault in faults.values()):
                    raise self._failure(faults, transfers, rounds)
                if rounds == _ROUNDS_WITHOUT_ANSWER and self.minutes:
                    wait = f"Trying again for up to {self.minutes:g} minutes."
                    print(f"{urls[0]}: {faults[urls[0]]}. {wait}", file=sys.stderr)
                time.sleep(PAUSES[rounds - 1] * self.minutes / RETRY_MINUTES)

    def _failure(
        self, faults: Mapping[str, Fault], transfers: Mapping[str, Transfer], rounds: int
    ) -> DownloadError:
        reasons = "; nor ".join(
            f"{_without_password(transfers[url].source)}: {fault}" for url, fault in faults.items()
        )
        kind = NotFound if all(fault.status == 404 for fault in faults.values()) else DownloadError
        attempts = f" ({rounds} attempts)" * (rounds > 1)
        return kind(f"Could not download {reasons}{attempts}. {self.cure(list(faults))}")
