"""The source of a learner's function or class, with all of theirs that it uses, and one hash of it."""

import ast
import dis
import hashlib
import inspect
import linecache
import re
import sys
from collections.abc import Mapping
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from ..tasks.faults import is_theirs, place_name

Definition = ast.FunctionDef | ast.ClassDef | ast.Lambda


class Excerpt(NamedTuple):
    file: str
    first: int  # its first line's number
    lines: tuple[str, ...]


@lru_cache(maxsize=32)
def _definitions(text: str) -> list[Definition]:
    try:
        return [node for node in ast.walk(ast.parse(text)) if isinstance(node, Definition)]
    except SyntaxError:  # the file has been edited since it was imported
        return []


def _first_line(node: Definition) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def definition(code: CodeType, in_class: str = "") -> Definition | None:
    """A function's, or that of the class around it. `inspect` cannot find a class in a notebook's cell."""
    for node in _definitions("".join(linecache.getlines(code.co_filename))):
        if in_class and isinstance(node, ast.ClassDef) and node.name == in_class:
            if node.lineno <= code.co_firstlineno <= (node.end_lineno or 0):
                return node
        elif not in_class and (getattr(node, "name", "<lambda>"), _first_line(node)) == (
            code.co_name,
            code.co_firstlineno,
        ):
            return node
    return None


def is_unwritten(value: object) -> bool:
    """Whether it is a stub that only raises NotImplementedError."""
    node = definition(value.__code__) if isinstance(value, FunctionType) else None
    if not isinstance(node, ast.FunctionDef):
        return False
    body = node.body[1:] if ast.get_docstring(node) else node.body
    return len(body) == 1 and ast.unparse(body[0]).startswith("raise NotImplementedError")


def imported_by(text: str) -> set[str]:
    """The top-level modules that some source imports, anywhere in it."""
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return {*names, *(node.module or "" for node in nodes if isinstance(node, ast.ImportFrom) and not node.level)}


@lru_cache(maxsize=256)
def _instructions(code: CodeType) -> list[tuple[str, Any]]:
    steps: list[tuple[str, Any]] = []
    for step in dis.get_instructions(code):
        steps += _instructions(step.argval) if isinstance(step.argval, CodeType) else [(step.opname, step.argval)]
    return steps


