"""Bringing one address's bytes into a file, over as many requests as it takes."""

from pathlib import Path

TIMEOUT_SECONDS = 60
# The Gene Ontology's servers have refused Python's default agent. Byte ranges need the file as it is stored.
_HEADERS = {"User-Agent": "sigproof", "Accept-Encoding": "identity"}
_PASSING_STATUSES = (403, 404, 408, 416, 429)  # and 5xx. NCBI's 403s and 404s come and go.


class Fault(Exception):
    """Why an attempt failed. A `lasting` fault is not worth another."""

    def __init__(self, reason: str, lasting: bool = False, status: int | None = None) -> None:
        super().__init__(reason)
        self.lasting, self.status = lasting, status


class Transfer:
    """Each call of `receive` is one request, which goes on where the last was cut if the server allows it."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.answered = False  # whether a server has ever replied
        self.size: int | None = None  # of the whole file, if the server has said
        self._version: str | None = None  # set while the bytes in hand can be added to

    def receive(self, partial: Path, most_bytes: float = float("inf")) -> bool:
        """Return whether the file is whole, rather than stopped after `most_bytes`."""
        import requests
        from tqdm import tqdm

        held = self.kept_bytes(partial)
        rest = {"Range": f"bytes={held}-", "If-Range": str(self._version)} if held else {}
        try:
            with requests.get(
                self.source, headers=_HEADERS | rest, timeout=TIMEOUT_SECONDS, stream=True
            ) as reply:
                self.answered, status, headers = True, reply.status_code, reply.headers
                if status == 200:
                    held, plain = 0, "Content-Encoding" not in headers
                    self._version = headers.get("Last-Modified", headers.get("ETag")) if plain else None
                    length = headers.get("Content-Length", "")
                    self.size = int(length) if length.isdecimal() else None
                elif not (status == 206 and headers.get("Content-Range", "").startswith(f"bytes {held}-")):
                    self._version = None if status in (206, 416) else self._version
                    lasting = 400 <= status < 500 and status not in _PASSING_STATUSES
                    raise Fault(f"the server answered {status}", lasting, status)
                name = self.source.rpartition("/")[2]
                bar = tqdm(
                    desc=name, total=self.size, initial=held, unit="B", unit_scale=True, disable=None, delay=2
                )
                with bar, partial.open("ab" if held else "wb") as file:
                    for block in reply.iter_content(1 << 16):
                        bar.update(file.write(block))
                        if file.tell() > most_bytes:
                            return False
        except requests.RequestException as error:
            raise Fault(f"the connection failed ({type(error).__name__})") from None
        self._version = None
        return True

    def kept_bytes(self, partial: Path) -> int:
        """What the next request need not fetch again."""
        return partial.stat().st_size if self._version else 0
