"""The source of the functions that a phase ran. It is read from the files themselves, so it cannot drift."""

import ast
from functools import cache

from core.parts.kinds import KINDS, Digests
from core.parts.loading import find
from core.recording.phases import RecordedPhase
from core.tasks.source import excerpts
from visualizer.paths import ROOT
from visualizer.views.diagram import Listing

RL = ROOT / "core" / "rl"


def listings(phase: RecordedPhase, own: Digests, in_dyna: bool) -> list[Listing]:
    """The line of the loop that began the phase, then any parts of the learner's own, and then our functions."""
    named = [name.partition(":")[::2] for name in phase.functions]
    theirs = [listing for module, kind in named if module == "own" and kind in own for listing in _own(kind, own[kind])]
    ours = [listing for module, name in named if (listing := _whole(module, name))]
    return [*([_loop(phase.kind)] if in_dyna else []), *theirs, *ours]


def _own(kind: str, label: str) -> list[Listing]:
    name = KINDS[kind].defined_as
    if not (part := find(kind, label)):
        return [Listing(f"This run's own {name} {label} is not loaded, so it cannot be shown. See --parts.", [])]
    name += f" {label}" if part.label == label else " as it is now, which may not be as it was in this run"
    return [
        Listing(f"{file}: your {name}", [(n, text, True) for n, text in enumerate(lines, first) if text])
        for file, first, lines in excerpts(part.code)
    ] or [Listing(f"Your {name} has no source file to show.", [])]


@cache
def _loop(kind: str) -> Listing:
    lines, loop = _definitions()["rl.dyna", "Dyna.run" if kind == "start" else "Dyna.iterate"]
    body = range(loop.lineno + 1, (loop.end_lineno or 0) + 1)
    call = next((n for n in body if f"self.{kind}(" in lines[n - 1] or f'"{kind}"' in lines[n - 1]), body[-1])
    comment = max(number for number in body if number < call and lines[number - 1].lstrip().startswith("#"))
    return _listing("rl.dyna", lines, loop, {comment, call})


def _whole(module: str, name: str) -> Listing | None:
    """A name comes from a file, so it is only looked up. One from another release may not be there."""
    found = _definitions().get((module, name))
    return found and _listing(module, *found)


@cache
def _definitions() -> dict[tuple[str, str], tuple[list[str], ast.FunctionDef]]:
    found: dict[tuple[str, str], tuple[list[str], ast.FunctionDef]] = {}
    for path in RL.rglob("*.py"):
        source, module = path.read_text(encoding="utf-8"), ".".join(path.with_suffix("").relative_to(RL.parent).parts)
        for node in ast.parse(source).body:
            prefix, members = (f"{node.name}.", node.body) if isinstance(node, ast.ClassDef) else ("", [node])
            functions = (member for member in members if isinstance(member, ast.FunctionDef))
            found |= {(module, prefix + function.name): (source.splitlines(), function) for function in functions}
    return found


def _listing(module: str, lines: list[str], node: ast.stmt, lit: set[int] | None = None) -> Listing:
    """Without `lit`, it is a function that this phase ran, and all of it is lit."""
    numbers = [number for number in range(node.lineno, (node.end_lineno or 0) + 1) if lines[number - 1].strip()]
    if lit:  # other phases' comments would push this one's code off a projector
        numbers = [n for n in numbers if n in lit or not lines[n - 1].lstrip().startswith("#")]
    shown = [(number, lines[number - 1][node.col_offset :], lit is None or number in lit) for number in numbers]
    return Listing(f"core/{module.replace('.', '/')}.py", shown)
