"""Errors whose text is meant for the user."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError


class InputError(ValueError):
    """Something the user gave us cannot be used; the message names the cause."""


class DivergedError(ArithmeticError):
    """A network's numbers stopped being finite."""


def quoted(text: object) -> str:
    """Someone else's text, cut short and with control characters escaped."""
    return repr(str(text)[:60])


def one_line(text: str, most: int) -> str:
    """Someone else's text, without control characters."""
    plain = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]+", " ", text).strip()
    return plain if len(plain) <= most else plain[: most - 1] + "…"


def pick(kind: str, typed: str, known: Iterable[str]) -> str:
    """The known name that was typed, whatever its case, outer spaces or hyphens."""

    def plain(name: str) -> str:
        return name.strip().lower().replace("-", "_")

    names = {plain(name): name for name in known}
    if plain(typed) in names:
        return names[plain(typed)]
    close = get_close_matches(plain(typed)[:60], names, n=1)
    hint = f"Did you mean '{names[close[0]]}'?" if close else ""
    choices = f"Choose from: {', '.join(names.values())}." if names else "There are none."
    raise InputError(f"Unknown {kind} {quoted(typed)}. {hint or choices}")


def explain(error: ValidationError) -> str:
    """The first of pydantic's complaints, on one line."""
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"]))
    cause = first["msg"].removeprefix("Value error, ")
    if isinstance(first["input"], str | int | float):
        cause += f", not {quoted(first['input'])}"
    return f"{quoted(where)[1:-1]}: {cause}" if where else cause
