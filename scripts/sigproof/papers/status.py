"""How one of our values stands to the published one. No row has a tolerance of its own."""

import re
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import pandas as pd

REPRODUCED, WITHIN_SPREAD, HOLDS = "reproduced", "within seed spread", "holds"
BY_DESIGN, NO_SIGNAL, STAND_IN = "by design", "matches without signal", "stand-in data"
DIFFERS, NOT_RUN = "differs", "not run"
STATUSES = {
    REPRODUCED: "The value, or the list of genes, is the published one.",
    WITHIN_SPREAD: "Our seeds agree closely, and the published value lies among them.",
    HOLDS: "A bound such as >0.5, or a yes or no, is true here too. That is easier than an exact value.",
    BY_DESIGN: "We required this count, or chose the labels to give it, so it confirms nothing.",
    NO_SIGNAL: "The value matches, but without the leak the model does no better than noise may.",
    DIFFERS: "We find something else.",
    STAND_IN: "Computed on other data than the paper's, such as a subset, so it reproduces nothing.",
    NOT_RUN: "The row says why.",
}
PASSES = (REPRODUCED, WITHIN_SPREAD, HOLDS)
_FEWEST_SEEDS, _SPREAD_IN_SD = 3, 2
_WIDEST_SPREAD = 0.1  # of the published value, on either side; wider seeds would hold almost anything
_GENE = re.compile(r"([^\s,]+)(?: \(([+-])\))?")


def _within_spread(target: float, seeds: Collection[float]) -> bool:
    values = np.array(seeds, float)
    if len(values) < _FEWEST_SEEDS or not np.isfinite(values).all():
        return False
    return abs(target - values.mean()) <= _SPREAD_IN_SD * values.std(ddof=1) <= _WIDEST_SPREAD * abs(target)


def status_of(published: str, computed: Any, seeds: Collection[float] = ()) -> str:
    """The rule follows from how the paper prints the value.

    A whole number, or a value with one significant digit, must round to it. Other decimals may be off by less than
    one unit of the last digit, since papers also truncate.
    """
    if pd.isna(computed):
        return NOT_RUN
    try:
        printed, value = Decimal(published.lstrip("<>")), float(computed)
    except (InvalidOperation, ValueError):
        return DIFFERS if str(computed) != published else HOLDS if published in ("yes", "no") else REPRODUCED
    target, (_, digits, last_digit) = float(printed), printed.as_tuple()
    if published[0] in "<>":
        return HOLDS if (value < target if published[0] == "<" else value > target) else DIFFERS
    units = 0.5 if last_digit == 0 or len(digits) == 1 else 1 - 1e-9
    if abs(value - target) < units * 10.0 ** int(last_digit):
        return REPRODUCED
    return WITHIN_SPREAD if _within_spread(target, seeds) else DIFFERS


def compare_genes(
    published: str, computed: str, renamed: Callable[[list[str]], Mapping[str, str]]
) -> tuple[str, str]:
    """The status of a list such as "MAF (+), TRAF3 (-)", and its overlap. `renamed` gives current symbols.

    "A/B" is a probe of two genes, and matches either.
    """
    theirs, ours = ([] if listed == "none" else _GENE.findall(listed) for listed in (published, computed))
    if not theirs:
        return DIFFERS if ours else HOLDS, ""
    names = [name.replace("_", "-") for name, _ in theirs]  # as R spells GAS6-AS1
    current = renamed(names)
    wanted = [({name, current.get(name, name)}, sign) for name, (_, sign) in zip(names, theirs, strict=True)]
    found = {gene: sign for genes, sign in ours for gene in genes.split("/")}
    signs = [(sign, found[gene]) for genes, sign in wanted for gene in sorted(genes & found.keys())[:1]]
    opposed = sum(one != other for one, other in signs)
    overlap = f"{len(signs)} of the {len(theirs)} published genes are among our {len(ours)}"
    same = len(signs) == len(theirs) == len(ours) and not opposed
    return REPRODUCED if same else DIFFERS, overlap + f", {opposed} in the other direction" * bool(opposed)
