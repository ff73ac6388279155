"""The episodes that Stable-Baselines3's `Monitor` logged, as a baseline for a comparison."""

import codecs
import csv
import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, one_line, quoted
from ..recording.header import MAX_RETURN
from ..recording.status import Status
from ..rl.rollout import Array
from ..settings import MAX_EPISODES
from ..storage import read
from ..tasks import DEFAULT_WINDOW, known_tasks
from .methods import by_method
from .results import LOGGED, MAX_NAME, Result, episodes_within, running_mean

FILE_NAME, MAX_LOG_BYTES = "monitor.csv", 20 * 10**6
LIMITS = MAX_RETURN, 1e6, 1e9  # of a return, a length and the seconds


class Log(NamedTuple):
    file: Path
    env_id: str  # empty if the environment was not registered
    began: float
    episodes: Array  # (episodes, 3): each one's return, its length, and the seconds from `began` to its end


def is_log(data: bytes) -> bool:
    return bool(re.match(rb'\s*("?#\{|r *[,;] *l *[,;] *t\b)', data.removeprefix(codecs.BOM_UTF8)))


def log_files(path: Path) -> list[Path]:
    """Those in a folder and its subfolders, or the file itself if it is one."""
    if path.is_dir():
        return sorted(file for file in path.rglob("*") if file.name.lower().endswith(FILE_NAME))
    return [path] if path.suffix.lower() == ".csv" and read(path, is_log) else []


def logs_at(paths: Iterable[Path]) -> list[Log]:
    files = []
    for path in paths:
        files += (found := log_files(path)) if path.is_dir() else (found := [path])
        if not found:
            raise InputError(f"{path} holds no {FILE_NAME} file.")
    return [read(file, partial(parse_log, file)) for file in {file.resolve(): file for file in files}.values()]


def parse_log(file: Path, data: bytes) -> Log:
    if len(data) > MAX_LOG_BYTES:
        raise InputError(f"A {FILE_NAME} file can be at most {MAX_LOG_BYTES // 10**6} MB.")
    if not is_log(data):
        raise InputError(f"It is not a {FILE_NAME} file, which has the columns r, l and t.")
    lines = data.decode("utf-8-sig", "replace").lstrip().splitlines()
    # A spreadsheet that saves the file again doubles the quotes in this first line, which is JSON.
    about = "" if lines[0].startswith("r") else lines[0].replace('"', "")
    began, env_id = (
        re.search(pattern, about) for pattern in (r"t_start: *(\d{1,12}(\.\d+)?)", r"env_id: *([\w:/.-]+)")
    )
    named = env_id[1][:200] if env_id and env_id[1] not in ("None", "null") else ""
    return Log(file, named, float(began[1]) if began else 0, _episodes(lines, bool(about)))


def _episodes(lines: Sequence[str], first: int) -> Array:
    numbered = [(number, line) for number, line in enumerate(lines[first:], first + 1) if line.strip(",; \t")]
    if len(numbered) < 2:
        raise InputError("It holds no finished episode.")
    delimiter, episodes = ";" if ";" in numbered[0][1] else ",", []
    if [name.strip() for name in numbered[0][1].split(delimiter)[:3]] != ["r", "l", "t"]:
        raise InputError("Its first three columns must be r, l and t.")
    for number, line in numbered[1:]:
        try:  # Where semicolons part the columns, a comma is the decimal point.
            cells = next(csv.reader([line], delimiter=delimiter))[:3]
            _, length, seconds = row = [float(cell.replace(",", "." if delimiter == ";" else ",")) for cell in cells]
            sound = length >= 1 and length.is_integer() and seconds >= 0
            sound = sound and all(abs(value) <= limit for value, limit in zip(row, LIMITS, strict=True))
        except ValueError, csv.Error:
            sound = False
        if not sound:
            raise InputError(f"Line {number} should be a return, a length and a time, and is {quoted(line)}.")
        episodes.append(row)
    return np.array(episodes)


