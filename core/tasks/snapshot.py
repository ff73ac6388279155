"""A user's module and the modules of theirs that it imports: their text as it was read, its label, and running it."""

import ast
import builtins
import hashlib
import linecache
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, resolve_name, spec_from_file_location
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any, NamedTuple

from ..errors import InputError
from .faults import is_theirs

MAX_SOURCE_BYTES = 10**6
_lock = RLock()  # Python's modules and Gymnasium's registry belong to the whole process.


def label_of(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:8]


class Snapshot(NamedTuple):
    """Each is by module, with the one that was asked for first. A later edit cannot change a run that has these."""

    files: dict[str, str]
    texts: dict[str, str]

    @property
    def label(self) -> str:
        return label_of(self.texts.values())


def read_modules(name: str, file: Path, root: Path) -> Snapshot:
    """The module `name`, which is in `file`, and every module under the folder `root` that it imports."""
    files, texts, waiting = {name: file}, {}, [name]
    for module in waiting:
        package = module if files[module].stem == "__init__" else module.rpartition(".")[0]
        # A package needs no __init__.py.
        texts[module] = "" if package == module and not files[module].exists() else _text_of(files[module])
        for imported in [package, *sorted(_imported_by(texts[module], package))]:
            if imported and imported not in files and (found := file_of(imported, root)):
                files[imported] = found
                waiting.append(imported)
        if (parent := module.rpartition(".")[0]) and parent not in files:
            files[parent] = root.joinpath(*parent.split("."), "__init__.py")
            waiting.append(parent)
    return Snapshot({module: str(path) for module, path in files.items()}, texts)


def file_of(module: str, root: Path) -> Path | None:
    """None unless it is the user's own, and under `root`."""
    path = root.joinpath(*module.split("."))
    if module.partition(".")[0] in sys.stdlib_module_names or not re.fullmatch(r"[\w.-]{1,200}", module):
        return None
    return next((f for f in (path / "__init__.py", Path(f"{path}.py")) if f.is_file() and is_theirs(str(f))), None)


def _imported_by(text: str, package: str) -> Iterator[str]:
    """Every name that may be a module, including those in Gymnasium's entry points, such as "envs.maze:Maze"."""
    with suppress(SyntaxError, ValueError):  # Running it reports the mistake, with its line.
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    module = resolve_name("." * node.level + (node.module or ""), package)
                    yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
            elif isinstance(node, ast.Constant) and (entry := re.fullmatch(r"(\.?\w[\w.]*):\S+", str(node.value))):
                yield package + entry[1] if entry[1][0] == "." else entry[1]


def _text_of(path: Path) -> str:
    """Without a byte order mark, and with the same line ends on every system."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_SOURCE_BYTES:
        raise InputError(f"{path} is too large: a file of your code can be at most {MAX_SOURCE_BYTES // 10**6} MB.")
    try:
        return decode_source(data)
    except SyntaxError, UnicodeDecodeError:
        raise InputError(f"{path} is not a Python file saved as UTF-8. Save it again with that encoding.") from None


class Program(Loader):
    """One execution of a snapshot. It keeps its modules and its Gymnasium ids to itself.

    So two versions of a file never meet, nor do two students' `utils.py`, and no stale `.pyc` file is read.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.registered: dict[str, Any] = {}
        self._modules: dict[str, ModuleType] = {}
        self._from_libraries: set[str] = set()  # These ids stay in the registry, since a library is imported once.

    @contextmanager
    def active(self) -> Iterator[None]:
        """Within this block, `import` and `gymnasium.make` find this program's modules and ids."""
        from gymnasium import registry

        with _lock:
            if self in sys.meta_path:
                yield
                return
            modules, ids = self._take_out_modules(), dict(registry)
            sys.modules.update(self._modules)
            registry.update(self.registered)
            sys.meta_path.insert(0, self)
            try:
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", ".*Overriding environment")
                    yield
            finally:
                sys.meta_path.remove(self)
                self._modules = self._take_out_modules()
                sys.modules.update(modules)
                own = [name for name in registry.keys() - self._from_libraries if registry[name] is not ids.get(name)]
                self.registered |= {name: registry.pop(name) for name in own}
                registry.update(ids)

    def _take_out_modules(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in self.snapshot.files if name in sys.modules}

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if not (file := self.snapshot.files.get(name)):
            return None
        folders = [str(Path(file).parent)] if Path(file).stem == "__init__" else None
        return spec_from_file_location(name, file, loader=self, submodule_search_locations=folders)  # type: ignore[arg-type]

    def exec_module(self, module: ModuleType) -> None:
        text, path = self.snapshot.texts[module.__name__], Path(self.snapshot.files[module.__name__])
        # Each version has a file name of its own, so that errors and the Code pane show its own lines.
        file = str(path.parent / self.snapshot.label / path.name)
        linecache.cache[file] = len(text), None, [f"{line}\n" for line in text.split("\n")], file
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        exec(compile(text, file, "exec"), vars(module))

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        """An `import` inside a function runs long after its module did, and must still find this version."""
        from gymnasium import registry

        if level or name.partition(".")[0] in self.snapshot.files:
            with self.active():
                return builtins.__import__(name, globals, locals, fromlist, level)
        ids = set(registry)
        module = builtins.__import__(name, globals, locals, fromlist, level)
        self._from_libraries |= registry.keys() - ids
        return module
