"""The one error that users are meant to see, and help with wording it."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Integral
from typing import Any

MISTAKE_MARK = "Error: "  # starts the message on the terminal and in a job's log


class InputError(ValueError):
    """A mistake in the user's files or settings. The message names the file, the place and the cure.

    Examples
    --------
    >>> LassoCox().fit(X[:5], survival)
    Traceback (most recent call last):
    sigproof.errors.InputError: X has 5 rows and y has 200. X must be samples × features.
    """


def some(values: Iterable[object], limit: int = 5) -> str:
    """The first few values, quoted, and how many more there are."""
    shown = [repr(str(value)) for value in values]
    more = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + more


def suggest(wrong: object, choices: Iterable[object]) -> str:
    """A sentence that names the nearest valid choice, or lists the choices."""
    names = {str(choice).casefold(): str(choice) for choice in choices}
    nearest = get_close_matches(str(wrong).casefold(), names, n=1)
    return f"Did you mean {names[nearest[0]]!r}?" if nearest else f"Choose from {some(names.values(), 20)}."


def whole_number(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number of {least} or more; got {value!r}.")
    return int(value)


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise InputError(f"There is no {name} {value!r}. {suggest(value, choices)}")
