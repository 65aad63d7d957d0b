"""What a clinical column's name says about it."""

import re
from collections.abc import Sequence

from sigproof.data.cells import matching

# The words that name each endpoint.
_ENDPOINTS = {
    "os": "os overall death dead died deceased vital alive living",
    "progression": "pfs pfi ttp progression progressed",
    "relapse": "rfs dfs dfi ttr relapse relapsed recurrence recurred",
    "metastasis": "dmfs drfs mfs metastasis",
    "efs": "efs efsi",
    "dss": "dss css bcss specific",
}
_ENDPOINT_OF = {word: endpoint for endpoint, words in _ENDPOINTS.items() for word in words.split()}


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SURVIVAL = _set("survival surv") | _ENDPOINT_OF.keys() - {"overall", "specific"}
ROLE_WORDS = {
    "time": _SURVIVAL
    | _set("time times futime survtime followup follow days day weeks months month years year"),
    "event": _SURVIVAL | _set("event events status fustat censor censored censoring censorship cens cnsr"),
    "arm": _set("arm treatment treated therapy regimen adjuvant chemotherapy chemo trt drug"),
    "response": _set("response responder responders responded pcr recist bor orr rcb"),
    "batch": _set("batch"),
    "stratum": _set("stratum strata"),
    "patient": _set("patient subject donor"),
}
# Words that add nothing to which role a column has.
_FILLERS = _set(
    "t e to in of or the from until up last first any fu mo mos yr yrs free disease distant overall specific contact"
    " ind indicator flag code binary group id number best objective clinical pathologic pathological complete"
    " duration length occurred tumor tumour index class"
    " demographic diagnoses ch1"  # as GDC and GEOquery extend a name
)
_OUTCOME_WORDS = ROLE_WORDS["time"] | ROLE_WORDS["event"] | ROLE_WORDS["response"]
# As in `Age (years)`, `ER status` and `Liver metastasis`.
_BASELINE_TOO = _set("days day weeks months month years year status metastasis")
_GENES_TOO = ("EFS", "TTP", "TTR")
_OF_OUTCOME_WORDS = re.compile(rf"([^a-z]|{'|'.join(sorted(_OUTCOME_WORDS | _FILLERS))})+", re.IGNORECASE)


def words(name: str) -> set[str]:
    """`PFS_time` and `pfsTime` both give pfs and time. `OS9` is one word."""
    return set(re.findall(r"[^\W_]+", re.sub(r"(?<=[A-Za-z][a-z])(?=[A-Z])", " ", name).casefold()))


def is_plainly(role: str, name: str) -> bool:
    """Whether the name says this role and nothing else: `OS status` is an event, and `ER status` is not."""
    said = words(name)
    allowed = ROLE_WORDS[role] | _FILLERS | ({"event"} if role == "time" else set())
    of_disease = said in (
        {"tumor", "status"},
        {"tumour", "status"},
    )  # at the last visit, and no event in time
    return bool(said & ROLE_WORDS[role]) and said <= allowed and not of_disease


def endpoint_of(name: str) -> str | None:
    """The endpoint that a time or event belongs to, if its name says."""
    found = {_ENDPOINT_OF[word] for word in words(name) & _ENDPOINT_OF.keys()}
    if "free" in words(name) and not found:
        return "relapse" if "disease" in words(name) else "efs"
    return " ".join(sorted(found)) or None


def outcome_names(names: Sequence[str]) -> list[str]:
    """Those that name an outcome and nothing else: `days_to_relapse`, but not `Interferon_response`."""
    likely = [name for name, fits in zip(names, matching(_OF_OUTCOME_WORDS, names), strict=True) if fits]
    return [
        name
        for name in likely
        if name.upper() not in _GENES_TOO
        and words(name) & _OUTCOME_WORDS
        and words(name) <= _OUTCOME_WORDS | _FILLERS
    ]


def mentions_outcome(name: str) -> bool:
    """Whether the column may well hold an outcome. Looser than `outcome_names`, so only for suggestions."""
    return bool(words(name) & _OUTCOME_WORDS - _BASELINE_TOO or outcome_names([name]))
