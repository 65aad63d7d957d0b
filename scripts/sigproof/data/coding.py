"""On which side each value of an event, response or arm column falls. What is not plain is asked, never guessed.

Values come here in lower case, without stray spaces.
"""

import re
from collections.abc import Callable, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from sigproof.data.cells import NO_VALUE

MISSING, LEFT_OUT = "missing", "left out"
YES, NO = frozenset({"1", "true", "yes", "t", "y"}), frozenset({"0", "false", "no", "f", "n"})

_DEATH = "dead|died|death|deceased"
_PROGRESSION = "progress(ed|ion)|relapsed?|recurr(ed|ence)"
_EVENT = re.compile(f"(1: ?)?({_DEATH}|event|{_PROGRESSION}|recurred/progressed)|1:dead with tumor")
_CENSORED = re.compile(
    rf"(0: ?)?(alive|living|censor(ed)?|lost to follow.?up|not?.?(event|{_PROGRESSION})"
    rf"|(disease|event|{_PROGRESSION}).?free)|0:alive or dead tumor free"
)
# A bare "R" is left out: it stands for both "responder" and "resistant".
_RESPONDER = re.compile("responder|response|sensitive")
_NON_RESPONDER = re.compile("non.?responder|no response|resistant")
_DEPTHS_OF_RESPONSE = tuple(
    map(
        re.compile,
        [
            "pr|partial (response|remission)",
            "vgpr|very good partial (response|remission)",
            "[spnu]?cr[ui]?|(.* )?complete (response|remission)",
        ],
    )
)
_NEGATIONS = frozenset({"no", "non", "not", "without", "never", "less", "free"})
_UNKNOWN_CODE = re.compile(r"-\d+|9+|88+|77+|9+8")  # as registries and GEO write it


class Unclear(NamedTuple):
    """Why a value has no side, as the end of a sentence that starts with the value."""

    problem: str


class Column(NamedTuple):
    name: str
    listed: Mapping[str, str]  # value → the side that the study lists it for
    others: list[str]  # the values that are neither listed nor unknown

    def on(self, side: str) -> list[str]:
        return [value for value, listed in self.listed.items() if listed == side]


class Coding(NamedTuple):
    keys: dict[str, str]  # side → the study's key that lists its values; the side coded 1 comes first, then 0
    side: Callable[[str, Column], str | Unclear]  # of a value that is not listed
    is_unknown: Callable[[str], bool]


def _words(value: str) -> list[str]:
    return re.findall(r"[^\W_]+", value)


def _reads_like(value: str, listed: str) -> bool:
    """Whether `value` is `listed` with more words that do not deny it, cut short, or misspelt."""
    ours, theirs = _words(value), _words(listed)
    extra, lacking = set(ours) - set(theirs), set(theirs) - set(ours)
    denied = _NEGATIONS & (extra | lacking) or value.startswith(("non", "un", "<")) != listed.startswith(
        ("non", "un", "<")
    )
    if denied or not re.search(r"[^\W\d]", listed):
        return False
    if not lacking or "".join(ours) == "".join(theirs):
        return True
    if len(extra) != 1 or len(lacking) != 1:
        return False
    short, long = sorted([*extra, *lacking], key=len)
    alike = long.startswith(short) or sorted(short) == sorted(long)
    return (
        (short + long).isalpha()
        and len(long) > 3 < len(short)
        and (alike or SequenceMatcher(None, short, long).ratio() > 0.85)
    )


def _flags_the_opposite(name: str, opposite: str, wanted: str) -> bool:
    """Whether a column's name suggests that 1 marks `opposite`. A legend, as in `censor (1=death)`, settles it."""
    name = name.casefold()
    if legend := re.search(rf"\b([01]) ?[=:] ?({wanted})", name):
        return legend[1] == "0"
    return bool(re.search(opposite, name))


