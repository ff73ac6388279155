"""The parts that can be replaced, and how a run is labelled with them: `own_sampler=1a2b3c4d`."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

from ..errors import InputError, pick, quoted
from ..tasks.maze_layout import WALLS
from ..tasks.snapshot import label_of

PREFIX, STOCK = "own_", "parts=stock"
DIGEST = r"[0-9a-f]{8}"

Digests = Mapping[str, str]  # by kind of part: its label, which is a hash of its text


class Kind(NamedTuple):
    defined_as: str  # its name in a learner's file
    module: str  # this and the next: the stock part, in `core.rl`
    stock: str


KINDS = {
    "model": Kind("Model", "model_fitting", "mlp"),
    "sampler": Kind("sampler", "buffer", "balanced_sample"),
    "model_loss": Kind("model_loss", "model_fitting", "model_loss"),
    "model_step": Kind("model_step", "world_model", "model_step"),
    "advantage": Kind("advantage", "a2c", "advantage"),
    "a2c_loss": Kind("a2c_loss", "a2c", "a2c_loss"),
    "planner": Kind("planner", "extensions.mpc", "cem"),
    "planning_update": Kind("planning_update", "tabular", "q_update"),
}


def in_order(digests: Digests) -> dict[str, str]:
    return {kind: digests[kind] for kind in KINDS if kind in digests}


def part_items(digests: Digests) -> list[str]:
    return [f"{PREFIX}{kind}={digest}" for kind, digest in digests.items()]


def with_walls_named(items: Iterable[str]) -> list[str]:
    """The numbers that hold a maze's walls mean nothing to a reader, so each stretch of them becomes a short label."""
    named: list[str] = []
    for are_walls, group in groupby(items, lambda item: item.startswith(WALLS)):
        stretch = list(group)
        named += [f"walls {label_of(stretch)[:4]}"] if are_walls else stretch
    return named


def shortened(items: Iterable[str]) -> list[str]:
    """For a legend or a menu: the parts among these items become one, with one hash."""
    listed = with_walls_named(items)
    parts = [item.removeprefix(PREFIX).partition("=") for item in listed if is_part_item(item)]
    if not parts:
        return listed
    names = "+".join(name for name, _, _ in parts) if len(parts) <= 2 else f"{len(parts)} parts"
    digest = parts[0][2] if len({label for _, _, label in parts}) == 1 else label_of(label for _, _, label in parts)
    return [*(item for item in listed if not is_part_item(item)), f"(own {names} {digest})"]


def is_part_item(item: str) -> bool:
    return item.lower().startswith(PREFIX)


def split_parts(items: Iterable[str], offered: Digests | None = None) -> tuple[dict[str, str], list[str]]:
    """The parts that typed items name, and the other items. They get those `offered`, unless one is `parts=stock`."""
    named, others = {}, []
    for item in items:
        name, _, value = item.lower().partition("=")
        if name == "parts":
            pick("choice of parts", value, ["stock"])
            offered = None
        elif not is_part_item(item):
            others.append(item)
        elif re.fullmatch(DIGEST, value):
            named[pick("part", name.removeprefix(PREFIX), KINDS)] = value
        else:
            raise InputError(f"{quoted(item)} does not end in a part's hash. Name your file of parts with --parts.")
    return in_order(named or offered or {}), others
