"""A task as a run file describes it, which is enough to show the run without the task's code."""

import math
from dataclasses import replace

from ..errors import InputError, one_line, quoted
from ..tasks import BUILT_IN_TASKS, plain_task
from ..tasks.derived import with_memory
from ..tasks.task import MAX_STATE_SIZE, NOT_LOADED, Task, Variable
from .header import MAX_LINE, MAX_RETURN, TaskEntry, VariableEntry


def task_entry(task: Task) -> TaskEntry:
    return TaskEntry(
        name=task.name,
        state_size=task.state_size,
        actions=len(task.actions),
        time_limit=task.time_limit,
        solve_return=task.solve_return,
        solve_window=task.solve_window,
        action_bounds=list(task.action_bounds) if task.action_bounds else None,
        variables=[_variable_entry(variable) for variable in task.variables],
        code=task.code,
        channels=task.channels,
        memory=task.memory,
    )


def task_of(entry: TaskEntry) -> Task:
    """A built-in task, or else the file's description. `Run.join` then looks for the environment."""
    found = described(entry)
    task = BUILT_IN_TASKS.get(entry.name, found)
    task = with_memory(task) if entry.memory else task
    if len({(one.state_size, len(one.actions), not one.action_bounds) for one in (task, found)}) > 1:
        raise InputError(f"Its states or actions do not have the sizes of the task {quoted(task.name)}.")
    return task


def described(entry: TaskEntry) -> Task:
    unnamed = range(0 if entry.channels else min(entry.state_size, MAX_STATE_SIZE))
    listed = entry.variables or [VariableEntry(name=f"observation {i}") for i in unnamed]
    bounds = entry.action_bounds
    rules = entry.time_limit, entry.solve_return, entry.solve_window
    task = plain_task(entry.name, [_variable(variable) for variable in listed], entry.actions, bounds, *rules)
    task = replace(task, channels=entry.channels, memory=entry.memory)
    if task.state_size != entry.state_size or any(v.low > v.high or entry.channels for v in listed):
        raise InputError("Its list of variables does not match its state.")
    if bounds is not None and (len(bounds) != entry.actions or not (task.action_space.reach > 0).all()):  # type: ignore[union-attr]
        raise InputError("Its actions have impossible bounds.")
    return replace(task, code=entry.code, caveat=NOT_LOADED)


def _variable_entry(variable: Variable) -> VariableEntry:
    name = one_line(variable.name, MAX_LINE)
    if variable.one_hot or variable.whole:
        low, high = max(variable.low, -MAX_RETURN), min(variable.high, MAX_RETURN)
        return VariableEntry(name=name, kind="one_hot" if variable.one_hot else "whole", low=low, high=high)
    return VariableEntry(name=name, kind="circular" if variable.circular else "number")


def _variable(entry: VariableEntry) -> Variable:
    if entry.kind in ("whole", "one_hot"):
        return Variable(entry.name, "", entry.low, entry.high, 0.5, **{entry.kind: True})
    return Variable(entry.name, "", -math.inf, math.inf, circular=entry.kind == "circular")
