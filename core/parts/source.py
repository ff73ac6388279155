"""The source of a learner's function or class, with all of theirs that it uses, and one hash of it."""

import ast
import dis
import hashlib
import inspect
import linecache
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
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


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for instruction in dis.get_instructions(code):
        if isinstance(instruction.argval, CodeType):
            yield from _instructions(instruction.argval)
        else:
            yield instruction


class Source:
    """The same code has the same hash in any file or notebook, and whatever else is beside it."""

    def __init__(self, part: object) -> None:
        self.excerpts: list[Excerpt] = []
        self._globals: list[tuple[Mapping[str, Any], str, Any]] = []
        self._met: dict[int, object] = {}
        self.digest = hashlib.sha256(self._described(part).encode(errors="replace")).hexdigest()[:8]

    @property
    def rebound(self) -> bool:
        """Whether a name that it uses now means another object, as after running a notebook's cell again."""
        return any(names.get(name) is not value for names, name, value in self._globals)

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
            case ModuleType() if is_theirs(file := getattr(value, "__file__", None) or "<frozen>"):
                return Path(file).read_text(encoding="utf-8-sig", errors="replace")
            case FunctionType() if is_theirs(value.__code__.co_filename):
                return self._function(value)
            case type() if methods := _own_methods(value):
                return self._class(value, methods)
            case _ if inspect.isroutine(value) and hasattr(value, "__wrapped__"):
                return self._described(value.__wrapped__)
            case _ if isinstance(value, type | ModuleType) or inspect.isroutine(value):
                return str(getattr(value, "__name__", ""))
            case _ if hasattr(value, "tolist"):
                return repr(value.tolist())
        return self._described([type(value), getattr(value, "__dict__", None) if _own_methods(type(value)) else None])

    def _text(self, code: CodeType, in_class: str = "") -> str:
        if not (node := definition(code, in_class)):
            return ""
        first, lines = _first_line(node), linecache.getlines(code.co_filename)
        indent = len(lines[first - 1]) - len(lines[first - 1].lstrip())
        found = tuple(line[indent:].rstrip() for line in lines[first - 1 : node.end_lineno])
        file = place_name(code.co_filename)
        if not any(e.file == file and e.first < first < e.first + len(e.lines) for e in self.excerpts):
            self.excerpts.append(Excerpt(file, first, found))
        return "\n".join(found)

    def _function(self, function: FunctionType) -> str:
        steps, names = list(_instructions(function.__code__)), function.__globals__
        # Typed at Python's own prompt it has no source, and its instructions stand in for that.
        text = self._text(function.__code__) or str([(step.opname, step.argval) for step in steps])
        counters = {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
        used = {s.argval: names[s.argval] for s in steps if s.opname == "LOAD_GLOBAL" and s.argval in names}
        used = {name: value for name, value in used.items() if name not in counters}
        self._globals += [(names, name, value) for name, value in used.items()]
        captured = [cell.cell_contents for cell in function.__closure__ or ()]
        return text + self._described([used, captured, function.__defaults__, function.__kwdefaults__])

    def _class(self, kind: type, methods: list[FunctionType]) -> str:
        text = next(filter(None, (self._text(method.__code__, kind.__name__) for method in methods)), "")
        members = {name: member for name, member in vars(kind).items() if not name.startswith(("__", "_abc"))}
        return text + self._described([methods, members, kind.__bases__])


def _own_methods(kind: type) -> list[FunctionType]:
    written = [member for member in vars(kind).values() if isinstance(member, FunctionType)]
    # Not those that a decorator such as `dataclass` has made.
    named = [method for method in written if method.__code__.co_qualname.startswith(kind.__qualname__)]
    return [method for method in named if is_theirs(method.__code__.co_filename)]
