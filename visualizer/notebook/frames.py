"""Runs and comparisons as tidy pandas frames."""

from collections.abc import Iterator
from typing import Any, get_args

import numpy as np
import pandas as pd

from core.analysis.pixels.latent_run import as_numbers
from core.errors import InputError, pick
from core.experiments.results import Result
from core.experiments.sweep import values_of
from core.rl.buffer import Transitions
from core.run import Run
from visualizer.export.tables import view_data
from visualizer.notebook.showing import Results, Showable, opened, session_on
from visualizer.views.place import Inspection

VIEWS = get_args(Inspection)


def frame(what: Showable, rows: str = "episodes", episode: int | None = None, **link: Any) -> pd.DataFrame:
    """A row for each of: "episodes" or "runs"; or, of one run, its real "steps" or its model's "updates".

    The name of one of Inspect's views gives the numbers that it draws. `episode` and the rest are then as for `show`.
    """
    found, rows = opened(what), pick("kind of row", rows, ["episodes", "runs", "steps", "updates", *VIEWS])
    if rows in VIEWS:
        return _inspected(found, rows, episode, link)
    if link or episode is not None:
        raise InputError(f"Only a view of Inspect takes options. Filter the frame of {rows} instead.")
    if rows in ("steps", "updates"):
        if not isinstance(found, Run):
            raise InputError(f"A comparison does not record individual {rows}. Pass one run instead.")
        return _steps(found) if rows == "steps" else _updates(found)
    results = [Result.of(found)] if isinstance(found, Run) else found
    # Each setting that any method names has a column, with every method's value.
    named = dict.fromkeys(item.partition("=")[0] for r in results for item in r.method.split()[1:])
    named = {name: None for name in named if name not in ("after", "budget")}
    records = []
    for result in results:
        values = values_of(result)
        label = {"task": result.task, "method": result.method, "recipe": result.recipe, "seed": result.seed}
        label |= {"name": result.name} if any(other.name for other in results) else {}
        label |= {name: values.get(name) for name in named}
        records += [label | row for row in (_episodes(result) if rows == "episodes" else [_outcome(result)])]
    table = pd.DataFrame(records)
    return table.astype({"solved_at": "Int64"}) if rows == "runs" else table


def _outcome(result: Result) -> dict[str, Any]:
    record = {name: value for name, value in result.record().items() if not isinstance(value, list)}
    return record | {"final_return": result.final_return if result.returns else np.nan}


def _episodes(result: Result) -> Iterator[dict[str, Any]]:
    for episode, values in enumerate(result.episodes(), 1):
        yield {"episode": episode, **dict(zip(("return", "real_steps", "updates", "seconds"), values, strict=True))}


def _inspected(run: Run | Results, name: str, episode: int | None, link: dict[str, Any]) -> pd.DataFrame:
    if not isinstance(run, Run):
        raise InputError("Inspect looks at one run, and not at a comparison.")
    view = session_on(run, name, episode, link).view(whole=True)
    if (tabs := view.controls.get("view")) and tabs.value != name:
        raise InputError(f"This run has no view {name}. Choose from: {', '.join(tab.value for tab in tabs.options)}.")
    header, *rows = view_data(view)
    if not rows:
        raise InputError(view.sentence or view.message)
    table = pd.DataFrame(rows, columns=list(map(str, header))).dropna(axis=1, how="all")
    table.attrs = {"sentence": view.sentence, "caveats": list(view.caveats), "facts": dict(view.facts)}
    return table


def _steps(run: Run) -> pd.DataFrame:
    """In the environment's own units. Frames are given as the last encoder's latent numbers."""
    if not run.acts:
        raise InputError("This run has no real episode yet.")
    run = as_numbers(run, len(run.phases) - 1)
    task, lengths = run.task, [act.real.steps for act in run.acts]
    seen: Transitions = run.transitions_at(len(run.phases) - 1)
    names = [variable.name.replace(" ", "_") for variable in task.variables]
    actions = seen.actions.reshape(len(seen.actions), -1).T
    columns = [
        ("episode", np.repeat(np.arange(len(lengths)) + 1, lengths)),
        ("step", np.concatenate([np.arange(length) for length in lengths])),
        *zip(names, task.read(seen.states).T, strict=True),
        *((f"action_{index}" if len(actions) > 1 else "action", column) for index, column in enumerate(actions)),
        ("reward", seen.rewards),
        ("terminated", seen.terminal > 0),
        *zip([f"next_{name}" for name in names], task.read(seen.next_states).T, strict=True),
    ]
    return pd.concat([pd.Series(values, name=name) for name, values in columns], axis=1)


def _updates(run: Run) -> pd.DataFrame:
    rows = [(fit.episode, *losses) for fit in run.moments("fit").values() for losses in fit.losses.tolist()]
    table = pd.DataFrame(rows, columns=["episode", "state_loss", "reward_loss", "terminal_loss"])
    table.insert(0, "update", range(1, len(rows) + 1))
    return table
