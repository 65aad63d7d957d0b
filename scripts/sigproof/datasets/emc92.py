"""EMC-92 (Kuiper et al. 2012), from the R package geneClassifiers (GPL-2).

The package keeps the weights inside an R function. They are read from its parse tree, and no R code is run.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from sigproof.datasets.download import Downloads
from sigproof.errors import InputError

SYSDATA = (
    "https://raw.githubusercontent.com/rkuiper/geneClassifiers/344aa5c83ffa668ff197bdc99a00081d0934bae9"
    "/R/sysdata.rda"
)
TRAINING_ARRAYS = (
    "https://raw.githubusercontent.com/bswhite/Celgene-Multiple-Myeloma-Challenge-Baseline-Models"
    "/5a2141b2a051a5d4467856ccde39737d43d5af16/publishedClassifiers/test/batchCorrectedData.R"
)


def _links(node: Any) -> Iterator[Any]:
    """The cells of an R pair list or call."""
    while node.info.type.name in ("LIST", "LANG"):
        yield node
        node = node.value[1]


def _plain(node: Any) -> Any:
    """A symbol as its name, a call as a list, a vector of one as its element, and anything else as None."""
    node = node.referenced_object or node
    match node.info.type.name:
        case "CHAR":
            return (node.value or b"").decode("utf-8", "replace")
        case "SYM":
            return _plain(node.value)
        case "STR":
            return _plain(node.value[0])
        case "REAL":
            return float(node.value[0])
        case "LANG":
            return [_plain(link.value[0]) for link in _links(node)]
    return None


def emc92_weights(downloads: Downloads) -> pd.Series:
    """`weight` by probe set. The score is the weighted sum of log2 values standardised within the cohort."""
    from rdata.parser import parse_file

    objects = {
        _plain(link.tag): link.value[0] for link in _links(parse_file(downloads.fetch(SYSDATA)).object)
    }
    for function in objects[".classifierHookList"].value:
        statements = _plain(function.value[1])[1:]
        assigned = {str(parts[1]): parts[2] for parts in statements if parts[0] in ("=", "<-")}
        if assigned.get("name") == "EMC92":
            weights = [
                -weight[1] if isinstance(weight, list) else weight for weight in assigned["weights"][1:]
            ]
            probes = pd.Index(assigned[str(["names", "weights"])][1:], name="feature")
            return pd.Series(weights, probes, name="weight")
    raise InputError(
        f"{downloads.path(SYSDATA)} does not hold EMC-92. Delete it, so that it is fetched again."
    )


def training_table(downloads: Downloads) -> pd.DataFrame:
    """The HOVON-65 arrays that EMC-92 was trained on, as a table without columns. 282 of 290 are in GEO."""
    from rdata.conversion import convert
    from rdata.parser import parse_file

    objects = convert(
        parse_file(downloads.fetch(TRAINING_ARRAYS), extension=".rda"), default_encoding="ascii"
    )
    arrays = objects["batchCorrectedData"]["gepwoapex"]["dim_1"]
    return pd.DataFrame(index=pd.Index(arrays.values.tolist(), name="sample"))
