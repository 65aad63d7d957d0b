"""What the page and the Word file are both made from. All text is plain, so each escapes it in its own way."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sigproof.tasks.shown.view import Grid


class Bullets(NamedTuple):
    lines: list[str]


class Captioned(NamedTuple):
    """A figure, or a table."""

    title: str
    note: str
    leading: bool = False  # shown without a click
    grid: Grid | None = None
    file: str = ""  # of a figure, without its suffix
    images: dict[str, bytes] = {}  # by suffix
    inches: tuple[float, float] = (0, 0)


@dataclass
class Section:
    title: str
    blocks: list["str | Bullets | Captioned | Section"] = field(default_factory=list)
    folded: bool = False

    def texts(self) -> Iterator[str]:
        """Its paragraphs and captions."""
        for block in self.blocks:
            if isinstance(block, Section):
                yield from block.texts()
            elif not isinstance(block, Bullets):
                yield block if isinstance(block, str) else block.note


@dataclass
class Document:
    title: str
    summary: str
    caveats: list[str]
    answer: str  # yes, no, inconclusive or none
    headline: str
    evidence: list[str]
    doubts: list[str]
    sections: list[Section]
