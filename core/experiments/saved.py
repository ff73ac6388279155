"""A comparison as a file: the JSON of its results."""

import codecs
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from ..errors import InputError, explain, one_line
from ..run import Run
from ..storage import read, recovered, require_phases
from .methods import by_method
from .monitor import is_log
from .results import MAX_NAME, Result

MAX_RESULTS_BYTES, MOST_METHODS_OPENED = 50 * 10**6, 100
RESULTS = TypeAdapter(list[Result], config=ConfigDict(defer_build=True))


def encode_results(results: Sequence[Result]) -> bytes:
    return RESULTS.dump_json(list(results), exclude_defaults=True)


def decode_either(data: bytes) -> Run | list[Result]:
    """A run or a comparison, told apart by what is in it."""
    text = data.removeprefix(codecs.BOM_UTF8).lstrip()
    if is_log(data):
        raise InputError("It is a monitor.csv file. Add it to a comparison as a baseline.")
    if data[7:9] == b"\0{" or not text.startswith((b"[", b"task,", b"task;")):
        return require_phases(recovered(data))
    if not text.startswith(b"["):
        raise InputError("A CSV file lacks some of the data. Save the comparison as JSON, and open that.")
    if len(data) > MAX_RESULTS_BYTES:
        raise InputError(f"The file is too large: a comparison can be at most {MAX_RESULTS_BYTES // 10**6} MB.")
    try:
        results = RESULTS.validate_json(text)
    except ValidationError as error:
        if error.errors()[0]["loc"][1:] == ("spent",):
            raise InputError(
                "This is the output of --json, which lacks the learning curves. Save the comparison with --out."
            ) from None
        raise InputError(f"It is not a Dreampole comparison, or is damaged: {explain(error)}.") from None
    if not 1 <= len(by_method(results)) <= MOST_METHODS_OPENED:
        raise InputError(f"A comparison must hold from 1 to {MOST_METHODS_OPENED} methods.")
    return results


def load_either(path: Path | str) -> Run | list[Result]:
    return read(path, decode_either)


def repeats(result: Result, other: Result) -> bool:
    """Whether `result` says nothing that `other` does not: it is the same run, or was stopped on the way to it."""
    same = all(getattr(result, name) == getattr(other, name) for name in ("task", "method", "name", "seed"))
    if not same or result.returns != other.returns[: len(result.returns)]:
        return False
    spent = [(each.status, each.real_steps, each.imagined_steps) for each in (result, other)]
    return not result.status.final or spent[0] == spent[1]


def merged(files: Mapping[str, Sequence[Result]]) -> list[Result]:
    """Each result once. Where files disagree about a seed of some method, that method has a row for each file."""
    methods: dict[tuple[str, ...], dict[str, Sequence[Result]]] = {}
    for file, results in files.items():
        for method in by_method(results):
            first = method.runs[0]
            methods.setdefault((first.task, first.method, first.name), {})[file] = method.runs
    return [result for by_file in methods.values() for result in _merged_method(by_file)]


def _merged_method(files: Mapping[str, Sequence[Result]]) -> list[Result]:
    found = [(file, result) for file, results in files.items() for result in results]
    seeds: dict[int, list[tuple[str, Result]]] = {result.seed: [] for _, result in found}
    for file, result in sorted(found, key=lambda pair: (not pair[1].status.final, -len(pair[1].returns))):
        if not any(repeats(result, other) for _, other in seeds[result.seed]):
            seeds[result.seed].append((file, result))
    distinct = [pair for pairs in seeds.values() for pair in pairs]
    if all(file == pairs[0][0] for pairs in seeds.values() for file, _ in pairs):
        return [result for _, result in distinct]
    # A file that adds nothing has no row. Any other keeps all its seeds, so that its figures are its own.
    adding = {file for file, _ in distinct}
    return [_from(file, result) for file, result in found if file in adding]


def _from(file: str, result: Result) -> Result:
    label = f" [{one_line(file, 200)}]"
    return result.model_copy(
        update={"method": result.method + label, "name": result.name and one_line(result.name + label, MAX_NAME)}
    )
