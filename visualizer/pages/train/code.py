"""The source that a phase runs. It is read from the files themselves, so it cannot drift."""

import ast
from functools import cache

from core.parts.kinds import KINDS, Digests
from core.parts.loading import find
from core.tasks.source import excerpts
from visualizer.paths import ROOT
from visualizer.views.diagram import Listing

# For each kind of phase: the call in the loop that begins it, and the functions that do its work.
WORK = {
    "start": ("Initialised", [("dyna", "build")]),
    "act": ("act", [("dyna", "Dyna.act"), ("agent", "Agent.chooser")]),
    "mpc": ("act", [("planning", "Planner.deliberate"), ("planning", "Planner.evaluate")]),
    "explore": ("act", [("exploration", "Explorer.chooser"), ("exploration", "Explorer.furthest")]),
    "random": ("act", [("exploration", "Explorer.plan")]),
    "idle": ("learn", []),
    "replay": ("plan", [("dyna", "Dyna.plan")]),
    "learn": ("learn", [("a2c", "A2C.update")]),
    "fit": ("fit", [("model_fitting", "SupervisedTrainer.fit")]),
    "plan": ("plan", [("dyna", "Dyna.plan"), ("dyna", "Dyna.imagine"), ("world_model", "WorldModel.step")]),
}


# The parts that each runs.
MODEL = ("model_step", "model")
PARTS = {
    "start": ("model",),
    "mpc": ("planner", *MODEL),
    "explore": MODEL,
    "replay": ("advantage", "a2c_loss"),
    "learn": ("advantage", "a2c_loss"),
    "fit": ("sampler", "model_loss", "model"),
    "plan": (*MODEL, "advantage", "a2c_loss"),
}


def listings(kind: str, own: Digests) -> list[Listing]:
    """The loop, then the learner's own parts, then the functions that call the parts, then the stock parts."""
    loop, *callers = _around_the_parts(kind)
    parts = PARTS.get(kind, ())
    theirs = [listing for part in parts if part in own for listing in _own(part, own[part])]
    return [loop, *theirs, *callers, *(_stock(part) for part in parts if part not in own and part != "model")]


def _own(kind: str, digest: str) -> list[Listing]:
    name = f"{KINDS[kind].defined_as} {digest}"
    if not (part := find(kind, digest)):
        return [Listing(f"This run's own {name} is not loaded, so it cannot be shown. See --parts.", [])]
    return [
        Listing(f"{file}: your {name}", [(n, text, True) for n, text in enumerate(lines, first) if text])
        for file, first, lines in excerpts(part.code)
    ] or [Listing(f"Your {name} has no source file to show.", [])]


@cache
def _stock(kind: str) -> Listing:
    return _listing(KINDS[kind].module, *_function(KINDS[kind].module, KINDS[kind].stock))


@cache
def _around_the_parts(kind: str) -> list[Listing]:
    call, functions = WORK[kind]
    lines, loop = _function("dyna", "Dyna.run")
    at = next(
        node.lineno
        for node in ast.walk(loop)
        if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] == call
    )
    step = max(number for number in range(loop.lineno, at) if lines[number - 1].lstrip().startswith("#"))
    return [
        _listing("dyna", lines, loop, {step, at}),
        *(_listing(module, *_function(module, name)) for module, name in functions),
    ]


def _function(module: str, name: str) -> tuple[list[str], ast.stmt]:
    source = (ROOT / "core" / "rl" / f"{module}.py").read_text(encoding="utf-8")
    body = ast.parse(source).body
    for part in name.split("."):
        node = next(n for n in body if isinstance(n, ast.ClassDef | ast.FunctionDef) and n.name == part)
        body = node.body
    return source.splitlines(), node


def _listing(module: str, lines: list[str], node: ast.stmt, lit: set[int] | None = None) -> Listing:
    """Without `lit`, it is a function that this phase runs, and all of it is lit."""
    numbers = [number for number in range(node.lineno, (node.end_lineno or 0) + 1) if lines[number - 1].strip()]
    if lit:  # other phases' comments would push this one's code off a projector
        numbers = [n for n in numbers if n in lit or not lines[n - 1].lstrip().startswith(("#", '"""'))]
    shown = [(number, lines[number - 1][node.col_offset :], lit is None or number in lit) for number in numbers]
    return Listing(f"core/rl/{module}.py", shown)
