"""The command that trains one run."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import typer

from core.algorithms.recorded_tables import has_tables
from core.errors import InputError
from core.experiments.results import Result
from core.files import check_writable
from core.recording.status import STOPPED, Status
from core.run import Run
from core.spec import Spec, name_and_value
from core.storage import encode
from core.tasks.physics import named_physics
from core.tasks.task import Task
from visualizer.cli.kept import keeping
from visualizer.cli.output import print_json, progress_bar, remark, say
from visualizer.cli.safety import interruptible, keep
from visualizer.store.entry import run_entry
from visualizer.views.wording import parts_label, spec_title, truth_label


def changes(task: Task, settings: list[str] | None, physics: list[str] | None) -> list[str]:
    named = named_physics(task, map(name_and_value, physics or []))
    return [*(settings or []), *(f"{name}={value}" for name, value in named.items())]


def train(spec: Spec, out: Path | None, force: bool, as_json: bool) -> None:
    if out:
        check_writable(out, force)  # before the work, not after it
    run, failures = Run(spec), []
    with nullcontext() if out else keeping(run_entry(spec.text, run), run) as keep_up:
        try:
            with interruptible() as interruption, progress_bar() as progress:
                from core import training

                settings = spec.stages[0].settings
                bar = progress.add_task("Training", total=settings.max_steps or settings.max_episodes)
                for phase in training.train(run):
                    mean = fmean(run.returns[-spec.task.solve_window :] or [0])
                    done = min(run.tally.real_steps, settings.max_steps) or phase.episode
                    progress.update(bar, completed=done, description=f"Mean return {mean:6.1f}")
                    if keep_up:
                        keep_up()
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
        print_json(result.record())
        remark(run.ending if run.status not in (Status.SOLVED, Status.FAILED) else "")
        return
    ending = "Failed." if run.status is Status.FAILED else run.ending
    updates = f"{result.agent_updates:,} " + (
        "of the values" if has_tables(run) else f"agent, {result.model_updates:,} model"
    )
    episodes = "" if has_tables(run) else f"{result.imagined_episodes:,} episodes, "
    say(
        " ".join(filter(None, [f"{spec_title(replace(spec, parts={}))}. {ending}", truth_label(spec.truths)])),
        *filter(None, [parts_label(spec)]),
        f"Real:     {result.real_episodes:,} episodes, {result.real_steps:,} steps",
        f"Imagined: {episodes}{result.imagined_steps:,} steps",
        *([f"Truth:    {result.true_steps:,} steps of the true physics, used in planning"] if spec.truths else []),
        f"Updates:  {updates}, in {result.seconds:.1f} s",
    )
