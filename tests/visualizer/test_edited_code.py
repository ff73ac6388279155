"""A learner edits an environment and runs again. What they see is what that code did."""

import base64
import io
import os
import sys
import time
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from IPython import InteractiveShell
from PIL import Image

from core import tasks
from core.errors import InputError
from core.experiments.comparison import parse_methods, trials
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode
from core.tasks import TASKS, find_task, load_task
from core.tasks.environment import Environment
from core.training import trained
from visualizer.cli import reading
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.pages.watch.page import pair_of
from visualizer.views.place import Place
from visualizer.workers import batch
from visualizer.workers.film import with_film
from visualizer.workers.pool import Job

NAME = "corridor:Corridor-v0"
SETTINGS = {"max_episodes": 3, "k": 1, "n": 2, "first_fit_updates": 2, "fit_updates": 1}
CORRIDOR = """
import pathlib
import gymnasium
import numpy as np

PRIZE = 10
made = []

class Corridor(gymnasium.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 1}
    observation_space, action_space = gymnasium.spaces.Box(-99, 99, (2,)), gymnasium.spaces.Discrete(2)

    def __init__(self, render_mode=None):
        self.render_mode = render_mode
        self.bonus = float(pathlib.Path(__file__).with_name("bonus.txt").read_text())

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = np.zeros(2)
        self.state[1] = self.np_random.random()
        return self.state, {}

    def step(self, action):
        self.state = self.state + [1, action]
        done = self.state[0] >= 3
        return self.state, (PRIZE + self.bonus) * done, done, False, {}

    def render(self):
        return np.full((8, 8, 3), 255 * (PRIZE > 0))

if "Corridor-v0" not in gymnasium.registry:
    gymnasium.register("Corridor-v0", "corridor:Corridor", max_episode_steps=20)
"""
UNSEEDED = ("self.np_random.random()", "np.random.default_rng().random()")


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes the environment with some edits. Its time never changes, as would mislead a .pyc file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "bonus.txt").write_text("0")

    def edited(*edits):
        text = CORRIDOR
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "corridor.py").write_text(text)
        os.utime(tmp_path / "corridor.py", (1e9, 1e9))

    edited()
    yield edited
    restart()


def restart():
    TASKS.pop(NAME, None)
    for key in [key for key in tasks._versions if key[0] == NAME]:
        del tasks._versions[key]


def new_run(**changes):
    return trained(Run(Spec.of("paper", 0, NAME, SETTINGS | changes)))


def reopened(run):
    data = encode(run)
    restart()
    load_task(NAME)
    return decode(data)


def real_return(run):
    RUN_PAGES["watch"](run, 3, Place())
    return pair_of(run, 3, Place())[0].real.returns[0]


def test_each_version_has_its_own_name_and_each_run_is_shown_with_its_own(write):
    old = new_run()
    write(("= 10", "= -5"))
    new = new_run()
    assert (old.returns, new.returns) == ([10] * 3, [-5] * 3)
    assert f"task_code={old.task.code}" in old.spec.text != new.spec.text
    assert Spec.parse(old.spec.text) == old.spec and Spec.parse(f"{NAME},paper,0").task.code == new.task.code
    for run, prize, shade in ((decode(encode(old)), 10, 255), (decode(encode(new)), -5, 0)):
        assert real_return(run) == prize and trained(run.fork(1)).returns == [prize] * 3
        film = with_film(RUN_PAGES["watch"](run, 3, Place()), wait=True).player.film
        assert np.mean(Image.open(io.BytesIO(base64.b64decode(film.frames[0])))) == pytest.approx(shade, abs=2)
    restart()
    load_task(NAME)
    with pytest.raises(InputError, match="its code has changed since"):
        Spec.parse(old.spec.text)


def test_workers_train_the_code_as_it_was_asked_for_and_keep_no_state(write):
    def asked():
        method = " ".join(["paper", *(f"{name}={value}" for name, value in SETTINGS.items())])
        return trials(load_task(NAME), parse_methods(method), range(3))

    counting = ("done = self", "made.append(1)\n        done = self"), ("(PRIZE +", "(len(made) + PRIZE +")
    write(*counting)
    old = asked()
    write(*counting, ("= 10", "= 50"))
    new = asked()
    with batch.training(old + new, workers=2) as comparison:
        write(("PRIZE =", "an edit while they wait"))
        comparison.wait(int)
    assert [result.returns for result in comparison.results] == [[13, 16, 19]] * 3 + [[53, 56, 59]] * 3
    assert len({result.method for result in comparison.results}) == 2


