import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from core.run import Run
from core.spec import Spec
from core.training import trained
from visualizer import bundled
from visualizer.background.limits import Limits
from visualizer.background.room import Room
from visualizer.background.workshop import Workshop
from visualizer.paths import ROOT
from visualizer.session import Session

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

TINY = "k=1,d=2,n=4,max_episodes=6,first_fit_updates=8,fit_updates=3,agent_width=8,model_width=8,episodes_per_update=2"


@pytest.fixture(scope="session")
def tiny():
    """Trains a run of a few episodes, with any further changes."""
    return lambda changes="", task="cartpole", seed=0: trained(Run(Spec.parse(f"{task},paper,{seed},{TINY},{changes}")))


@pytest.fixture(scope="session")
def paper():
    return bundled.run("paper")


@pytest.fixture
def room():
    room = Room(Workshop(Limits(workers=1)))
    yield room
    room.workshop.close()


@pytest.fixture
def session_at(room):
    return lambda link="", **options: Session(room, room.desk("visitor", "tab"), link, **options)


@pytest.fixture(scope="session")
def dreampole():
    """Runs the real command."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "dreampole", *map(str, arguments)]
        options = {"cwd": ROOT, "stdin": subprocess.DEVNULL} | options
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=240, **options)

    return run
