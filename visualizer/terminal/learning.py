"""The commands that train."""

import signal
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import typer

from core.experiment import run_all
from core.files import check_writable, writing
from core.results import Result
from core.run import Run
from core.spec import Spec, assignments, sort_changes
from core.storage import save
from core.tasks import load_task
from visualizer.bundled import RESULTS
from visualizer.table import by_method, comparison_table
from visualizer.terminal.output import print_json, print_table, progress_bar, remark
from visualizer.wording import spec_title, truth_label

INTERRUPTED = 130


def specs(
    task: str, recipes: Sequence[str], seeds: Sequence[int], settings: list[str] | None, physics: list[str] | None
) -> list[Spec]:
    found = load_task(task)
    changed, constants = sort_changes(found, settings or [])
    constants |= assignments(physics or [])
    every = (Spec.of(recipe, seed, found.name, changed, constants) for recipe in recipes for seed in seeds)
    return list({spec.text: spec for spec in every}.values())


def as_record(result: Result) -> dict[str, object]:
    return result.model_dump(exclude={"spent"})


def train(spec: Spec, out: Path | None, force: bool, as_json: bool) -> None:
    if out:
        check_writable(out, force)  # before the work, not after it
    from core import training

    run, window, interrupted = Run(spec), spec.task.solve_window, False
    try:
        with progress_bar() as progress:
            bar = progress.add_task("Training", total=spec.stages[0].settings.max_episodes)
            for phase in training.train(run):
                mean = fmean(run.returns[-window:] or [0])
                progress.update(bar, completed=phase.episode, description=f"Mean return {mean:6.1f}")
    except KeyboardInterrupt:
        run.ending, interrupted = "Stopped.", True
    if out and run.phases:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # an impatient second Ctrl-C must not cost the run
        save(run, out, force)
        remark(f"Saved {out}")

    result = Result.of(run)
    if as_json:
        print_json(as_record(result))
        if not result.solved:
            remark(run.ending)
    else:
        print(" ".join(filter(None, [f"{spec_title(spec)}. {run.ending}", truth_label(spec.truths)])))
        print(f"Real:     {result.real_episodes:,} episodes, {result.real_steps:,} steps")
        print(f"Imagined: {result.imagined_episodes:,} episodes, {result.imagined_steps:,} steps")
        if spec.truths:
            print(f"Truth:    {result.true_steps:,} steps borrowed for planning")
        print(f"Updates:  {result.agent_updates:,} agent, {result.model_updates:,} model, in {result.seconds:.1f} s")
    if interrupted:
        raise typer.Exit(INTERRUPTED)


def compare(
    chosen: Sequence[Spec], jobs: int | None, as_json: bool, out: Path | None = None, force: bool = False
) -> None:
    if out:
        check_writable(out, force)
    with progress_bar() as progress:
        results = list(progress.track(run_all(chosen, jobs or -1), total=len(chosen), description="Runs"))
    if out:
        with writing(out, force) as file:
            file.write(RESULTS.dump_json(results))
    if as_json:
        print_json([as_record(result) for result in results])
    else:
        print_table(*comparison_table(by_method(result for result in results if result.returns)))
        remark("paper, median and quartiles are real episodes to solve. The columns after them are medians.")
