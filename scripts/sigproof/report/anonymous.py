"""Notes and doubts quote sample ids. A report is meant to be sent on, so it gives their number in their place."""

import re

from sigproof.tasks.shown.words import count

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_SOME = rf"{_QUOTED}(?:, {_QUOTED})*(?: and [\d,]+ more)?"  # as `errors.some` writes them
_AFTER_A_COUNT = re.compile(rf"(?<=\d) \({_SOME}\)")
_SAMPLES = re.compile(rf"(?:(?<=[Tt]he )samples|(?<=values of)|(?<=calibrated on)) {_SOME}")
_FILE_OF_A_SAMPLE = re.compile(r"(?<= files) such as .*(?=\.$)")
_PAIRS = re.compile(r"([Nn]ear-identical [^:]*): (.*)", re.DOTALL)
_MOST_PAIRS = 5  # that a finding lists without quotes


def _number(names: str) -> int:
    more = re.search(r" and ([\d,]+) more\.?$", names)
    return len(re.findall(_QUOTED, names)) + (int(more[1].replace(",", "")) if more else 0)


def _samples(found: re.Match[str]) -> str:
    return " " * found[0].startswith(" ") + count(_number(found[0]), "sample")


def _pairs(found: re.Match[str]) -> str:
    quoted = re.fullmatch(rf"{_SOME}\.", found[2])
    pairs = _number(found[2]) if quoted else found[2].count("; ") + 1
    more = " or more" * (not quoted and pairs >= _MOST_PAIRS)
    return f"{found[1]}: {count(pairs, 'pair')}{more}, named in tables/checks.tsv."


def without_ids(text: str) -> str:
    text = _AFTER_A_COUNT.sub("", _PAIRS.sub(_pairs, text))
    return _FILE_OF_A_SAMPLE.sub("", _SAMPLES.sub(_samples, text))
