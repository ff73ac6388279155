"""The commands and their options. The work is imported late, so that `--help` is instant."""

import atexit
import gc
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from core.run import Run
    from core.tasks.task import Task

cli = typer.Typer(
    help="See model-based reinforcement learning. With no command, opens the app in your browser.",
    epilog="Example: dreampole train --recipe fast --out mine.dreampole",
    context_settings={"help_option_names": ["-h", "--help"], "token_normalize_func": str.lower},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Mode(StrEnum):
    SAME = "same-actions"
    ONE_STEP = "one-step"
    OWN = "own-actions"


def _recipes() -> list[str]:
    from core.recipes import RECIPES

    return list(RECIPES)


def _tasks() -> list[str]:
    from core.tasks import TASKS

    return list(TASKS)


def _settings() -> list[str]:
    from core.settings import Settings

    return [f"{name}=" for name in Settings.model_fields]


TASK_HELP = (
    "cartpole, cartpole-500, pendulum, acrobot, mountaincar, maze, blocking-maze, shortcut-maze, "
    "cartpole-pixels, pendulum-pixels, a maze's text file, a Gymnasium id, or FILE.py:NAME for your own environment."
)
RunFile = Annotated[
    str, Argument(metavar="[RUN]", help="A run file, a bundled run, or a kept run's id or name.", show_default=False)
]
TaskName = Annotated[str, Option("--task", help=TASK_HELP, autocompletion=_tasks)]
RECIPE_HELP = (
    "The method: a2c, paper, fast, mpc, mcts, mbpo, sac, dyna-q, latent, a2c-slow or paper-slow. "
    "[default: paper; dyna-q if the task has finitely many states; latent if it observes images]"
)
RecipeName = Annotated[str | None, Option("--recipe", help=RECIPE_HELP, autocompletion=_recipes)]
OwnTask = Annotated[
    list[str] | None, Option("--task", help="Load a task of your own: a Gymnasium id, FILE.py:NAME or a maze's file.")
]
OwnParts = Annotated[
    Path | None, Option("--parts", metavar="FILE", help="Use your own parts from this Python file or homework folder.")
]
Changes = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="NAME=VALUE",
        help="Change a setting; `dreampole settings` lists them.",
        autocompletion=_settings,
    ),
]
Physics = Annotated[
    list[str] | None,
    Option("--physics", metavar="NAME=VALUE", help="Change a physical constant, or an argument of the constructor."),
]
AsJson = Annotated[bool, Option("--json", help="Print only JSON.")]
Force = Annotated[bool, Option("--force", help="Overwrite the output file.")]
Episode = Annotated[int | None, Option(help="Use the checkpoint after this real episode. [default: the last]")]
StartSeed = Annotated[int, Option("--seed", min=0, max=2**32 - 1, help="The random seed that chooses the start state.")]
ModeName = Annotated[Mode, Option("--mode", case_sensitive=False, help="How the imagined episode gets its actions.")]
Jobs = Annotated[int | None, Option(min=1, max=256, help="Runs to train at once. [default: one for each core]")]
Lessons = Annotated[Path | None, Option(exists=True, file_okay=False, help="A folder of your own lessons.")]


def _task(name: str) -> Task:
    from core.tasks import load_task
    from visualizer.cli.output import reserve_stdout

    reserve_stdout()
    return load_task(name)


def _parts(path: Path | None) -> dict[str, str]:
    if path is None:
        return {}
    from core.parts.loading import load_parts
    from visualizer.cli.output import remark, reserve_stdout

    reserve_stdout()
    if not (digests := load_parts(path)):
        remark(f"No part in {path} is written yet, so Dreampole's stock parts are used.")
    return digests


def _run(name: str, tasks: list[str] | None, parts: Path | None) -> Run:
    from visualizer.cli import reading

    for task in tasks or []:
        _task(task)
    return reading.open_run(name, _parts(parts))


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"dreampole {version('dreampole')}")
        raise typer.Exit


