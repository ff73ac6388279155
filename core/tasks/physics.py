"""What `--physics` may set: a task's constants, and the arguments of its environment's constructor."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from ..errors import InputError, quoted
from ..settings import RETIRED, Settings, Value, by_name
from .task import Constant, Task

# A link or a run file can set an argument, so a word has no dot or slash that could make it a path.
WORD, NONE, LARGEST = r"[A-Za-z0-9_-]{1,40}", "none", 1e12
TAKEN = {*Settings.model_fields, *RETIRED, "after", "budget", "id", "parts", "seed", "task_code", "task", "recipe"}
PREFIX = "env_"  # for an argument whose own name is taken


def argument(name: str, default: Value, meaning: str = "an argument of the constructor") -> dict[str, Constant]:
    taken = name.lower() in TAKEN or name.lower().startswith("own_")
    return {PREFIX * taken + name: Constant(default, -LARGEST, LARGEST, meaning, name)}


def arguments_of(creator: Callable[..., object], registered: Mapping[str, object]) -> dict[str, Constant]:
    """Those whose default is a number, a word, true, false or None."""
    parameters = []
    with suppress(TypeError, ValueError):  # compiled code may have no signature
        parameters = list(inspect.signature(creator).parameters.values())
    defaults = {p.name: p.default for p in parameters if p.kind is not p.POSITIONAL_ONLY} | dict(registered)
    constants: dict[str, Constant] = {}
    for name, default in defaults.items():
        value: Any = NONE if default is None else default.item() if isinstance(default, np.generic) else default
        is_plain = re.fullmatch(WORD, value) if isinstance(value, str) else isinstance(value, int | float)
        if is_plain and name != "render_mode" and value == value and re.fullmatch(r"\w{1,60}", name):
            constants |= argument(name, value)
    return constants


def named_physics(task: Task, typed: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    """Under their proper names. Where only physics is meant, an argument needs no prefix."""
    prefixed = {c.argument.lower(): name for name, c in task.constants.items() if c.argument not in ("", name)}
    return by_name("physical constant", ((prefixed.get(n.strip().lower(), n), v) for n, v in typed), task.constants)


def changed_physics(task: Task, physics: Mapping[str, Value], changes: Mapping[str, Value]) -> dict[str, Any]:
    """Checked, and with only what differs from the task's own."""
    named = named_physics(task, physics.items()) | named_physics(task, changes.items())
    checked = {name: _checked(name, task.constants[name], value) for name, value in named.items()}
    if task.maze:
        task.maze.check(task.physics(checked))
    return {name: value for name, value in checked.items() if value != task.constants[name].default}


def _checked(name: str, constant: Constant, value: object) -> Any:
    default, low, high, _, is_argument = constant
    text = str(value).strip()
    is_open = default == NONE  # nothing says what kind of value it takes
    if text.lower() == str(default).lower():
        return default
    if isinstance(default, bool) or (is_open and text.lower() in ("true", "false")):
        try:
            return TypeAdapter(bool).validate_python(text)
        except ValidationError:
            raise InputError(f"{name} must be true or false, not {quoted(value)}.") from None
    if isinstance(default, str) and not (is_open and re.match(r"[-+]?[\d.]+(e[-+]?\d+)?$", text, re.IGNORECASE)):
        if not re.fullmatch(WORD, text):
            raise InputError(f"{name} must be a word of letters, digits, - and _, not {quoted(value)}.")
        return text
    try:
        number = float(text)
    except ValueError:
        raise InputError(f"{name} must be a number, not {quoted(value)}.") from None
    if not low <= number <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {quoted(value)}.")
    return int(number) if is_argument and number.is_integer() and not isinstance(default, float) else number
