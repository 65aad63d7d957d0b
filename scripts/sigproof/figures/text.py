"""Text in figures and documents."""

import atexit
import re
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_USUAL = frozenset(map(chr, range(256))) | set("−–≤…“”")


def printable(text: str) -> str:
    """XML, and with it SVG and Word, has no control characters."""
    return _UNPRINTABLE.sub("\ufffd", text)


@cache
def _small_font() -> Path:
    from fontTools import subset
    from matplotlib.font_manager import findfont

    options = subset.Options(
        layout_features=[], legacy_kern=True, hinting=False, glyph_names=True, name_IDs=["*"]
    )
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    atexit.register((folder := TemporaryDirectory()).cleanup)
    with subset.load_font(str(findfont("DejaVu Sans")), options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text="".join(sorted(_USUAL)))
        subsetter.subset(font)
        font.save(path := Path(folder.name, "DejaVuSans.ttf"))
    return path


def use_small_font(figure: Any) -> None:
    """A PDF cuts its own subset out of the font, which from the whole one takes as long as all the drawing."""
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        if _USUAL.issuperset(text.get_text()):
            text.get_fontproperties().set_file(_small_font())
