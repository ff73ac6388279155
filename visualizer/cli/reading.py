"""The commands that read a run."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core.algorithms.recorded_tables import has_tables
from core.analysis.audit import audited, imagined_rounds
from core.analysis.pixels.latent_run import as_numbers
from core.analysis.reality import Reality
from core.errors import InputError, pick
from core.files import check_writable, writing
from core.parts.kinds import KINDS, Digests
from core.recipes import DYNA_Q, OFF_POLICY, RECIPES, meaning_of, offered_settings, recipe_settings, usual_recipe
from core.recording.status import Status
from core.run import Run
from core.settings import MOST_PLANNING_UPDATES, Settings
from core.spec import as_items, name_and_value, uses
from core.storage import require_phases
from core.tasks.faults import their_code
from core.tasks.physics import LARGEST, named_physics
from core.tasks.task import Task
from visualizer.cli.output import print_json, print_table, progress_bar, remark, say
from visualizer.pages.caveats import model_caveats, reality_caveats
from visualizer.pages.pixels.watch import dream_of
from visualizer.pages.run_pages import watch
from visualizer.pages.tables import watch as table_paths
from visualizer.pages.watch.page import pair_of
from visualizer.store.locating import locate
from visualizer.tuning import tune_process
from visualizer.views.place import Place
from visualizer.views.steps import step_records, step_rows
from visualizer.views.wording import number, parts_label, truth_label

EACH_FOR_ITSELF = "With a table, the agent takes its best action in each world, whatever the mode."


def open_run(name: str, loaded: Digests) -> Run:
    tune_process()
    if not isinstance(run := locate(name).load(), Run):
        raise InputError(f"{name} is a comparison, not a run. Open it with `dreampole compare`.")
    require_phases(run)
    remark(run.ending if run.status is Status.FAILED else "")
    if run.spec.truths:
        remark(f"{truth_label(run.spec.truths)} in planning.")
    remark(parts_label(run.spec))
    if unused := [
        KINDS[kind].defined_as for kind in loaded if kind not in run.spec.parts and uses(run.spec.recipe, kind)
    ]:
        remark(f"This run was trained with the stock {', '.join(unused)}, and is shown with that, not with yours.")
    return run


def _place(run: Run, episode: int | None, seed: int, mode: str) -> tuple[int, Place]:
    moment = run.moment_after(episode)
    return moment, Place().changed({"moment": moment, "seed": seed, "mode": mode})


def rollout(run: Run, episode: int | None, seed: int, mode: str, as_json: bool) -> None:
    moment, place = _place(run, episode, seed, mode)
    if has_tables(run):
        board, real, imagined = table_paths.paths(run, moment, seed)
        start, steps = run.task.observe(np.array(real.states[0], float)), table_paths.records(run, real, imagined)
        header, *rows = table_paths.rows(board, real, imagined)
        remark(EACH_FOR_ITSELF, *watch(run, moment, place).caveats)
    else:
        if run.task.channels:
            dream, caveats = dream_of(run, moment, place)
            pair, caveats = (
                dream.pair,
                [*caveats, "The states are latent numbers. `dreampole export` draws the frames."],
            )
        else:
            pair, caveats = pair_of(run, moment, place)
        start, steps, (header, *rows) = pair.real.states[0, 0], step_records(pair), step_rows(pair)
        remark(*caveats)
    if as_json:
        print_json({"start": start.tolist(), "steps": steps})
        return
    print_table(
        header,
        [
            ["-" if cell is None else f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in row]
            for row in rows
        ],
    )


def audit(run: Run, as_json: bool) -> None:
    run.task.require_environment()
    rounds = imagined_rounds(run)
    remark(*dict.fromkeys(c for at in rounds for c in model_caveats(run, at) + reality_caveats(Reality.at(run, at))))
    with progress_bar() as progress:
        rows = [
            (run.phases[at].episode, *audited(as_numbers(run, at), at))
            for at in progress.track(rounds, description="Rounds")
        ]
    header = ("real_episode", "imagined_return", "true_return")
    if as_json:
        print_json([dict(zip(header, row, strict=True)) for row in rows])
    else:
        print_table(header, [[str(episode), number(imagined), number(true)] for episode, imagined, true in rows])
    if has_tables(run):
        remark("Dyna-Q imagines single steps, so it has no planning rounds to list. In the app, open Inspect.")
    elif not rows and any(stage.settings.planner for stage in run.spec.stages):
        remark("This run uses MPC, so it has no planning rounds to list. In the app, open Inspect and then Audit.")
    elif run.spec.recipe in OFF_POLICY:
        remark("This run has an off-policy agent, and no planning rounds. In the app, open Inspect and then Audit.")
    elif not rows:
        remark("This run never trained on imagined episodes, so it has no planning rounds to list.")


def evaluate(
    run: Run, episode: int | None, episodes: int, seed: int, deterministic: bool, physics: Sequence[str], as_json: bool
) -> None:
    from core.deployment.evaluation import Evaluation, returns_of

    policy = run.policy(episode, deterministic, seed)
    env = run.real_env(episode, named_physics(run.task, map(name_and_value, physics)))
    with progress_bar() as progress, their_code("The environment failed"):
        returns = progress.track(returns_of(policy, env, episodes, seed), episodes, description="Episodes")
        found = Evaluation.of(list(returns))
    print_json(vars(found)) if as_json else say(repr(found))
    remark("" if as_json else "The interval is for this one policy. Other seeds would train other policies.")


def export(run: Run, episode: int | None, seed: int, mode: str, planner: bool | None, out: Path, force: bool) -> None:
    from visualizer import export as exports

    kind = exports.kind_of(out)
    check_writable(out, force)
    moment, place = _place(run, episode, seed, mode)
    usual = None if mode == Place().mode else False
    place = place.changed({"planner": usual if planner is None else planner, "branches": False if planner else usual})
    data = exports.export(exports.Figure(watch(run, moment, place), place, run), kind)
    with writing(out, force) as file:
        file.write(data)
    remark(f"Saved {out}")


def settings(recipe: str | None, task: Task) -> None:
    task, _ = task.stands_for or (task, {})
    recipe = usual_recipe(task) if recipe is None else pick("recipe", recipe, RECIPES)
    usual = recipe_settings(recipe, task.name)
    headings = f"The main settings of recipe {recipe}", "\nAdvanced"
    for heading, names in zip(headings, offered_settings(recipe), strict=True):
        say(heading)
        for name in names:
            field = Settings.model_fields[name]
            ends = [getattr(rule, end) for rule in field.metadata for end in ("ge", "gt", "le") if hasattr(rule, end)]
            ends = [0, MOST_PLANNING_UPDATES] if (recipe, name) == (DYNA_Q, "n") else ends
            _describe(f"--set {name}={str(getattr(usual, name)).lower()}", ends, meaning_of(name, recipe))
    say(f"\nThe physics of {task.name}" if task.constants else "")
    for name, (default, low, high, meaning, _) in task.listed_constants.items():
        (item,) = as_items({name: default})
        _describe(f"--physics {item.removesuffix('.0')}", [low, high] * (high < LARGEST), meaning)


def _describe(option: str, ends: Sequence[float], meaning: str) -> None:
    say(f"  {option}" + (f"  (from {ends[0]:g} to {ends[1]:g})" if ends else ""))
    say(textwrap.fill(meaning, 80, initial_indent=" " * 6, subsequent_indent=" " * 6))