class Source:
    """The same code has the same hash in any file or notebook, and whatever else is beside it.

    What the code itself writes to, such as a counter or a log, is left out: it differs after every run.
    """

    def __init__(self, part: object) -> None:
        self.excerpts: list[Excerpt] = []
        self._met: dict[int, object] = {}
        self._files: set[str] = set()
        self.digest = hashlib.sha256(self._described(part).encode(errors="replace")).hexdigest()[:8]

    def _described(self, value: Any) -> str:
        if isinstance(value, str | bytes | int | float | range | None):
            return repr(value)
        if id(value) in self._met:
            return "as above"
        self._met[id(value)] = value
        match value:
            case Mapping():
                return self._described(list(value.items()))
            case list() | tuple():
                return f"[{', '.join(map(self._described, value))}]"
            case set() | frozenset():
                return str(sorted(map(self._described, value)))
            case partial():
                return self._described([value.func, value.args, value.keywords])
            case MethodType():
                return self._described([value.__func__, value.__self__])
            case property():
                return self._described(value.fget)
            case ModuleType():
                file = vars(value).get("__source__") or vars(value).get("__file__") or "<frozen>"
                return self._module(file) if is_theirs(file) else value.__name__
            case FunctionType() if is_theirs(value.__code__.co_filename):
                return self._function(value)
            case type():
                return self._class(value) if _is_their_class(value) else value.__name__
            case _ if inspect.isroutine(value):
                wrapped = getattr(value, "__wrapped__", None)
                return self._described(wrapped) if wrapped else str(getattr(value, "__name__", ""))
            case _ if hasattr(value, "tolist"):
                return repr(value.tolist())
        return self._instance(value)

    def _instance(self, value: Any) -> str:
        kind, held = type(value), dict(getattr(value, "__dict__", {}))
        if _is_their_class(kind):
            changing = [self._text(method.__code__) for method in _methods(kind) if method.__name__ != "__init__"]
            written = _written("\n".join(changing))
            held = {name: member for name, member in held.items() if f"self.{name}" not in written}
        if hasattr(value, "state_dict"):  # an `nn.Module`
            held = {k: v for k, v in held.items() if k in ("_modules", "_parameters", "_buffers") or k[0] != "_"}
            held.pop("training", None)
        elif not (_is_their_class(kind) or isinstance(value, SimpleNamespace)):  # only what is plain in a library's
            held = {k: v for k, v in held.items() if isinstance(v, str | int | float | tuple) or hasattr(v, "tolist")}
        words = "" if hasattr(value, "__dict__") else re.sub(r"(?i)0x[0-9a-f]+", "", repr(value))
        return words + self._described([kind, held])

    def _module(self, file: str) -> str:
        """All of it, and of the modules beside it that it imports."""
        if file in self._files or not is_theirs(file):
            return ""
        self._files.add(file)
        text = "".join(linecache.getlines(file))
        return text + "".join(
            self._module(str(Path(file).with_name(f"{name}.py"))) for name in sorted(imported_by(text))
        )

    def _text(self, code: CodeType, in_class: str = "") -> str:
        if not (node := definition(code, in_class)):
            return ""
        first, lines = _first_line(node), linecache.getlines(code.co_filename)
        indent = len(lines[first - 1]) - len(lines[first - 1].lstrip())
        found = tuple(line[indent:].rstrip() for line in lines[first - 1 : node.end_lineno])
        file = place_name(code.co_filename)
        if not any(found[0].strip() in map(str.strip, e.lines[first - e.first :][:1]) for e in self.excerpts):
            self.excerpts.append(Excerpt(file, first, found))
        return "\n".join(found)

    def _function(self, function: FunctionType) -> str:
        code, names = function.__code__, function.__globals__
        steps = _instructions(code)
        # Typed at Python's own prompt it has no source, and its instructions stand in for that.
        text = self._text(code) or str(steps)
        used = {name: names[name] for op, name in steps if op == "LOAD_GLOBAL" and name in names}
        used |= {
            name: cell.cell_contents for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True)
        }
        written = _written(text) | {name for op, name in steps if op in ("STORE_GLOBAL", "STORE_DEREF")}
        used = {name: value for name, value in used.items() if name not in written}
        folder = Path(code.co_filename).parent if "__file__" in names else Path.cwd()
        helpers = [self._module(str(folder / f"{name}.py")) for op, name in steps if op == "IMPORT_NAME"]
        return text + self._described([used, helpers, function.__defaults__, function.__kwdefaults__])

    def _class(self, kind: type) -> str:
        methods = _methods(kind)
        text = next(filter(None, (self._text(method.__code__, kind.__name__) for method in methods)), "")
        members = {name: member for name, member in vars(kind).items() if not name.startswith(("__", "_abc"))}
        fields = [(field.name, field.default_factory) for field in getattr(kind, "__dataclass_fields__", {}).values()]
        return text + self._described([methods, members, fields, kind.__bases__])


@lru_cache(maxsize=256)
def _written(text: str) -> frozenset[str]:
    """What some source changes in place, each as it is written: `log`, or `self.calls`."""
    growing = r"([\w.]+)(?:\[[^\]]*\])*\.(?:append|extend|insert|update|setdefault)\("
    assigned = r"([\w.]+)(?:\[[^\]]*\])+\s*[-+*/]?=(?!=)|(self\.\w+)\s*[-+*/]?=(?!=)"
    return frozenset(filter(None, (name for found in re.findall(f"{growing}|{assigned}", text) for name in found)))


def _methods(kind: type) -> list[FunctionType]:
    """Not those that a decorator such as `dataclass` has made."""
    functions = [member for member in vars(kind).values() if isinstance(member, FunctionType)]
    return [
        f
        for f in functions
        if f.__code__.co_qualname.startswith(kind.__qualname__) and is_theirs(f.__code__.co_filename)
    ]


def _is_their_class(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return is_theirs(file) if file else kind.__module__ == "__main__" or bool(_methods(kind))