def test_each_job_reads_its_data_anew_and_fails_if_that_was_edited_while_it_waited(write, tmp_path, room, until):
    def after(*steps):
        for step in steps:
            if step == "ask":
                job = Job(Run(Spec.of("paper", 0, NAME, SETTINGS)), "", None)
            else:
                (tmp_path / "bonus.txt").write_text(step)
                os.utime(tmp_path / "bonus.txt", (now := time.time(), now))  # The system's own stamp is coarse.
        room.pool.submit([job])
        until(lambda: job.state == "done")
        return job.run

    write(("made = []", 'PRIZE += float(open("bonus.txt").read())'))
    assert [after(bonus, "ask").returns[0] for bonus in "12"] == [12, 14]
    assert "bonus.txt was edited after you started this run" in after("ask", "3").ending


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("= 10", "= -500"), "at step 3 of episode 1 it now gives a reward of -500, and the run recorded 10"),
        (("[1, action]", "[0.5, action]"), "step 1 of episode 1 its observation 0 is now 0.5, and the run recorded 1"),
        (("done, done, False", "done, False, False"), "at step 3 of episode 1 it no longer reaches a terminal state"),
        (("done, False", "done, True"), "at step 1 of episode 1 it now ends, but the run's episode continued"),
        (("steps=20", "steps=2"), "its time limit is now 2, and the run's was 20"),
        (("Discrete(2)", "Discrete(1)"), "its number of actions is now 1, and the run's was 2"),
        (("[1, action]", "1 / 0"), "step failed: ZeroDivisionError"),
        (UNSEEDED, "the same seed gives different episodes"),
    ],
)  # fmt: skip
def test_a_run_opens_whole_without_an_environment_that_does_something_else(write, edit, words):
    run = new_run()
    write(edit)
    opened = reopened(run)
    assert encode(opened) == encode(run) and real_return(opened) == 10
    assert words in " ".join(RUN_PAGES["watch"](opened, 3, Place()).caveats)
    for refused in (lambda: trained(opened.fork(1)), lambda: reading.audit(opened, True)):
        with pytest.raises(InputError, match=words):
            refused()


def test_a_harmless_edit_still_joins_and_so_does_a_file_with_no_label(write):
    run = new_run()
    write(("PRIZE = 10", "PRIZE = 10  # at the end"))
    assert trained(reopened(run).fork(1)).spec.text == run.fork(1).spec.text
    unlabelled = decode(encode(run.branch(replace(run.spec, task=replace(run.task, code="")), len(run.phases))))
    assert unlabelled.task.code == "" and trained(unlabelled.fork(1)).returns == run.returns


def test_an_edited_data_file_is_noticed_by_a_run_that_is_open(write, tmp_path):
    run = new_run()
    (tmp_path / "bonus.txt").write_text("7")
    assert (real_return(run), real_return(new_run())) == (10, 17)
    assert "reward of 17" in run.task.caveat


def test_an_environment_that_its_seed_does_not_fix_is_matched_by_its_label(write):
    write(UNSEEDED)
    opened = reopened(new_run())
    assert "by its label alone" in " ".join(RUN_PAGES["watch"](opened, 3, Place()).caveats)
    assert trained(opened.fork(1)).returns == [10] * 3


def test_a_label_covers_a_package_and_late_imports_find_their_own_version(write, tmp_path):
    (package := tmp_path / "mine").mkdir()
    (package / "__init__.py").write_text("import gymnasium\ngymnasium.register('Late-v0', 'mine.envs:Corridor')")
    late = CORRIDOR.replace("done = self", "from .prize import PRIZE\n        done = self")
    (package / "envs.py").write_text(late.replace("self.state[0] >= 3", "True"))
    (package / "bonus.txt").write_text("0")
    versions = []
    for prize in (1, 2):
        (package / "prize.py").write_text(f"PRIZE = {prize}")
        versions.append(load_task("mine:Late-v0"))
    for task, prize in zip(versions, (1, 2), strict=True):
        (environment := Environment(find_task(task.name, task.code), {})).reset(0)
        assert environment.step(0)[1] == prize
    del TASKS["mine:Late-v0"]


def test_a_notebook_may_register_its_environment_again(write, monkeypatch):
    monkeypatch.setitem(gymnasium.registry, "Corridor-v0", None)
    shell, runs = InteractiveShell(user_ns={"__file__": "./cell"}), []
    for prize in (1, 2):
        cell = CORRIDOR.replace("(PRIZE +", f"({prize} +").replace('"corridor:Corridor"', "Corridor")
        del gymnasium.registry["Corridor-v0"]
        shell.run_cell(cell, store_history=True).raise_error()
        runs.append(trained(Run(Spec.of("paper", 0, "Corridor-v0", SETTINGS))))
    del TASKS["Corridor-v0"]
    assert runs[0].spec.text != runs[1].spec.text
    assert [(real_return(run), run.task.caveat) for run in runs] == [(1, ""), (2, "")]


@pytest.mark.parametrize("name", ["cartpole", "FrozenLake-v1", "gymnasium.envs:FrozenLake-v1"])
def test_an_installed_environment_has_no_label(name):
    assert Spec.of("paper", 0, name).text == f"{name},paper,0"
