"""The source of `core/rl` that a phase runs. It is read from the files themselves, so it cannot drift."""

import ast
from functools import cache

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


@cache
def listings(kind: str) -> list[Listing]:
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
