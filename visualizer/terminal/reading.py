"""The commands that read a run."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from core.analysis.audit import audit_round, imagined_rounds
from core.files import check_writable, writing
from core.reality import Truth
from core.recipes import RECIPES, recipe_settings
from core.run import Run
from core.settings import Settings
from core.storage import load
from core.tasks import load_task
from visualizer import bundled
from visualizer.pages.watch import pair_of, watch
from visualizer.place import Place
from visualizer.steps import step_records, step_rows
from visualizer.terminal.output import print_json, print_table, progress_bar, remark
from visualizer.wording import truth_label


def open_run(name: str, tasks: Sequence[str] | None) -> Run:
    for task in tasks or []:
        load_task(task)
    known = bundled.name_of(name)
    run = bundled.run(known) if known else load(name)
    if run.spec.truths:
        remark(f"{truth_label(run.spec.truths)} in planning.")
    return run


def _place(run: Run, episode: int | None, seed: int, mode: str) -> tuple[int, Place]:
    moment = run.moment_after(episode)
    return moment, Place().changed({"moment": moment, "seed": seed, "mode": mode})


def rollout(run: Run, episode: int | None, seed: int, mode: str, as_json: bool) -> None:
    pair = pair_of(run, *_place(run, episode, seed, mode))
    if run.task.gym_id is None:
        remark("The environment is not loaded (see --task), so the real episode is a recorded one.")
    if as_json:
        print_json({"start": pair.real.states[0, 0].tolist(), "steps": step_records(pair)})
        return
    header, *rows = step_rows(pair)
    print_table(
        header,
        [
            ["-" if cell is None else f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in row]
            for row in rows
        ],
    )


def audit(run: Run, as_json: bool) -> None:
    Truth(run.task, {})  # says why, if this task cannot be audited
    with progress_bar() as progress:
        rows = [
            (run.phases[at].episode, *audit_round(run, at))
            for at in progress.track(imagined_rounds(run), description="Rounds")
        ]
    header = ("real_episode", "imagined_return", "true_return")
    if as_json:
        print_json([dict(zip(header, row, strict=True)) for row in rows])
    else:
        print_table(header, [[str(episode), f"{imagined:.1f}", f"{true:.1f}"] for episode, imagined, true in rows])
    if not rows:
        remark("This run never planned in imagination.")


def export(run: Run, episode: int | None, seed: int, mode: str, out: Path, force: bool) -> None:
    from visualizer import export as exports

    kind = exports.kind_of(out)
    check_writable(out, force)
    moment, place = _place(run, episode, seed, mode)
    data = exports.export(exports.Subject(watch(run, moment, place), place, run), kind)
    with writing(out, force) as file:
        file.write(data)
    remark(f"Saved {out}")


def settings(task_name: str) -> None:
    task = load_task(task_name)
    recipes = {recipe: recipe_settings(recipe, task) for recipe in RECIPES}
    for name, field in Settings.model_fields.items():
        values = ", ".join(f"{recipe} {str(getattr(chosen, name)).lower()}" for recipe, chosen in recipes.items())
        ends = [
            f"{getattr(rule, end):g}" for rule in field.metadata for end in ("ge", "gt", "le") if hasattr(rule, end)
        ]
        print(f"--set {name}{' (' + ' to '.join(ends) + ')' if ends else ''}: {values}")
        print(textwrap.fill(str(field.description), 80, initial_indent="    ", subsequent_indent="    "))
    for name, (default, low, high, meaning) in task.constants.items():
        print(f"--physics {name} ({low:g} to {high:g}): {default:g}\n    {meaning}")
