"""How a job tells the workflow about a failure that the user can cure."""

import errno
import os
from pathlib import Path

from sigproof.errors import MISTAKE_MARK

# A full disk takes the log with it, so the exit status has to say what happened.
MISTAKE_STATUS, NO_ROOM_STATUS = os.EX_DATAERR, os.EX_IOERR
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def says_no_room(error: object) -> bool:
    """Libraries wrap these errors in many ways, but keep their number in the text."""
    return any(f"[errno {number}]" in str(error).lower() for number in _NO_ROOM)


def no_room(folder: Path) -> str:
    return (
        "There is no room to write: the disk is full, or a quota or size limit is reached. "
        f"Make room in {folder.absolute()} (and in the home and temporary folders, if they are full) "
        "and run the same command again. Finished steps are kept."
    )


def mistake_in(log: Path, since: float) -> str:
    """The user's mistake that a job has left in its log since that time, or ""."""
    if not log.is_file() or log.stat().st_mtime < since:
        return ""
    return log.read_text(encoding="utf-8", errors="replace").partition(f"\n{MISTAKE_MARK}")[2].strip()
