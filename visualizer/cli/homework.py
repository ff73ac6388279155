"""Handing the homework out, marking it, and tabulating the runs that come back."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import typer

from core.errors import InputError, one_line
from core.experiments.results import Result
from core.files import make_folder, writing
from core.parts.kinds import KINDS, is_part_item, shortened
from core.spec import uses
from visualizer.cli.output import print_json, print_table, remark, reserve_stdout, say
from visualizer.paths import ASSETS
from visualizer.views.wording import number

FILES = ("README.md", "parts.py")


def hand_out(folder: Path) -> None:
    """It never overwrites a file, which may hold someone's answers."""
    for name in FILES:
        if (folder / name).exists():
            raise InputError(f"{folder / name} already exists, and may hold answers. Choose another folder.")
    make_folder(folder)
    for name in FILES:
        with writing(folder / name, overwrite=False) as file:
            file.write((ASSETS / "homework" / name).read_bytes())
    say(f"Read {folder / FILES[0]}, and write your answers in {folder / FILES[1]}.")
    remark("For teachers: the reference answers are Dreampole's own core/rl, which students can read.")


def check(folder: Path, as_json: bool) -> None:
    reserve_stdout()
    from core.homework.marking import marks

    found = marks(folder)
    if as_json:
        print_json([mark._asdict() for mark in found])
    else:
        for position, (exercise, passed, message) in enumerate(found, 1):
            heading = f"{'pass' if passed else 'FAIL'}  {position}. {exercise:17}"
            repeated = position > 1 and message == found[0].message and len(message) > 60
            text = "As above." if repeated else message
            say(textwrap.fill(text, 100, initial_indent=heading, subsequent_indent=" " * len(heading)))
        say(f"{sum(mark.passed for mark in found)} of {len(found)} pass.")
    raise typer.Exit(not all(mark.passed for mark in found))


def print_handed_in(runs: Sequence[tuple[Path, Result]]) -> None:
    def row(path: Path, result: Result) -> list[str]:
        own = [item.partition("=")[0].partition("_")[2] for item in result.changes if is_part_item(item)]
        stock = [kind for kind in KINDS if kind not in own and uses(result.recipe, kind)]
        parts = f"all but {', '.join(stock)}" if 0 < len(stock) < len(own) else ", ".join(own) or "none"
        parts = parts if stock else "all"
        method = " ".join([result.task, *shortened(result.method.split())])
        figures = [result.solved_at or "–", result.real_episodes, f"{result.real_steps:,}"]
        final = number(result.final_return) if result.returns else "–"
        return [one_line(str(path), 80), method, parts, *map(str, [result.seed, result.status, *figures]), final]

    header = ["file", "method", "own parts", "seed", "status", "solved at", "episodes", "real steps", "final return"]
    print_table(header, [row(*pair) for pair in runs], text_columns=3)
