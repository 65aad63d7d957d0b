"""Writing a study's results into its folder, without losing anything that was there."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from sigproof.data.files import written_whole

EARLIER = "earlier"
# What each stage writes, in order. Running a stage again outdates its own files and all that come after.
STAGES = ("splits", "predictions", "metrics", "report")
_USUAL = {
    "predictions": ["predictions.tsv"],
    "metrics": ["metrics.tsv"],
    "report": ["report.html", "verdict.json"],
}


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


class ResultsFolder:
    """It records what it writes, so it can tell its own files from those that the user added or changed."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)

    def _record(self, stage: str) -> Path:
        return self.path / "work/written" / f"{stage}.json"

    def _written(self, stage: str) -> dict[str, str]:
        with suppress(FileNotFoundError):
            return json.loads(self._record(stage).read_bytes())
        return {}

    def _set_aside(self, name: str, for_good: bool) -> None:
        """Move a file to earlier/. One that is kept for good gets a name that no other content can have."""
        with suppress(FileNotFoundError):  # jobs may do this at the same time
            source, target = self.path / name, self.path / EARLIER / name
            if (digest := _digest(source.read_bytes())) and for_good:
                target = target.with_stem(f"{target.stem}-{digest[:8]}")
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)

    def _is_as_written(self, name: str, digest: str | None) -> bool:
        with suppress(FileNotFoundError):
            return _digest((self.path / name).read_bytes()) == digest
        return True

    def withdraw_from(self, stage: str) -> None:
        """So that old results cannot pass for current ones if the run fails."""
        for later in STAGES[STAGES.index(stage) :]:
            written = self._written(later)
            for name in {*written, *_USUAL.get(later, ())}:
                self._set_aside(name, not self._is_as_written(name, written.get(name)))

    def write(self, stage: str, files: Mapping[str, bytes]) -> None:
        self.withdraw_from(stage)
        self._put(stage, files)

    def _put(self, stage: str, files: Mapping[str, bytes]) -> None:
        digests = {name: _digest(content) for name, content in files.items()}
        for name in files:
            if not self._is_as_written(name, digests[name]):
                self._set_aside(name, for_good=True)
        contents = {self.path / name: content for name, content in files.items()}
        for path, content in ({self._record(stage): json.dumps(digests).encode()} | contents).items():
            with written_whole(path) as partial:
                partial.write_bytes(content)

    def write_signatures(self, stage: str, files: Mapping[str, bytes], ours: str) -> None:
        """A signature is never destroyed. `ours` matches the names that this stage may have written before."""
        named = (
            f"signatures/{path.name}"
            for path in self.path.glob("signatures/*")
            if re.fullmatch(ours, path.name)
        )
        for name in {*self._written(stage), *named} - files.keys():
            self._set_aside(name, for_good=True)
        self._put(stage, files)
