"""Results go to stdout. Progress, remarks and whatever an environment prints go to stderr."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn


@cache
def reserve_stdout() -> TextIO:
    """From now on only `say` reaches stdout. Call this before any code of the user's runs."""
    results = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="replace")  # not every terminal has a °
    os.dup2(2, 1)  # at the level of descriptors, so that it holds for C code too
    return results


def say(*lines: str) -> None:
    print(*lines, sep="\n", file=reserve_stdout(), flush=True)


def print_json(value: object) -> None:
    say(json.dumps(value, allow_nan=False))


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """Plain columns that never wrap, so that they survive a pipe."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    pads = [str.ljust if column < text_columns else str.rjust for column in range(len(widths))]
    for row in (header, *rows):
        say("  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)).rstrip())


def remark(*lines: str) -> None:
    with suppress(OSError):  # the terminal may have gone, and there may still be a run to save
        for line in filter(None, lines):
            print(line, file=sys.stderr)


def progress_bar() -> Progress:
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal, refresh_per_second=5)