@cli.callback(invoke_without_command=True)
def default(
    context: typer.Context,
    _: Annotated[bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    if context.invoked_subcommand is None:
        app()


@cli.command(epilog="Example: dreampole app --classroom")
def app(
    run: RunFile = "",
    port: Annotated[int | None, Option(min=1, max=65535, help="[default: 8501, or the next free one]")] = None,
    classroom: Annotated[
        bool, Option("--classroom", help="Let a class connect over the network, with limits for each student.")
    ] = False,
    host: Annotated[
        str | None, Option(help="The address to listen on. [default: 127.0.0.1; all, for a classroom]")
    ] = None,
    public_url: Annotated[str | None, Option(help="The address people type, if there is a proxy.")] = None,
    base_path: Annotated[
        str | None, Option(help="The subfolder to serve under. [default: that of --public-url]")
    ] = None,
    forget_after: Annotated[
        int, Option(min=1, help="Seconds to keep absent visitors' runs. [default: 30 days]", show_default=False)
    ] = 30 * 24 * 3600,
    new_secret: Annotated[bool, Option("--new-secret", help="Replace the teacher's secret link.")] = False,
    lessons: Lessons = None,
    task: OwnTask = None,
    parts: OwnParts = None,
) -> None:
    """Open the app in your browser."""
    from visualizer.web.launch import Hosting, launch

    hosting = Hosting(host, port, public_url, base_path)
    launch(run, hosting, classroom, forget_after, new_secret, lessons, task or [], parts)


@cli.command(epilog="Example: dreampole train --recipe paper --set k=64 --physics length=0.8 --out long.dreampole")
def train(
    task: TaskName = "cartpole",
    recipe: RecipeName = None,
    seed: int = 0,
    changes: Changes = None,
    physics: Physics = None,
    parts: OwnParts = None,
    out: Annotated[Path | None, Option(help="Save the run to this file, instead of in `dreampole runs`.")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Train one run."""
    from core.spec import Spec, assignments
    from visualizer.cli import learning

    found = _task(task)
    spec = Spec.of(recipe, seed, found, assignments(found, learning.changes(found, changes, physics)))
    learning.train(spec.with_parts(_parts(parts)), out, force, as_json)


@cli.command(epilog="Example: dreampole compare --recipe fast --set horizon=1,5,25 --out sweep.png")
def compare(
    files: Annotated[
        list[str] | None,
        Argument(
            metavar="[FILES]",
            help='Runs, saved comparisons, monitor.csv files or folders of them. "PPO: logs" names what is in logs.',
        ),
    ] = None,
    recipe: Annotated[
        list[str] | None,
        Option(
            help='One for each method, such as "fast horizon=5" or "Ours: fast". '
            "[default: a baseline, and methods to suit the task]",
            autocompletion=_recipes,
        ),
    ] = None,
    seeds: Annotated[str | None, Option(help="The seeds to train, such as 0-19 or 1,4,7. [default: 0-4]")] = None,
    task: Annotated[str | None, Option(help=f"{TASK_HELP} [default: cartpole]", autocompletion=_tasks)] = None,
    changes: Changes = None,
    physics: Physics = None,
    parts: OwnParts = None,
    jobs: Jobs = None,
    budget: Annotated[int | None, Option(min=1, help="Compare the runs after this many real steps.")] = None,
    window: Annotated[
        int | None, Option(min=1, max=5000, help="Episodes that the curves average over. [default: a few]")
    ] = None,
    out: Annotated[list[Path] | None, Option(help="Also save it, as .json, .csv, .pdf, .png, .svg or .html.")] = None,
    table: Annotated[list[Path] | None, Option(help="Also save the table, as .csv, .md or .tex.")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Train methods on many seeds, and compare them. --set NAME=1,5,25 tries each value of a setting."""
    from core.errors import InputError
    from core.experiments.comparison import BUDGET, parse_methods, parse_seeds, trials
    from core.recipes import usual_methods
    from core.settings import WHEN_IT_ENDS
    from core.spec import words
    from visualizer.cli import comparing, learning

    given = {name: comparing.source_of(name) for name in files or []}  # recipes may be listed there too
    sources, named = [*filter(None, given.values())], [*(recipe or []), *(name for name in given if not given[name])]
    outputs = comparing.Outputs.of(as_json, out or [], table or [], force, window)
    if sources and not (named or seeds or task or changes or physics or parts):
        return comparing.tabulate(sources, budget, outputs)
    if not all(source.logs for source in sources):
        raise InputError("Files are compared without training, so they take no recipe, seeds, task, settings or parts.")
    found = _task(task or "cartpole")
    shared = learning.changes(found, changes, physics)
    changed = [word.partition("=")[0].lower() for item in shared for word in words(item)]
    changed = [name for name in changed if name not in found.constants and name not in WHEN_IT_ENDS]
    methods = parse_methods(
        ";".join(named or usual_methods(found, changed)), shared + [f"{BUDGET}{budget}"] * bool(budget)
    )
    wanted = trials(found, methods, parse_seeds(seeds := "0-4" if seeds is None else seeds), _parts(parts))
    return comparing.train(wanted, seeds, jobs, outputs, sources)


@cli.command(epilog='Example: dreampole runs --rename 1a2b3c4d5e6f "long pole"')
def runs(
    as_json: AsJson = False,
    rename: Annotated[tuple[str, str] | None, Option(metavar="ID NAME", help="Rename a run or comparison.")] = None,
    delete: Annotated[list[str] | None, Option(metavar="ID", help="Delete a run or comparison permanently.")] = None,
    save: Annotated[tuple[str, Path] | None, Option(metavar="ID FILE", help="Save a copy to a file.")] = None,
    force: Force = False,
) -> None:
    """List the runs and comparisons that are kept."""
    from visualizer.cli import kept

    if save:
        kept.save(*save, force)
    if rename:
        kept.rename(*rename)
    kept.delete(delete or [])
    kept.list_kept(as_json)


@cli.command(epilog="Example: dreampole site --out public")
def site(
    out: Annotated[Path, Option(help="The folder to write.")],
    lessons: Lessons = None,
    task: OwnTask = None,
    parts: OwnParts = None,
    force: Force = False,
) -> None:
    """Write the lessons as a static website, which needs only a browser."""
    from visualizer.cli.publishing import publish

    for name in task or []:
        _task(name)
    _parts(parts)
    publish(out, lessons, force)


@cli.command(epilog="Example: dreampole homework week-9")
def homework(folder: Path) -> None:
    """Write a handout and its exercises into a folder."""
    from visualizer.cli.homework import hand_out

    hand_out(folder)


@cli.command(epilog="Example: dreampole check week-9")
def check(folder: Annotated[Path, Argument()] = Path(), as_json: AsJson = False) -> None:
    """Mark the homework in a folder. This runs its code."""
    from visualizer.cli import homework

    homework.check(folder, as_json)


@cli.command(epilog="Example: dreampole table --seeds 0-19 --controls")
def table(
    seeds: Annotated[str, Option(help="The seeds to train, such as 0-19 or 1,4,7.")] = "0-19",
    controls: Annotated[bool, Option("--controls", help="Add recipe fast and the control experiments.")] = False,
    slow: Annotated[bool, Option("--slow", help="Use an agent that learns as slowly as the one in the paper.")] = False,
    jobs: Jobs = None,
    out: Annotated[Path | None, Option(help="Also save every result here, as JSON.")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Reproduce the paper's table."""
    from core.experiments.comparison import parse_seeds
    from core.experiments.paper import CONTROLS, FAST, SLOW_CONTROLS, SLOW_TABLE, TABLE, trials_of
    from visualizer.cli import comparing

    rows, more = (SLOW_TABLE, SLOW_CONTROLS) if slow else (TABLE, (FAST, *CONTROLS))
    wanted = trials_of([*rows, *more] if controls else rows, parse_seeds(seeds))
    outputs = comparing.Outputs.of(as_json, [out] if out else [], [], force, usual="json")
    comparing.train(wanted, seeds, jobs, outputs, reported=True)


@cli.command(epilog="Example: dreampole rollout --episode 33 --mode one-step")
def rollout(
    run: RunFile = "",
    episode: Episode = None,
    seed: StartSeed = 0,
    mode: ModeName = Mode.SAME,
    task: OwnTask = None,
    parts: OwnParts = None,
    as_json: AsJson = False,
) -> None:
    """Print a real episode beside the imagined one."""
    from visualizer.cli import reading

    reading.rollout(_run(run, task, parts), episode, seed, mode.value, as_json)


@cli.command(epilog="Example: dreampole evaluate fast --episodes 50 --physics length=1")
def evaluate(
    run: RunFile = "",
    episode: Episode = None,
    episodes: Annotated[int, Option(help="How many fresh episodes to play.")] = 20,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Chooses those episodes.")] = 0,
    deterministic: Annotated[bool, Option("--deterministic", help="Always take the likeliest action.")] = False,
    physics: Physics = None,
    task: OwnTask = None,
    parts: OwnParts = None,
    as_json: AsJson = False,
) -> None:
    """Report a run's mean return on fresh real episodes, with an interval."""
    from visualizer.cli import reading

    reading.evaluate(_run(run, task, parts), episode, episodes, seed, deterministic, physics or [], as_json)


@cli.command(epilog="Example: dreampole audit weak-model")
def audit(run: RunFile = "", task: OwnTask = None, parts: OwnParts = None, as_json: AsJson = False) -> None:
    """Compare imagined and true return for each planning round."""
    from visualizer.cli import reading

    reading.audit(_run(run, task, parts), as_json)


@cli.command(epilog="Example: dreampole export --episode 33 --out slide.gif")
def export(
    out: Annotated[Path, Option(help="The file to write. Its name ends in .gif, .html, .csv, .pdf, .png or .svg.")],
    run: RunFile = "",
    episode: Episode = None,
    seed: StartSeed = 0,
    mode: ModeName = Mode.SAME,
    planner: Annotated[
        bool | None,
        Option(help="Show the planner's futures or tree. [default: if the run has one, and there is no --mode]"),
    ] = None,
    task: OwnTask = None,
    parts: OwnParts = None,
    force: Force = False,
) -> None:
    """Save a real and an imagined episode for slides, the web or a spreadsheet."""
    from visualizer.cli import reading

    reading.export(_run(run, task, parts), episode, seed, mode.value, planner, out, force)


@cli.command(epilog="Example: dreampole tui pendulum")
def tui(run: RunFile = "", lessons: Lessons = None, task: OwnTask = None, parts: OwnParts = None) -> None:
    """Open the app in this terminal."""
    from visualizer.terminal.launch import run_app

    run_app(run, lessons, task or [], parts)


@cli.command(epilog="Example: dreampole settings --recipe fast --task pendulum")
def settings(recipe: RecipeName = None, task: TaskName = "cartpole") -> None:
    """List a recipe's settings and a task's physical constants, with their usual values."""
    from visualizer.cli import reading

    reading.settings(recipe, _task(task))


def main() -> None:
    # Collecting garbage among torch's many objects, on the way in and out, would be a sixth of a short command.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]  # not every terminal has a °
    try:
        cli(prog_name="dreampole")
    except ValueError as error:
        from core.errors import InputError

        if not isinstance(error, InputError):
            raise
        print(f"dreampole: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:  # typer has dealt with a closed pipe
        print(f"dreampole: Cannot write {error.filename or 'the output'}: {error.strerror}.", file=sys.stderr)
        os._exit(2)  # an orderly exit would try the same write again