def _event_side(value: str, column: Column) -> str | Unclear:
    events, flag = column.on("event"), value in YES | NO
    censoring = r"cens|cnsr|alive|living|surviv(ed|or|ing)|free\W*$"
    if not events and flag and _flags_the_opposite(column.name, censoring, f"{_DEATH}|event|{_PROGRESSION}"):
        return Unclear(
            "could mean an event or censoring, in a column of this name. Set `event_value` to what means an event."
        )
    deaths = events or [other for other in column.others if _EVENT.fullmatch(other)]
    survived = re.match("alive|living", value) and all(re.search(_DEATH, event) for event in deaths)
    if value in NO or _CENSORED.fullmatch(value) or survived:
        return "censored"
    if not events:
        if value in YES or _EVENT.fullmatch(value):
            return "event"
        return Unclear(
            "does not plainly mean an event or censoring. Correct it, or set `event_value` to what means an event."
        )
    like_an_event = _EVENT.match(value) or any(_reads_like(value, event) for event in events)
    if len(column.listed) == len(column.others) == 1 and not like_an_event:
        return "censored"
    return Unclear(
        "would count as censored, but does not plainly mean that. "
        "List it in `event_value`, `competing_value` or `censored_value`, or write NA."
    )


def _depth(response: str) -> int | None:
    return next((depth for depth, words in enumerate(_DEPTHS_OF_RESPONSE) if words.fullmatch(response)), None)


def _may_be_misread(value: str, listed: list[str], column: Column) -> bool:
    """A column's only other value must be the other side, as CHOP is beside R-CHOP."""
    alike = any(_reads_like(value, other) for other in listed)
    return len(column.others) > 1 and (alike or bool(_UNKNOWN_CODE.fullmatch(value)))


def _response_side(value: str, column: Column) -> str | Unclear:
    def responds(value: str) -> bool:
        return value in YES or bool(_RESPONDER.fullmatch(value))

    positives = column.on("responder")
    if not positives:
        failure = r"\bn(on?|ot).?respon|resistan|refractory"
        if value in YES | NO and _flags_the_opposite(column.name.replace("_", " "), failure, "respon"):
            return Unclear("could mean a response or none, in a column of this name. Set `positive`.")
        if responds(value) or value in NO or _NON_RESPONDER.fullmatch(value):
            return "responder" if responds(value) else "non-responder"
        return Unclear(
            "does not plainly mean a response or none. Correct it, or set `positive` to what means a response."
        )
    if column.on("non-responder"):
        return LEFT_OUT
    depths, depth = [depth for depth in map(_depth, positives) if depth is not None], _depth(value)
    as_deep = depths and (responds(value) or (depth is not None and depth >= min(depths)))
    if (
        as_deep
        or (responds(value) and any(map(responds, positives)))
        or _may_be_misread(value, positives, column)
    ):
        return Unclear(
            "would count as no response, but does not plainly mean that. List it in `positive`, write NA, or list "
            "every value that means no response in `negative`."
        )
    return "non-responder"


def _arm_side(value: str, column: Column) -> str | Unclear:
    if column.on("control"):
        return LEFT_OUT
    if _may_be_misread(value, column.on("treated"), column):
        return Unclear(
            "would count as a control, but does not plainly mean that. List it in `treatment`, write NA, or name "
            "the control arms in `control`."
        )
    return "control"


def is_unknown_label(value: str) -> bool:
    """`none` is an ordinary label: no treatment, or no response."""
    return value in NO_VALUE and value != "none"


EVENT = Coding(
    {"event": "event_value", "censored": "censored_value", "competing event": "competing_value"},
    _event_side,
    NO_VALUE.__contains__,
)
RESPONSE = Coding(
    {"responder": "positive", "non-responder": "negative"},
    _response_side,
    lambda value: is_unknown_label(value) or value in ("ne", "n/e", "n.e."),
)
ARM = Coding({"treated": "treatment", "control": "control"}, _arm_side, is_unknown_label)


def sides_of(
    coding: Coding, name: str, values: list[str], listed: Mapping[str, str]
) -> dict[str, str | Unclear]:
    """The side of each of the column's distinct values."""
    signs = "+" in values  # beside which "-" is no dash for a missing value
    others = [v for v in values if v not in listed and (not coding.is_unknown(v) or (signs and v == "-"))]
    column = Column(name, listed, others)
    sides = {value: coding.side(value, column) if value in others else MISSING for value in values} | dict(
        listed
    )
    for value in set(column.on("event")) & {"alive", "living", "censored", "0:living"}:
        sides[value] = Unclear("would count as an event. Set `event_value` to the other value.")
    return sides
