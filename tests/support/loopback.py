"""A web server on 127.0.0.1 that serves a mirror folder, and fails on request."""

import re
import threading
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from sigproof.datasets.download import relative_path

PAGE = b"<!DOCTYPE html>\n<html><body>The service is busy.</body></html>"
CAPTCHA = b"<!doctype html><html><head><script src='/recaptcha/api.js'></script></head></html>"


class Loopback:
    """`with Loopback(folder) as server:` gives `server.url` for the `mirror` setting.

    `files` has contents by https address, which are served in place of the folder's. `server.requests` lists the
    paths asked for, `server.starts` the byte at which each answer began, and `server.agents` holds who asked.
    """

    def __init__(self, folder, files=None, ranges=True):
        self.folder, self.files, self.ranges = Path(folder), dict(files or {}), ranges
        self.requests, self.starts, self._faults = [], [], []
        self.agents, self._lock = set(), threading.Lock()

    def fail(self, part, fault, times=None):
        """Answer paths that hold `part` with a status such as 404 or 503, "html", "captcha" or "cut".

        "cut" stops halfway through the announced length; "cut unannounced" gives no length. The fault lasts
        for `times` requests, or until `mend`.
        """
        self._faults.append([part, fault, float("inf") if times is None else times])

    def mend(self):
        self._faults.clear()

    def _fault(self, path):
        with self._lock:
            self.requests.append(path)
            for entry in self._faults:
                if entry[0] in path and entry[2] > 0:
                    entry[2] -= 1
                    return entry[1]
        return None

    def _content(self, url):
        file = self.folder / relative_path(url)
        return self.files[url] if url in self.files else file.read_bytes() if file.is_file() else None

    def __enter__(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                server.agents.add(self.headers["User-Agent"])
                fault, content = server._fault(self.path), server._content(f"https:/{self.path}")
                if isinstance(fault, int) or content is None:
                    self.send_error(fault if isinstance(fault, int) else 404)
                    return
                content = {"html": PAGE, "captcha": CAPTCHA}.get(fault, content)
                version, asked = (
                    f'"{zlib.crc32(content)}"',
                    re.fullmatch(r"bytes=(\d+)-", self.headers["Range"] or ""),
                )
                start = (
                    int(asked[1]) if server.ranges and asked and self.headers["If-Range"] == version else 0
                )
                server.starts.append(start)
                self.send_response(206 if start else 200)
                self.send_header("ETag", version)
                if start:
                    self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
                if fault != "cut unannounced":
                    self.send_header("Content-Length", str(len(content) - start))
                self.end_headers()
                stop = (start + len(content)) // 2 if str(fault).startswith("cut") else None
                with suppress(ConnectionError):  # a preview hangs up early
                    self.wfile.write(content[start:stop])

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
