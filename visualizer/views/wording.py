"""Numbers as people read them."""

import math
import re
import zlib
from dataclasses import replace
from itertools import pairwise
from typing import Any

from core.parts.kinds import KINDS, PREFIX, is_part_item, with_walls_named
from core.parts.loading import find
from core.recipes import TITLES
from core.rl.extensions.bounds import RUNAWAY
from core.settings import Value
from core.spec import Spec, Stage
from core.storage import SUFFIX
from core.tasks.task import Task, Variable

MOST_NUMBERS = 3  # of a continuous action, in words
TOO_LONG = 1e6  # for a column


def number(value: float, digits: int = 3) -> str:
    """About `digits` significant digits, with an exponent only at the extremes."""
    if not math.isfinite(value):
        return "out of range"
    if abs(value) >= 1e9 or 0 < abs(value) < 1e-6:
        return f"{value:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0) if value else 0
    text = f"{value:,.{decimals}f}"
    text = text.rstrip("0").rstrip(".") if "." in text else text
    return "0" if text == "-0" else text


def fixed(value: float, decimals: int) -> str:
    """For a column that changes as an episode plays, and should not jitter."""
    if not abs(value) < RUNAWAY * 0.999:
        return "out of range"
    return f"{value:z.{decimals}f}" if abs(value) < TOO_LONG else f"{value:.2e}"


def decimals_of(variable: Variable) -> int:
    return 0 if variable.whole or variable.one_hot else 2 if variable.shown > 1 else 3


def amount(variable: Variable, value: float) -> str:
    """A variable's value with its unit."""
    if not abs(value) < RUNAWAY * 0.999:
        return "out of range"
    gap = "" if variable.unit.startswith("°") or not variable.unit else " "
    return f"{number(value * variable.shown, 2)}{gap}{variable.unit}"


def action_words(task: Task, action: Any) -> str:
    """A discrete action's name, or a continuous one's numbers."""
    if not task.action_bounds:
        return task.actions[int(action)]
    numbers = [action_amount(task, index, value) for index, value in enumerate(action[:MOST_NUMBERS])]
    name = task.actions[0] if len(action) == 1 else "action"
    return f"{name} {', '.join(numbers)}{'…' if len(action) > MOST_NUMBERS else ''}"


def action_amount(task: Task, index: int, value: float, sign: str = "+") -> str:
    """To about a hundredth of its range."""
    assert task.action_bounds
    low, high = task.action_bounds[index]
    return f"{value:{sign}z.{max(2 - math.floor(math.log10(high - low)), 0)}f}"


def percent(share: float) -> str:
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith(("s", "sh", "ch", "x")) else "s")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def spec_title(spec: Spec) -> str:
    changes = [re.sub("^after=", "forked at ", change) for change in with_walls_named(spec.changes())]
    changes = [
        change.replace(PREFIX, "own ").replace("=", " ") if is_part_item(change) else change for change in changes
    ]
    return ", ".join([f"{TITLES[spec.recipe]} on {spec.task.name}", f"seed {spec.seed}", *changes])


def fork_names(fork: Spec, origin: Spec | None) -> tuple[str, str]:
    """A name each for a fork and the run that it left, from whatever differs between them."""
    after, usual = fork.stages[-1].after, origin or replace(fork, stages=fork.stages[:-1])
    later = [usual.stage(after + 1), *(stage for stage in usual.stages if stage.after > after)]
    names = dict.fromkeys(name for stage in later for name in fork.difference(fork.stages[-1], stage))
    drawn = [name for name in names if fork.task.maze and name in fork.task.constants and name != "change_after"]
    names = dict.fromkeys(drawn or names)  # the settings that came with a drawing only give it time

    def described(spec: Spec) -> str:
        since: dict[int, list[str]] = {}
        for name in names:
            stage = _last_change(spec, name)
            since.setdefault(stage.after, []).append(f"{name} {_value(spec.values(stage).get(name, 'as usual'))}")
        return ", ".join(
            ", ".join(with_walls_named(items)) + (f" after episode {at}" if at else "")
            for at, items in sorted(since.items())
        )

    return (described(fork), described(usual)) if names else (f"unchanged after episode {after}", "the original")


def _last_change(spec: Spec, name: str) -> Stage:
    changed = [new for old, new in pairwise(spec.stages) if name in spec.difference(new, old)]
    return changed[-1] if changed else spec.stages[0]


def _value(value: Value) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def file_name(spec: Spec) -> str:
    """Its changes are named as far as they fit; a checksum tells longer ones apart."""
    name = re.sub(r"[^\w.]+", "-", spec.text)
    return (name if len(name) <= 60 else f"{name[:50]}-{zlib.crc32(name.encode()):08x}") + SUFFIX


def truth_label(truths: frozenset[str]) -> str:
    return f"Uses the true {' and '.join(sorted(truths))}" if truths else ""


def parts_label(spec: Spec) -> str:
    """Which parts are a learner's own."""
    if not spec.parts:
        return ""
    own, versions = ", ".join(KINDS[kind].defined_as for kind in spec.parts), dict.fromkeys(spec.parts.values())
    missing = [KINDS[kind].defined_as for kind, digest in spec.parts.items() if not find(kind, digest)]
    label = f"This run uses your own {own}" + (f" (version {next(iter(versions))})." if len(versions) == 1 else ".")
    return label + (f" The code of {', '.join(missing)} is not loaded." if missing else "")


def plain_words(markdown: str) -> str:
    return re.sub(r"[*`$]", "", markdown)
