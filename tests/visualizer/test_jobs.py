import os
import subprocess
import sys
from dataclasses import replace

import pytest

from core.errors import InputError
from core.recording.status import Status
from core.spec import Spec
from visualizer.state.room import Room
from visualizer.store.comparisons import start_comparison
from visualizer.store.entry import comparison_name
from visualizer.store.runs import open_run, resume_run, start_run
from visualizer.workers.limits import Limits, classroom_limits, usable_cpus
from visualizer.workers.pool import WorkerPool


def endless(visitor, seed=0):
    name = start_run(
        visitor.store, text := f"cartpole,a2c,{seed},max_episodes=5000,stop_when_solved=false", Spec.parse(text)
    )
    return name, visitor.store.find(name)


@pytest.fixture
def classroom():
    rooms = []

    def make(**limits):
        rooms.append(Room(WorkerPool(replace(classroom_limits(), workers=1, **limits))))
        return rooms[-1]

    yield make
    for room in rooms:
        room.close()


def test_a_background_run_equals_one_trained_here(session_at, tiny, until):
    session = session_at(f"run={tiny().spec.text}&page=train")
    until(lambda: not session.view().refresh)
    assert session.run.returns == tiny().returns


def test_stopping_or_a_dead_worker_keeps_what_was_recorded(room, until):
    visitor = room.visitor("a", "tab")
    name, run = endless(visitor)
    until(lambda: len(run.acts) > 3)
    visitor.store.job(name).process.popen.kill()
    until(lambda: not visitor.store.job(name))
    assert (run.status, "signal 9" in run.ending) == (Status.FAILED, True)
    kept = run.returns.copy()

    resume_run(visitor.store, name)
    until(lambda: len(run.returns) > len(kept))
    visitor.store.stop(name)
    until(lambda: not visitor.store.job(name))
    assert (run.ending, run.returns[: len(kept)]) == ("Stopped.", kept)


def test_visitors_take_turns_and_cannot_reach_one_another(classroom, until):
    room = classroom()
    first, greedy, modest = (room.visitor(name, name) for name in "abc")
    name, run = endless(first)
    until(lambda: first.store.job(name).state == "training")
    start_comparison(greedy.store, comparison_name("cartpole", "a2c", "1-30"))
    mine, _ = endless(modest, 1)
    assert room.pool.place_in_queue(modest.store.job(mine)) == 2
    assert greedy.store.find(name) is None
    greedy.store.stop(name)
    assert not first.store.job(name).stop_reason
    with pytest.raises(InputError, match="may have at most 40"):
        start_comparison(greedy.store, comparison_name("cartpole", "a2c", "0-40"))
    for visitor in (greedy, modest, first):
        visitor.store.stop_all()
    until(lambda: run.ending)


@pytest.mark.parametrize(("limit", "ending"), [({"seconds": 0.5}, "0.5 seconds"), ({"run_bytes": 10**5}, "0.1 MB")])
def test_a_run_stops_at_its_limit(classroom, limit, ending, until):
    _, run = endless(classroom(**limit).visitor("a", "tab"))
    until(lambda: run.ending)
    assert ending in run.ending


def test_a_run_past_the_size_limit_cannot_be_resumed(classroom, until):
    visitor = classroom(run_bytes=10**5).visitor("a", "tab")
    name, run = endless(visitor)
    until(lambda: run.ending and not visitor.store.job(name))
    with pytest.raises(InputError, match=r"up to 0\.1 MB"):
        resume_run(visitor.store, name)


def test_an_environment_may_print_from_python_and_from_c(tiny_spec, until, capsys):
    spec = tiny_spec(task="tests.unusual:LOUD")
    pool = WorkerPool(Limits(workers=1))
    room = Room(pool)
    store = room.visitor("a", "tab").store
    run = store.find(open_run(store, spec.text))
    until(lambda: run.ending)
    pool.close()
    assert run.status is Status.GAVE_UP
    assert "from C" in capsys.readouterr().err


def test_a_worker_that_cannot_start_says_why(until, tmp_path, monkeypatch):
    (tmp_path / "psutil.py").write_text("import no_such_module")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr("visualizer.workers.process.subprocess", subprocess)  # a fork would have imported it already
    pool = WorkerPool(Limits(workers=1))
    _, run = endless((room := Room(pool)).visitor("a", "tab"))
    until(lambda: run.ending)
    room.close()
    assert "No module named 'no_such_module'" in run.ending


def test_a_worker_never_asks_for_a_higher_priority_than_it_was_given():
    code = (
        "import psutil; from visualizer.workers.batch import *; from core.experiments.paper import *\n"
        "with training(trials_of([Row('', 'a2c max_episodes=1')], [0]), 1) as c:\n"
        "    c.wait(int); print(c.finished, *(child.nice() for child in psutil.Process().children()))"
    )
    done = subprocess.run([sys.executable, "-c", code], preexec_fn=lambda: os.nice(15), capture_output=True, text=True)
    assert done.stdout.split() == ["1", "19"]


@pytest.mark.parametrize(
    ("files", "cpus"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_the_pool_is_sized_by_the_processors_that_it_may_use(files, cpus, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _pid: set(range(8)), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cpus(tmp_path) == cpus


def test_a_new_comparison_waits_for_the_one_in_training(session_at, until):
    (session := session_at()).compare("cartpole", "a2c max_episodes=2", "0-3")
    first = session.comparison
    session.compare("cartpole", "a2c max_episodes=3", "0")
    until(lambda: not (first.job or session.comparison.job))
    assert (first.finished, session.comparison.finished) == (4, 1)
