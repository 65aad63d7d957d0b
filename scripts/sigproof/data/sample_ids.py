"""Naming samples after their files, and finding each line of a sample table among the expression's samples."""

import re
from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from sigproof.data import barcodes
from sigproof.data.aliases import samples_by_name
from sigproof.data.names import respelled

_EXTENSION = re.compile(
    r"\.(bam|sam|cram|txt|tsv|tab|csv|sf|results|counts?|htseq|out)(\.gz)?$", re.IGNORECASE
)
_ADDED_BY_TOOLS = re.compile(
    r"((^|[._-])(quant|abundance|genes|isoforms|salmon|kallisto|rsem|star|htseq|(feature)?counts?|sorted|markdup"
    r"|dedup|accepted_hits|rna_seq\.\w+)|[._-]?(Aligned(\.\w+)*|ReadsPerGene)\.out)+$",
    re.IGNORECASE,
)
_ALIGNMENTS = re.compile(r"\.(bam|sam|cram)$", re.IGNORECASE)


def _found(labels: Iterable[str], ids: Collection[str]) -> int:
    return len(set(ids).intersection(respelled(labels, ids)))


def named_after_files(paths: Sequence[str], ids: Collection[str] = ()) -> list[str]:
    """`P1` for `P1.genes.results` or `P1/quant.sf`. Known `ids` may keep an ending, or drop one that all share."""
    parts = [_EXTENSION.sub("", path).replace("\\", "/").split("/")[::-1] for path in paths]
    options = []
    for level in map(list, zip(*parts, strict=False)):
        short = [_ADDED_BY_TOOLS.sub("", name) for name in level]
        endings = (level[0][mark.start() :] for mark in re.finditer("[._-]", level[0]))
        ending = next((ending for ending in endings if all(name.endswith(ending) for name in level)), "")
        options += [short, level, [name.removesuffix(ending) for name in level]] if all(short) else []
    options.append([re.split(r"[/\\]", path)[-1] for path in paths])
    distinct = [names for names in (*options, list(paths)) if len(set(names)) == len(paths)]
    return max(distinct, key=lambda names: _found(names, ids), default=list(paths))


def without_bam_paths(labels: list[str], ids: Collection[str]) -> list[str]:
    """featureCounts names each column by the path of its reads."""
    return named_after_files(labels, ids) if all(map(_ALIGNMENTS.search, labels)) else labels


def labels_of(
    ids: Iterable[str], labels: Iterable[str], aliases: pd.DataFrame | None = None
) -> dict[str, str]:
    """Id → label, for the ids that have one. `aliases` holds other names by id, such as GEO's titles."""
    ids, labels = list(ids), list(labels)
    spelled = dict(zip(respelled(labels, ids), labels, strict=True))
    found = barcodes.joined(ids, labels) | {name: spelled[name] for name in ids if name in spelled}
    if not found and aliases is not None:
        found = {name: label for label, name in samples_by_name(labels, aliases).items()}
        return found if 2 * len(found) > min(len(ids), len(labels)) else {}
    return found