def runs_in(logs: Sequence[Log]) -> list[Array]:
    """A file is a run, except that a vectorised environment writes 0.monitor.csv, 1.monitor.csv, ... all at once."""
    runs: list[list[Log]] = []
    for log in logs:
        same = next((run for run in runs if _written_together(run[0], log)), None)
        same.append(log) if same else runs.append([log])
    merged = (
        np.vstack([log.episodes + np.array([0, 0, log.began - min(o.began for o in run)]) for log in run])
        for run in runs
    )
    return [episodes[episodes[:, 2].argsort(kind="stable")] for episodes in merged]


def _written_together(one: Log, other: Log) -> bool:
    numbered = all(re.fullmatch(rf"\d+\.{FILE_NAME}", log.file.name) and log.began for log in (one, other))
    overlap = max(one.began, other.began) < min(log.began + log.episodes[0, 2] for log in (one, other))
    return bool(numbered and one.file.parent == other.file.parent and one.file != other.file and overlap)


def with_baseline(results: Sequence[Result], name: str, logs: Sequence[Log], budget: int | None = None) -> list[Result]:
    """The logged runs join the comparison, on its task, with its solve rule and within its budget."""
    if not logs:
        raise InputError(f"A baseline needs at least one {FILE_NAME} file.")
    if len(tasks := {result.task for result in results}) > 1:
        raise InputError("A baseline can join only a comparison on one task.")
    name = one_line(name, MAX_NAME) or "baseline"
    if any(result.recipe == LOGGED and result.name == name for result in results):
        raise InputError(f"There is already a baseline called {quoted(name)}. Give this one another name.")
    task = tasks.pop() if tasks else next((log.env_id for log in logs if log.env_id), "unknown")
    for log in logs:
        _check_task(task, log)
    rule = results[0].rule if results else (None, DEFAULT_WINDOW)
    budget = budget or max((result.budget or 0 for result in results), default=0) or None
    physics = [method.physics for method in by_method(results)] or [[]]
    shared = [item for item in physics[0] if all(item in others for others in physics)]
    common: dict[str, Any] = {"task": task, "changes": shared, "name": name, "solve_rule": rule}
    runs = [_result(number, episodes, budget, common) for number, episodes in enumerate(runs_in(logs))]
    return [*results, *runs]


def _check_task(name: str, log: Log) -> None:
    """As far as a log can show. It says nothing of physics, or of an environment that was not registered."""
    task, own = known_tasks().get(name), name.rpartition(":")[2]
    registered = (task and task.gym_id) or own
    stems = {each.rpartition(":")[2].partition("-v")[0].lower() for each in (registered, log.env_id)}
    if log.env_id and "-v" in registered and len(stems) > 1:
        raise InputError(f"{log.file} is of {log.env_id}, but the comparison is on {name}.")
    if task and (longest := int(log.episodes[:, 1].max())) > task.time_limit:
        raise InputError(
            f"{log.file} has an episode of {longest} steps, but {name} ends at {task.time_limit}. "
            "Train both with the same time limit."
        )


def _result(number: int, episodes: Array, budget: int | None, common: dict[str, Any]) -> Result:
    steps = episodes[:, 1].cumsum()
    if (count := episodes_within(steps.tolist(), budget)) > MAX_EPISODES:
        raise InputError(
            f"A logged run has {count:,} episodes, and the limit is {MAX_EPISODES:,}. "
            f"Set a budget of at most {int(steps[MAX_EPISODES - 1])} real steps."
        )
    returns, seconds = episodes[:count, 0].tolist(), episodes[:count, 2].tolist()
    line, window = common["solve_rule"]
    solving = [] if line is None else np.flatnonzero(running_mean(returns, window)[window - 1 :] >= line) + window
    solved_at = int(solving[0]) if len(solving) else None
    outcome = {"status": Status.SOLVED if solved_at else Status.GAVE_UP, "solved": bool(solved_at), "ending": ""}
    totals = {"real_episodes": count, "real_steps": int(steps[count - 1]), "seconds": seconds[-1], "true_steps": 0}
    return Result.model_validate(
        {
            "recipe": LOGGED,
            "method": LOGGED,
            "seed": number,
            "returns": returns,
            "solved_at": solved_at,
            "budget": budget,
        }
        | {"spent": {"steps": steps[:count].tolist(), "seconds": seconds}, **outcome, **totals, **common}
    )
