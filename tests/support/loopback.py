"""A web server on 127.0.0.1 that serves a mirror folder, and fails on request."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from sigproof.datasets.download import relative_path

PAGE = b"<!DOCTYPE html>\n<html><body>The service is busy.</body></html>"


class Loopback:
    """`with Loopback(folder) as server:` gives `server.url` for the `mirror` setting.

    `server.requests` lists the paths asked for, and `server.agents` holds who asked.
    """

    def __init__(self, folder):
        self.folder, self.requests, self._faults = Path(folder), [], []
        self.agents, self._lock = set(), threading.Lock()

    def fail(self, part, fault, times=None):
        """Answer paths that hold `part` with a status such as 404 or 503, "html" or "cut".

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

    def __enter__(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                server.agents.add(self.headers["User-Agent"])
                fault, file = server._fault(self.path), server.folder / relative_path(f"https:/{self.path}")
                if isinstance(fault, int) or not file.is_file():
                    self.send_error(fault if isinstance(fault, int) else 404)
                    return
                size = len(PAGE) if fault == "html" else file.stat().st_size
                self.send_response(200)
                if fault != "cut unannounced":
                    self.send_header("Content-Length", str(size))
                self.end_headers()
                with file.open("rb") as content:
                    if fault:
                        self.wfile.write(PAGE if fault == "html" else content.read(size // 2))
                    else:
                        shutil.copyfileobj(content, self.wfile)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
