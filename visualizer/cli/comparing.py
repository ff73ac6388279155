"""The commands that compare: methods that they train, or files that they are given."""

import os
import re
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import typer

from core.errors import InputError, one_line, pick, quoted
from core.experiments.comparison import Trial
from core.experiments.methods import by_method, goes_by_return
from core.experiments.monitor import log_files, logs_at, with_baseline
from core.experiments.results import FINAL_EPISODES, MAX_NAME, Result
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

KINDS = ("json", "csv", "pdf", "png", "svg", "html", "md", "tex")


class Source(NamedTuple):
    """A file or folder to compare, with any name that the user gave it."""

    name: str
    path: Path
    logs: list[Path]  # its monitor.csv files


def source_of(argument: str) -> Source | None:
    """None if it is a method to train."""
    exists = os.path.exists  # it never raises
    name, _, typed = ("", "", argument) if exists(argument) else argument.rpartition(": ")
    typed = typed if exists(typed) else typed.strip()
    kept = bool(re.fullmatch("[0-9a-f]{12}", typed))
    if typed in RECIPES or not (
        exists(typed) or kept or ("=" not in typed and (Path(typed).suffix or os.sep in typed))
    ):
        return None
    if not exists(typed) and typed.endswith(os.sep):
        raise InputError(f"There is no folder {quoted(typed)}.")
    return Source(one_line(name, MAX_NAME), Path(typed), log_files(Path(typed)))


class Outputs(NamedTuple):
    as_json: bool
    kinds: dict[Path, str]
    force: bool
    window: int | None

    @staticmethod
    def of(
        as_json: bool,
        outs: Sequence[Path],
        tables: Sequence[Path],
        force: bool,
        window: int | None = None,
        usual: str = "",
    ) -> Outputs:
        """Checked before the work, not after it. `usual` is the kind of a file whose name does not say."""
        kinds = {}
        for out in [*outs, *tables]:
            check_writable(out, force)
            known, kind = ("csv", "md", "tex") if out in tables else KINDS, out.suffix[1:].lower()
            if out in outs and out in tables:
                raise InputError(f"--out and --table would both write {out}. Give one another name.")
            if not (kind or usual):
                raise InputError(f"End the name {out} with one of these: {', '.join('.' + each for each in known)}.")
            kind = usual if usual and kind not in known else pick("kind of file", kind, known)
            kinds[out] = "table.csv" if kind == "csv" and out in tables else kind
        return Outputs(as_json, kinds, force, window)

    def save(self, results: Sequence[Result]) -> list[InputError]:
        def encoded(kind: str) -> bytes:
            if kind == "json":
                return encode_results([result for result in results if result.status.final])
            from visualizer.export import Figure, export

            return export(Figure.of_results(results, self.window), kind)

        wanted = self.kinds if any(result.status.final for result in results) else {}
        return [failure for out, kind in wanted.items() if (failure := keep(encoded(kind), out, self.force))]


def _with_baselines(results: Sequence[Result], sources: Sequence[Source], budget: int | None) -> list[Result]:
    """A folder's logs are one method, and so are all the files that have the same name, or none."""
    named: dict[str, list[Path]] = {}
    for name, path, logs in (source for source in sources if source.logs):
        named.setdefault(name or (path.resolve().name if path.is_dir() else ""), []).extend(logs)
    for name, files in named.items():
        results = with_baseline(results, name, logs_at(files), budget)
    return list(results)


def _print_methods(results: Sequence[Result], reported: bool = False) -> None:
    print_table(*comparison_table(methods := by_method(results), reported))
    if goes_by_return(methods):
        remark(
            f"Final return is the mean, over the seeds, of the last {FINAL_EPISODES} episodes. The costs are medians."
        )
    else:
        remark("Episodes are the real episodes needed to solve the task. The columns from real steps on are medians.")


def train(
    trials: Sequence[Trial],
    seeds: str,
    jobs: int | None,
    outputs: Outputs,
    baselines: Sequence[Source] = (),
    reported: bool = False,
) -> None:
    comparison, as_json = Comparison(awaited(trials)), outputs.as_json
    logged = _with_baselines(comparison.results, baselines, None)[len(trials) :]
    methods = "; ".join(dict.fromkeys(f"{t.name}: {t.method}" if t.name else t.method for t in trials))
    name = comparison_name(trials[0].spec.task.name, methods, seeds.strip().lower())
    with (
        nullcontext()
        if outputs.kinds
        else keeping(comparison_entry(name, trials, comparison.results), comparison) as keep_up
    ):
        comparison.on_result = keep_up or comparison.on_result
        with training(trials, jobs, comparison), interruptible() as interruption, progress_bar() as progress:
            bar = progress.add_task("Runs", total=len(trials))
            comparison.wait(lambda finished: progress.update(bar, completed=finished))
    results = [
        result.model_copy(update={"status": Status.STOPPED}) if result.status is Status.UNFINISHED else result
        for result in [*comparison.results, *logged]
    ]
    finished, failures = [result for result in results if result.status.final], outputs.save(results)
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


def tabulate(sources: Sequence[Source], budget: int | None, outputs: Outputs) -> None:
    """One damaged file does not hold up the rest. No code runs."""
    runs: list[tuple[Path, Result]] = []
    saved: list[tuple[Path, Result]] = []
    failures: list[InputError] = []
    for name, given, logs in sources:
        inside = sorted(path for path in given.rglob("*") if path.suffix.lower() == SUFFIX) if given.is_dir() else []
        inside = inside if given.is_dir() or logs else [given]
        failures += [] if inside or logs else [InputError(f"{given} holds no {SUFFIX} or monitor.csv file.")]
        first = len(runs), len(saved)
        for path in inside:
            try:
                found = locate(str(path)).load()
                if isinstance(found, Run):
                    runs.append((path, Result.of(found).within(budget, found)))
                else:
                    saved += [(path, result.within(budget)) for result in found]
            except InputError as error:
                failures.append(error)
        new = [result for _, result in [*runs[first[0] :], *saved[first[1] :]]]
        if name and len(methods := by_method(new)) > 1:
            raise InputError(f"{given} holds {len(methods)} methods, so it cannot have the one name {quoted(name)}.")
        for result in new if name else ():
            result.name = name
    files: dict[str, list[Result]] = {}
    for path, result in [*runs, *saved]:
        files.setdefault(str(path), []).append(result)
    distinct = _with_baselines(own := merged(files), sources, budget)
    failures += outputs.save(distinct)
    if outputs.as_json:
        logged = [result.record() for result in distinct[len(own) :]]
        print_json([{"file": str(path)} | result.record() for path, result in [*runs, *saved]] + logged)
    elif distinct and (saved or budget or any(source.name or source.logs for source in sources)):
        _print_methods(distinct)
        remark(verdict(by_method(distinct)))
    elif runs:
        print_handed_in(runs)
    if failures:
        raise InputError("\n".join(map(str, failures)))
