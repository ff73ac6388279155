"""The text of a user's function or class: for showing it, and for labelling one that was given as an object."""

import ast
import inspect
import linecache
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from .faults import is_theirs, place_name
from .snapshot import label_of, read_modules

Definition = ast.FunctionDef | ast.ClassDef | ast.Lambda


class Excerpt(NamedTuple):
    file: str
    first: int  # its first line's number
    lines: tuple[str, ...]


@lru_cache(maxsize=256)
def _parsed(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError:  # The file has been edited since it was imported.
        return ast.parse("")


def _text_around(code: CodeType) -> str:
    """The whole file or notebook cell."""
    return "".join(linecache.getlines(code.co_filename))


def _first_line(node: Definition) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def definition(code: CodeType, of_its_class: bool = False) -> Definition | None:
    """`inspect` cannot find a class in a notebook's cell, so this finds it by one of its methods."""
    name = code.co_qualname.split(".")[-2 if of_its_class else -1]
    nodes = [node for node in ast.walk(_parsed(_text_around(code))) if isinstance(node, Definition)]
    around = [node for node in nodes if _first_line(node) <= code.co_firstlineno <= (node.end_lineno or 0)]
    return next((node for node in around if getattr(node, "name", "<lambda>") == name), None)


def is_unwritten(value: object) -> bool:
    """Whether it is a stub that only raises NotImplementedError."""
    node = definition(value.__code__) if isinstance(value, FunctionType) else None
    if not isinstance(node, ast.FunctionDef):
        return False
    body = node.body[1:] if ast.get_docstring(node) else node.body
    return len(body) == 1 and ast.unparse(body[0]).startswith("raise NotImplementedError")


def their_function(value: Any) -> FunctionType | None:
    """The user's function behind a callable. For a class or an instance, it is one of the methods."""
    value = inspect.unwrap(value.func if isinstance(value, partial) else getattr(value, "__func__", value))
    classes = (value if isinstance(value, type) else type(value)).__mro__
    members = [value, *(member for kind in classes for member in vars(kind).values())]
    written = (f for f in members if isinstance(f, FunctionType) and f.__code__.co_filename != "<string>")
    return next((function for function in written if is_theirs(function.__code__.co_filename)), None)


def excerpts(value: object) -> list[Excerpt]:
    """Its definition, and then those in the same file or cell that it names."""
    if not (function := their_function(value)):
        return []
    code = function.__code__
    is_method = code.co_qualname.rpartition(".")[0][-1:] not in ("", ">")
    nodes, lines = list(filter(None, [definition(code, is_method)])), linecache.getlines(code.co_filename)
    beside = [node for node in _parsed(_text_around(code)).body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    found = []
    for node in nodes:
        nodes += [other for other in beside if other.name in _names_in(node) and other not in nodes]
        own = lines[_first_line(node) - 1 : node.end_lineno]
        indent = len(own[0]) - len(own[0].lstrip())
        shown = tuple(line[indent:].rstrip() for line in own)
        found.append(Excerpt(place_name(code.co_filename), _first_line(node), shown))
    return found


def object_label(value: object) -> str:
    """It covers the file or cell that defines the object, and the user's modules or cells that this one uses."""
    if not (function := their_function(value)):
        return ""
    code, names, file = function.__code__, function.__globals__, Path(function.__code__.co_filename)
    texts = [_text_around(code), *_cells_used(_text_around(code), names.get("_ih", []))]
    if file.is_file() and "_ih" not in names:
        module = names["__spec__"].name if names.get("__spec__") else file.stem
        root = file.resolve().parents[module.count(".") + (file.stem == "__init__")]
        texts += read_modules(module, file, root).texts.values()
    return label_of([code.co_qualname, *texts])


def _cells_used(text: str, history: list[str]) -> Iterator[str]:
    """A notebook's cells, latest first, that set a name which this text uses, back to the one that defines it."""
    wanted = _names_in(_parsed(text))
    for cell in reversed(history):
        defined = {name for name in wanted if re.search(rf"(?m)^((def|class) {name}\b|{name}\s*(:.*)?=)", cell)}
        if defined or any(re.search(rf"(?m)^{name}\b[^(\n]*=", cell) for name in wanted):
            wanted = (wanted | _names_in(_parsed(cell))) - defined
            yield cell
