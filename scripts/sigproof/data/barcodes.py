"""TCGA and TARGET barcodes, which name a patient, then a sample, its vial and its aliquot: TCGA-A1-A0SB-01A-11R-…"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

_BARCODE = re.compile(
    r"(TCGA-\w\w-\w{4}|TARGET-\w\w-\w{6})(?:-(\d\d)((?:[A-Z](?:-\w+)*)?))?", re.IGNORECASE | re.ASCII
)
_PRIMARY = ("01", "03", "09")  # solid, in blood, and in bone marrow
RULE = "a patient's primary tumour is taken, and then the lowest barcode"


class Barcode(NamedTuple):
    patient: str
    sample_type: str
    rest: str

    @property
    def is_normal(self) -> bool:
        """The types 10 to 19 are normal tissue, and 20 to 29 are controls."""
        return self.sample_type.startswith(("1", "2"))

    @property
    def rank(self) -> tuple[bool, bool, str, str]:
        return self.is_normal, self.sample_type not in _PRIMARY, self.sample_type, self.rest

    def fits(self, other: "Barcode") -> bool:
        """Whether one of a patient's two barcodes is the other, cut short."""
        ours, theirs = self.sample_type + self.rest, other.sample_type + other.rest
        if ours and theirs:
            return ours.startswith(theirs) or theirs.startswith(ours)
        return not (self.is_normal or other.is_normal)


def parsed(names: Iterable[str]) -> dict[str, Barcode]:
    """Those names that are barcodes in any case and punctuation, the preferred ones first."""
    found = {name: _BARCODE.fullmatch(re.sub(r"[._ ]", "-", str(name).upper())) for name in names}
    codes = {name: Barcode(*match.groups("")) for name, match in found.items() if match}
    return dict(sorted(codes.items(), key=lambda item: item[1].rank))


def joined(ids: Iterable[str], labels: Iterable[str]) -> dict[str, str]:
    """Each id's preferred label, where one is a longer form of the other."""
    of_patient = defaultdict(list)
    for label, code in parsed(labels).items():
        of_patient[code.patient].append((label, code))
    return {
        name: label
        for name, code in parsed(ids).items()
        for label, other in reversed(of_patient[code.patient])
        if code.fits(other)
    }


def normal_tissues(names: Collection[str]) -> list[str]:
    """A table of nothing but normal tissue is meant to be."""
    normal = sorted(name for name, code in parsed(names).items() if code.is_normal)
    return normal if len(normal) < len(names) else []


def further_samples(names: Iterable[str]) -> list[str]:
    """All but the preferred sample of each patient."""
    codes = parsed(names)
    first = {code.patient: name for name, code in reversed(codes.items())}
    return sorted(codes.keys() - first.values())
