"""Downloads that stop early, to check a source without fetching it."""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path

from isal import igzip

from sigproof.datasets.download import DownloadError, Downloads, https_url, require_data, sound_digest
from sigproof.datasets.transfer import Fault, Transfer

START_BYTES = 1 << 19  # several times the longest header of a series matrix
_USELESS_IN_PART = re.compile(r"\.(xlsx?|rda|rdata|r)(\.gz)?$", re.IGNORECASE)
_TABLE_BEGIN, _TABLE_END = b"!series_matrix_table_begin", b"!series_matrix_table_end\n"


def _close_off(path: Path) -> None:
    """Make the start of a table a whole, shorter one."""
    require_data(path)
    start, packed = path.read_bytes(), path.suffix == ".gz"
    try:
        text = zlib.decompressobj(wbits=31).decompress(start, 100 * len(start)) if packed else start
    except zlib.error as error:
        raise Fault(f"it is damaged ({error})") from error
    text = text[: text.rfind(b"\n") + 1] or text
    text += _TABLE_END * (_TABLE_BEGIN in text and _TABLE_END.strip() not in text)
    path.write_bytes(igzip.compress(text, 1) if packed else text)


class Preview(Downloads):
    """Keeps in the scratch `folder` the first `most_bytes` of each table. `cache` is only read."""

    def __init__(self, folder: Path, cache: Downloads) -> None:
        super().__init__(folder, cache.mirror, minutes=cache.minutes)
        self.cache, self.most_bytes = cache, START_BYTES
        self.sizes: dict[
            str, int | None
        ] = {}  # by address that has answered; None if the server does not say
        self.shortened: set[str] = set()
        self.asked: dict[
            str, DownloadError | None
        ] = {}  # by address, with any failure that the cache made up for
        self._failed: dict[tuple[str, ...], DownloadError] = {}

    def cure(self, urls: Sequence[str]) -> str:
        return self.cache.cure(urls)

    def _receive(self, url: str, transfer: Transfer, partial: Path, sha256: str | None) -> str:
        if transfer.receive(partial, float("inf") if _USELESS_IN_PART.search(url) else self.most_bytes):
            self.sizes[url] = partial.stat().st_size
            return sound_digest(partial, sha256)
        _close_off(partial)
        self.sizes[url] = transfer.size
        self.shortened.add(url)
        return ""

    def fetch_first(self, *urls: str, sha256: str | None = None, patient: bool = True) -> Path:
        addresses = tuple(map(https_url, urls))
        try:
            if addresses in self._failed:
                raise self._failed[addresses]
            path = super().fetch_first(*urls, sha256=sha256, patient=patient)
        except DownloadError as error:
            if patient:
                self._failed[addresses] = error
            if not (held := [url for url in addresses if self.cache.path(url).exists()]):
                raise
            self.asked[held[0]] = error
            return self.cache.path(held[0])
        self.asked[next(url for url in addresses if self.path(url) == path)] = None
        return path
