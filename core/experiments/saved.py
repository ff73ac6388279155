"""A comparison as a file: the JSON of its results."""

import codecs
from collections.abc import Sequence
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from ..errors import InputError, explain
from ..run import Run
from ..storage import decode, read, require_phases
from .methods import by_method
from .results import Result

MAX_RESULTS_BYTES, MOST_METHODS_OPENED = 50 * 10**6, 100
RESULTS = TypeAdapter(list[Result], config=ConfigDict(defer_build=True))


def encode_results(results: Sequence[Result]) -> bytes:
    return RESULTS.dump_json(list(results), exclude_defaults=True)


def decode_either(data: bytes) -> Run | list[Result]:
    """A run or a comparison, told apart by what is in it."""
    text = data.removeprefix(codecs.BOM_UTF8).lstrip()
    if data[7:9] == b"\0{" or not text.startswith((b"[", b"task,", b"task;")):
        return require_phases(decode(data))
    if not text.startswith(b"["):
        raise InputError("A CSV leaves out some of the figures. Save the comparison as JSON, and open that.")
    if len(data) > MAX_RESULTS_BYTES:
        raise InputError(f"A comparison's file is at most {MAX_RESULTS_BYTES // 10**6} MB.")
    try:
        results = RESULTS.validate_json(text)
    except ValidationError as error:
        if error.errors()[0]["loc"][1:] == ("spent",):
            raise InputError(
                "This is what --json prints, which has no curves. Save the comparison with --out."
            ) from None
        raise InputError(f"It is not a Dreampole comparison, or is damaged: {explain(error)}.") from None
    if not 1 <= len(by_method(results)) <= MOST_METHODS_OPENED:
        raise InputError(f"A comparison holds from 1 to {MOST_METHODS_OPENED} methods.")
    return results


def load_either(path: Path | str) -> Run | list[Result]:
    return read(path, decode_either)
