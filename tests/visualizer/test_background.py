import time
from dataclasses import replace

import pytest

from core.errors import InputError
from core.spec import Spec
from visualizer.background.limits import CLASSROOM, Limits
from visualizer.background.room import Room
from visualizer.background.workshop import DIED, Workshop

ENDLESS = "cartpole,a2c,{},max_episodes=5000,stop_when_solved=false"


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def endless(desk, seed=0):
    name = desk.start(Spec.parse(ENDLESS.format(seed)))
    return name, desk.runs[name]


@pytest.fixture
def classroom():
    rooms = []

    def make(**limits):
        rooms.append(Room(Workshop(replace(CLASSROOM, workers=1, **limits))))
        return rooms[-1]

    yield make
    for room in rooms:
        room.workshop.close()


def test_a_background_run_equals_one_trained_here_and_can_be_forked_and_posted(session_at, tiny):
    session = session_at(f"run={tiny().spec.text}&page=train")
    until(lambda: not session.view().refresh)
    assert session.run.returns == tiny().returns
    session_at("page=compare").apply({"command": "post"})  # from another tab
    with pytest.raises(InputError, match="already on the chart"):
        session.apply({"command": "post"})
    watcher = session_at("page=compare&group=class")
    assert [result.returns for result in watcher.results] == [tiny().returns]
    assert watcher.view().refresh

    session.fork(session.run.spec.fork(2, physics={"length": 1}))
    until(lambda: session.run.finished)
    assert "without the fork" in [series.name for series in session.view().curve.series]


def test_stopping_or_a_dead_worker_keeps_what_was_recorded(room):
    desk = room.desk("a", "tab")
    name, run = endless(desk)
    until(lambda: len(run.acts) > 3)
    desk.job(name).process.kill()
    until(lambda: not desk.job(name))
    assert run.ending == DIED
    kept = run.returns.copy()

    desk.resume(name)
    until(lambda: len(run.returns) > len(kept))
    desk.stop(name)
    until(lambda: not desk.job(name))
    assert (run.ending, run.returns[: len(kept)]) == ("Stopped.", kept)


def test_visitors_take_turns_and_cannot_reach_one_another(classroom):
    room = classroom()
    first, greedy, modest = (room.desk(name, name) for name in "abc")
    name, run = endless(first)
    until(lambda: first.job(name).state == "training")
    greedy.compare([Spec.of("a2c", seed) for seed in range(30)])
    mine, _ = endless(modest, 1)
    assert room.workshop.place_in_queue(modest.job(mine)) == 2
    assert greedy.find(name) is None
    greedy.stop(name)
    assert not first.job(name).stop_reason
    with pytest.raises(InputError, match="may have 40"):
        greedy.compare([Spec.of("a2c", seed) for seed in range(41)])
    for desk in (greedy, modest, first):
        desk.stop_everything()
    until(lambda: run.ending)


@pytest.mark.parametrize(("limit", "ending"), [({"seconds": 0.5}, "0.5 seconds"), ({"run_bytes": 10**5}, "0.1 MB")])
def test_a_run_stops_at_its_limit(classroom, limit, ending):
    _, run = endless(classroom(**limit).desk("a", "tab"))
    until(lambda: run.ending)
    assert ending in run.ending


def test_a_comparison_keeps_the_order_that_was_asked_for():
    workshop = Workshop(Limits(workers=2))
    desk = Room(workshop).desk("a", "tab")
    desk.compare([Spec.of("a2c", settings={"max_episodes": count}) for count in (90, 1, 2)])
    until(lambda: not desk.comparing)
    workshop.close()
    assert [result.changes for result in desk.results] == [[f"max_episodes={count}"] for count in (90, 1, 2)]


def test_abandoned_work_is_released(classroom):
    room = classroom(forget_after=0)
    desk = room.desk("a", "tab")
    _, run = endless(desk)
    assert not room.tidy(lambda _tab: True)
    assert room.tidy(lambda _tab: False)
    until(lambda: run.ending)
    assert not room.desk("a", "tab").runs
