"""Importing Dreampole, in a process of its own."""

import os
import subprocess
import sys

import pytest

from visualizer.paths import ROOT


def python(code, cwd=ROOT):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run([sys.executable, "-c", code], cwd=cwd, env=environment, capture_output=True, text=True)


def test_importing_changes_nothing_global(tmp_path):
    done = python(
        """
import gc, os, sys, altair, numpy, torch, threadpoolctl
torch.set_num_threads(2)
def state():
    pools = sorted(threadpoolctl.threadpool_info(), key=str)  # they come in no fixed order
    return gc.get_threshold(), torch.get_num_threads(), pools, list(sys.path), altair.utils.schemapi.DEBUG_MODE
before = state()
from dreampole import Run, Spec, train, trained, load, save
import visualizer.export.gif, visualizer.terminal.app, visualizer.cli.learning
save(trained(Run(Spec.of("fast", task="CartPole-v1", settings={"max_episodes": 3}))), "run")
assert state() == before
print(load("run"))
""",
        tmp_path,
    )
    assert done.stdout == "<Run CartPole-v1,fast,0,max_episodes=3: Not solved by real episode 3.>\n", done.stderr


def test_no_screen_imports_torch():
    done = python(
        """
import sys
import visualizer.terminal.launch, visualizer.web.dialogs, visualizer.cli.reading
from visualizer.export import Figure, export
from visualizer.state.room import Room, WorkerPool
from visualizer.workers.limits import Limits
from visualizer.state.session import Session
room = Room(WorkerPool(Limits()))
lesson = "page=lessons&lesson=1-supervised&answer=0"
for link in ("", "page=train&moment=67&code=1", "page=inspect&view=audit", "page=compare", lesson):
    export(Figure.of(Session(room, room.visitor("a", "a"), link)), "csv")
print("torch" in sys.modules)
"""
    )
    assert done.stdout == "False\n", done.stderr


def test_the_first_requests_import_nothing_while_the_server_imports_the_app():
    script = """
import sys
from starlette.requests import Request
from visualizer.web import application
request = Request({"type": "http", "path": "/", "headers": [(b"host", b"localhost")]})
before = set(sys.modules)
application.page(request), application.prelude(request)
print([name for name in set(sys.modules) - before if name.startswith(("core", "visualizer"))])
"""
    done = python(script)
    assert done.stdout == "[]\n", done.stderr


@pytest.mark.parametrize("theirs", ["core.py", "core/__init__.py"])
def test_a_users_own_core_is_named(tmp_path, theirs):
    (tmp_path / theirs).parent.mkdir(exist_ok=True)
    (tmp_path / theirs).touch()
    assert f"you have a `core` too, at {tmp_path / theirs}" in python("import dreampole", tmp_path).stderr
