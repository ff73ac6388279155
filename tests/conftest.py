import os
import subprocess
import sys
import time
from multiprocessing import forkserver
from types import SimpleNamespace

import pytest
import torch
from hypothesis import HealthCheck, settings

from core.run import Run
from core.spec import Spec
from core.training import trained
from tests import forking
from visualizer import bundled
from visualizer.paths import ROOT
from visualizer.state.room import Room
from visualizer.state.session import Session
from visualizer.workers.limits import Limits
from visualizer.workers.pool import WorkerPool

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
torch.set_num_threads(1)  # for the tests that use `core.rl` directly
os.environ["OMP_NUM_THREADS"] = "1"  # and for those that do so in another process

TINY = "k=1,d=2,n=4,max_episodes=6,first_fit_updates=8,fit_updates=3,agent_width=8,model_width=8,episodes_per_update=2"


@pytest.fixture(scope="session", autouse=True)
def data_apart(tmp_path_factory):
    """No test touches the real data folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DREAMPOLE_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session", autouse=True)
def forked_workers():
    forkserver.ensure_running()  # now, since it cannot start while the terminal app has taken over stderr
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "visualizer.workers.process.subprocess", SimpleNamespace(vars(subprocess) | {"Popen": forking.worker})
        )
        yield


@pytest.fixture(autouse=True)
def same_main(monkeypatch):
    """IPython replaces this module, and a forked process would try to import the replacement."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def tiny(tiny_spec):
    """Trains a run of a few episodes, with any further changes."""
    return lambda *arguments, **options: trained(Run(tiny_spec(*arguments, **options)))


@pytest.fixture(scope="session")
def tiny_spec():
    def spec(changes="", task="cartpole", seed=0):
        return Spec.of("paper", seed, task, dict(item.split("=") for item in f"{TINY},{changes}".split(",") if item))

    return spec


@pytest.fixture(scope="session")
def until():
    def wait(condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait


@pytest.fixture(scope="session")
def paper():
    return bundled.run("paper")


@pytest.fixture
def room():
    room = Room(WorkerPool(Limits(workers=1)))
    yield room
    room.close()


@pytest.fixture
def session_at(room):
    return lambda link="", **options: Session(room, room.visitor("visitor", "tab"), link, **options)


@pytest.fixture(scope="session")
def dreampole():
    """Runs the real command."""

    def run(*arguments, **options):
        if set(options) <= {"cwd"}:
            return forking.command(list(map(str, arguments)), options.get("cwd", ROOT))
        command = [sys.executable, "-m", "dreampole", *map(str, arguments)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": ROOT} | pipes | options
        return subprocess.run(command, encoding="utf-8", timeout=240, **options)

    return run
