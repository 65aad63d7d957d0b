"""The rule by which names of samples, features and columns match.

Names match if they are equal, or else in the first of these forms that makes them so: without regard to case and
stray spaces; with any punctuation for any other, as after R's `make.names`; without spaces and underscores.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache

from sigproof.data.cells import folded

_R_PREFIX = re.compile(r"^x(?=[\d\W_])")
_PUNCTUATION = re.compile(r"[\W_]")
_SPACING = re.compile(r"(?<!\d)[ _]|[ _](?!\d)")  # P1_11 is not P11_1


def _as_in_r(name: str) -> str:
    return _PUNCTUATION.sub(".", _R_PREFIX.sub("", folded(name)))


def _unspaced(name: str) -> str:
    return _SPACING.sub("", folded(name))


# Each of a study's cohorts brings the same genes again.
_FORMS: tuple[Callable[[str], str], ...] = tuple(map(lru_cache(2**16), (folded, _as_in_r, _unspaced)))


def _opposites(one: str, other: str) -> bool:
    """As ER+ and ER-, which R spells alike."""
    return any({a, b} == {"+", "-"} for a, b in zip(one, other, strict=False))


def named(name: str, names: Iterable[str]) -> list[str]:
    """The closest matches of `name` among `names`. Several mean that it is ambiguous."""
    names = list(names)
    for form in (str, *_FORMS):
        wanted = form(name)
        if found := [other for other in names if form(other) == wanted and not _opposites(name, other)]:
            return found
    return []


def respelled(labels: Iterable[str], ids: Iterable[str]) -> list[str]:
    """The labels, spelled as in `ids` wherever one label matches one id."""
    labels, ids = list(labels), set(ids)
    for form in _FORMS:
        loose, free = set(labels) - ids, ids - set(labels)
        if not loose or not free:
            break
        ours, theirs = ({name: form(name) for name in names} for names in (loose, free))
        in_ours, in_theirs = Counter(ours.values()), Counter(theirs.values())
        spelling = {key: name for name, key in theirs.items() if in_ours[key] == in_theirs[key] == 1}
        renamed = {
            label: spelling[key]
            for label, key in ours.items()
            if key in spelling and not _opposites(label, spelling[key])
        }
        labels = [renamed.get(label, label) for label in labels]
    return labels
