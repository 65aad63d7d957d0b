"""Asking a real browser about a page."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

# Chromium's smallest window is wider than a phone, so the page is opened inside a frame.
FRAME = """<meta charset="utf-8"><script>function ask(page) {{ {script} }}</script>
<iframe src="{page}" width="{width}" height="800"
  onload="document.body.textContent = JSON.stringify(ask(this.contentDocument))"></iframe>"""
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--allow-file-access-from-files",
]


def asked(page, script, width=1280):
    """What `script`, the body of a function of the document `page`, returns."""
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH")
    frame = page.with_name("frame.html")
    frame.write_text(FRAME.format(page=page.name, width=width, script=script))
    flags = [*FLAGS, f"--user-data-dir={page.parent / 'browser'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    shown = subprocess.run(
        [chromium, *flags, "--dump-dom", frame.as_uri()], capture_output=True, text=True, timeout=120
    )
    text = re.search(r"<body>(.*)</body>", shown.stdout, re.DOTALL)[1]
    return json.loads(html.unescape(text))
