"""The commands that compare: methods that they train, or files that they are given."""

import os
import re
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import typer

from core.errors import InputError, pick
from core.experiments.comparison import Trial
from core.experiments.methods import by_method
from core.experiments.results import Result
from core.experiments.saved import encode_results, merged
from core.files import check_writable
from core.recipes import RECIPES
from core.recording.status import Status
from core.run import Run
from core.storage import SUFFIX
from visualizer.cli.homework import print_handed_in
from visualizer.cli.kept import keeping
from visualizer.cli.output import print_json, print_table, progress_bar, remark
from visualizer.cli.safety import interruptible, keep
from visualizer.store.entry import comparison_entry, comparison_name
from visualizer.store.locating import locate
from visualizer.views.table import comparison_table, verdict
from visualizer.workers.batch import training
from visualizer.workers.comparison import Comparison, awaited

KINDS = ("json", "csv", "png", "svg", "html")


def names_a_file(argument: str) -> bool:
    exists = os.path.exists(argument)  # noqa: PTH110 - never raises
    kept = bool(re.fullmatch("[0-9a-f]{12}", argument))
    return argument not in RECIPES and (exists or kept or ("=" not in argument and bool(Path(argument).suffix)))


def _kinds(outs: Sequence[Path], force: bool, usual: str = "") -> dict[Path, str]:
    """Checked before the work, not after it."""
    for out in outs:
        check_writable(out, force)
        if not (out.suffix or usual):
            raise InputError(f"End the name {out} with one of these: {', '.join('.' + kind for kind in KINDS)}.")
    suffixes = {out: out.suffix[1:].lower() for out in outs}
    return {
        out: usual if usual and kind not in KINDS else pick("kind of file", kind, KINDS)
        for out, kind in suffixes.items()
    }


def _save(results: Sequence[Result], kinds: dict[Path, str], force: bool) -> list[InputError]:
    def encoded(kind: str) -> bytes:
        if kind == "json":
            return encode_results([result for result in results if result.status.final])
        from visualizer.export import Figure, export

        return export(Figure.of_results(results), kind)

    wanted = kinds if any(result.status.final for result in results) else {}
    return [failure for out, kind in wanted.items() if (failure := keep(encoded(kind), out, force))]


def _print_methods(results: Sequence[Result], reported: bool = False) -> None:
    print_table(*comparison_table(by_method(results), reported))
    remark("Episodes are the real episodes needed to solve the task. The columns from real steps on are medians.")


def train(
    trials: Sequence[Trial],
    seeds: str,
    jobs: int | None,
    as_json: bool,
    outs: Sequence[Path],
    force: bool,
    usual: str = "",
    reported: bool = False,
) -> None:
    """`usual` is the kind of a file whose name does not say."""
    kinds = _kinds(outs, force, usual)
    comparison, methods = Comparison(awaited(trials)), "; ".join(dict.fromkeys(trial.method for trial in trials))
    name = comparison_name(trials[0].spec.task.name, methods, seeds.strip().lower())
    with nullcontext() if outs else keeping(comparison_entry(name, trials, comparison.results), comparison) as keep_up:
        comparison.on_result = keep_up or comparison.on_result
        with training(trials, jobs, comparison), interruptible() as interruption, progress_bar() as progress:
            bar = progress.add_task("Runs", total=len(trials))
            comparison.wait(lambda finished: progress.update(bar, completed=finished))
    results = [
        result.model_copy(update={"status": Status.STOPPED}) if result.status is Status.UNFINISHED else result
        for result in comparison.results
    ]
    finished, failures = [result for result in results if result.status.final], _save(results, kinds, force)
    try:
        if as_json:
            print_json([result.record() for result in finished])
        else:
            _print_methods(results, reported)
        remark(verdict(by_method(results)) if not as_json or len(finished) < len(results) else "")
    finally:
        if failures:
            raise InputError("\n".join(map(str, failures)))
    raise typer.Exit(interruption.exit_code or int(len(finished) < len(results)))


def tabulate(paths: Sequence[Path], as_json: bool, outs: Sequence[Path], force: bool) -> None:
    """One damaged file does not hold up the rest. No code runs."""
    kinds = _kinds(outs, force)
    runs: list[tuple[Path, Result]] = []
    saved: list[tuple[Path, Result]] = []
    failures: list[InputError] = []
    for given in paths:
        inside = (
            sorted(path for path in given.rglob("*") if path.suffix.lower() == SUFFIX) if given.is_dir() else [given]
        )
        failures += [] if inside else [InputError(f"{given} holds no {SUFFIX} file.")]
        for path in inside:
            try:
                found = locate(str(path)).load()
            except InputError as error:
                failures.append(error)
                continue
            if isinstance(found, Run):
                runs.append((path, Result.of(found)))
            else:
                saved += [(path, result) for result in found]
    files: dict[str, list[Result]] = {}
    for path, result in [*runs, *saved]:
        files.setdefault(str(path), []).append(result)
    distinct = merged(files)
    failures += _save(distinct, kinds, force)
    if as_json:
        print_json([{"file": str(path)} | result.record() for path, result in [*runs, *saved]])
    elif saved:
        _print_methods(distinct)
        remark(verdict(by_method(distinct)))
    elif runs:
        print_handed_in(runs)
    if failures:
        raise InputError("\n".join(map(str, failures)))
