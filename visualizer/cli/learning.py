"""The commands that train."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import typer

from core.errors import InputError
from core.experiments.comparison import Trial
from core.experiments.methods import by_method
from core.experiments.results import Result
from core.files import check_writable
from core.recording.status import STOPPED, Status
from core.run import Run
from core.settings import by_name
from core.spec import Spec, name_and_value
from core.storage import encode
from core.tasks.task import Task
from visualizer.bundled import RESULTS
from visualizer.cli.output import print_json, print_table, progress_bar, remark, say
from visualizer.cli.safety import interruptible, keep
from visualizer.jobs.batch import training
from visualizer.views.table import comparison_table, verdict
from visualizer.views.wording import spec_title, truth_label


def changes(task: Task, settings: list[str] | None, physics: list[str] | None) -> list[str]:
    by_name("physical constant", map(name_and_value, physics or []), task.constants)  # for its more exact message
    return [*(settings or []), *(physics or [])]


def as_record(result: Result) -> dict[str, object]:
    return result.model_dump(exclude={"spent"})


def train(spec: Spec, out: Path | None, force: bool, as_json: bool) -> None:
    if out:
        check_writable(out, force)  # before the work, not after it
    run, failures = Run(spec), []
    try:
        with interruptible() as interruption, progress_bar() as progress:
            from core import training

            bar = progress.add_task("Training", total=spec.stages[0].settings.max_episodes)
            for phase in training.train(run):
                mean = fmean(run.returns[-spec.task.solve_window :] or [0])
                progress.update(bar, completed=phase.episode, description=f"Mean return {mean:6.1f}")
    except InputError as error:
        if not run.acts:
            raise
        failures.append(error)
    if run.status is Status.UNFINISHED:
        run.end(Status.STOPPED, STOPPED)
    if out and run.phases and (failure := keep(encode(run), out, force)):
        failures.append(failure)
    try:
        print_result(run, as_json)
    finally:
        if failures:
            raise InputError("\n".join(map(str, failures)))
    raise typer.Exit(interruption.exit_code)


def print_result(run: Run, as_json: bool) -> None:
    spec, result = run.spec, Result.of(run)
    if as_json:
        print_json(as_record(result))
        remark(run.ending if run.status not in (Status.SOLVED, Status.FAILED) else "")
        return
    ending = "Failed." if run.status is Status.FAILED else run.ending
    say(
        " ".join(filter(None, [f"{spec_title(spec)}. {ending}", truth_label(spec.truths)])),
        f"Real:     {result.real_episodes:,} episodes, {result.real_steps:,} steps",
        f"Imagined: {result.imagined_episodes:,} episodes, {result.imagined_steps:,} steps",
        *([f"Truth:    {result.true_steps:,} steps borrowed for planning"] if spec.truths else []),
        f"Updates:  {result.agent_updates:,} agent, {result.model_updates:,} model, in {result.seconds:.1f} s",
    )


def compare(
    trials: Sequence[Trial], jobs: int | None, as_json: bool, out: Path | None = None, force: bool = False
) -> None:
    if out:
        check_writable(out, force)
    with training(trials, jobs) as comparison, interruptible() as interruption, progress_bar() as progress:
        bar = progress.add_task("Runs", total=len(trials))
        comparison.wait(lambda finished: progress.update(bar, completed=finished))
    results = [
        result.model_copy(update={"status": Status.STOPPED}) if result.status is Status.UNFINISHED else result
        for result in comparison.results
    ]
    finished, methods = [result for result in results if result.status.final], by_method(results)
    failure = keep(RESULTS.dump_json(finished), out, force) if out and finished else None
    try:
        if as_json:
            print_json([as_record(result) for result in finished])
        else:
            print_table(*comparison_table(methods))
            remark("Episodes are real episodes to solve. Real steps and the columns after it are medians.")
        remark(verdict(methods) if not as_json or len(finished) < len(results) else "")
    finally:
        if failure:
            raise failure
    raise typer.Exit(interruption.exit_code or int(len(finished) < len(results)))
