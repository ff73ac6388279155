"""A method's colour, which is the same in every chart."""

from collections.abc import Iterable, Sequence
from zlib import crc32

from core.experiments.methods import Method
from core.experiments.paper import A2C, CONTROLS, FAST, MPC, PAPER, PERFECT, REPLAY, TABLE
from visualizer.views.theme import CATEGORIES, Role

PALETTE: tuple[Role, ...] = (*CATEGORIES[:6], "brown", "lime", "indigo", "rose", *CATEGORIES[6:])
RECIPES = (A2C, PAPER, FAST)
FIXED = tuple(dict.fromkeys([*RECIPES, *TABLE, REPLAY, PERFECT, MPC, *CONTROLS]))[: len(PALETTE)]


def colours(labels: Iterable[str]) -> list[Role]:
    """One for each method. A bundled method has its own, slowed or not, and any other's comes from its label.

    Where two would match, the one that is not bundled, or is later in the alphabet, takes the next that is free.
    """
    labels, fixed = list(labels), {row.method: index for index, row in enumerate(FIXED)}
    chosen: dict[str, Role] = {}
    for label in sorted(labels, key=lambda label: (label.replace("-slow", "") not in fixed, label)):
        hashed = len(RECIPES) + crc32(label.encode()) % (len(PALETTE) - len(RECIPES))
        first = fixed.get(label.replace("-slow", ""), hashed)
        chosen[label] = min(PALETTE[first:] + PALETTE[:first], key=list(chosen.values()).count)
    return [chosen[label] for label in labels]


def colours_of(methods: Sequence[Method]) -> list[Role]:
    """A budget, or the label of an environment's code, does not change a method's colour."""
    firsts = [(method.runs[0], method.unsaid) for method in methods]
    labels = [" ".join(word for word in run.method.split() if word not in unsaid) for run, unsaid in firsts]
    return colours(label if labels.count(label) == 1 else m.title for label, m in zip(labels, methods, strict=True))
