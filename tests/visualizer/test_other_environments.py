"""Seeing an environment that we did not write."""

import base64
import io
import json

import gymnasium
import numpy as np
import pytest
from PIL import Image

from core.analysis.checkpoint import Checkpoint
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode
from core.tasks import TASKS, TWINS
from core.training import trained
from visualizer.export import Figure, export
from visualizer.pages.inspect.page import VIEWS
from visualizer.pages.inspect.trust_map import LAYERS, visited_map
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.pages.watch.page import pair_of
from visualizer.player.payload import payload
from visualizer.terminal.page import page_part
from visualizer.views.narration import MODE_OPTIONS
from visualizer.views.paths import WIDTH, Paths
from visualizer.views.place import Place
from visualizer.views.steps import step_rows
from visualizer.workers.film import with_film


@pytest.mark.parametrize("name", TWINS)
def test_a_gymnasium_id_of_a_built_in_task_has_its_picture_and_its_own_rules(name):
    task, registered = Spec.parse(f"{name.lower()},fast,0").task, gymnasium.spec(name)
    assert task.time_limit == registered.max_episode_steps
    assert task.solve_return == (registered.reward_threshold or -200)
    assert gymnasium.spec(task.gym_id).entry_point == registered.entry_point
    assert task.scene and task.constants


@pytest.fixture(scope="module")
def loaded(tiny):
    return tiny(task="examples.lander:Lander-v0")


@pytest.fixture
def unloaded(loaded, monkeypatch):
    monkeypatch.delitem(TASKS, loaded.task.name)
    return decode(encode(loaded))


@pytest.mark.parametrize("which", ["loaded", "unloaded"])
def test_a_task_with_only_an_id_has_every_picture_that_needs_no_set_state(request, which):
    run = request.getfixturevalue(which)
    places = [Place(page="inspect", view=view) for view in ("horizon", "map", "terminal", "surprise")]
    for place in [Place(), Place(page="train"), *places]:
        view = RUN_PAGES[place.page](run, 6, place)
        assert view.plots and json.loads(payload(view))
        assert not view.player or all(shapes for track in view.player.tracks.values() for shapes in track.frames)
    assert export(Figure(RUN_PAGES["watch"](run, 6, Place()), Place(), run), "gif").startswith(b"GIF")


def test_without_its_code_the_model_is_judged_on_recorded_episodes_that_it_had_not_seen(unloaded):
    fresh = Checkpoint.at(unloaded, unloaded.moment_after(4)).fresh_episodes(100, 100)
    assert fresh.returns.tolist() == unloaded.returns[4:]


def test_a_path_follows_the_chosen_variables(loaded):
    frames = Paths(loaded.task, (1, 0), [(0, 10), (0, 2)]).frames(np.array([[0, 0], [1, 5], [2, 5.0]]))
    trail, dot = frames[-1]
    assert (list(trail.points[:3]), dot.points[0]) == ([(0, 0), (WIDTH / 2, 0.5), (WIDTH / 2, 1)], (WIDTH / 2, 1))


def test_the_map_of_visited_states_shows_a_known_error(paper):
    checkpoint = Checkpoint.at(paper, 20)

    class Drifting:
        def step(self, states, actions):
            step = checkpoint.reality.truth.step(states, actions)
            return step._replace(next_states=step.next_states + np.array([0.03, 0, 0, 0]))

    drifting = Checkpoint(paper.task, checkpoint.agent, Drifting(), checkpoint.reality)
    values = visited_map(drifting, 2, 0).plots[0].series[0].values
    assert values[np.isfinite(values)] == pytest.approx(0.03)
    assert 0.1 < np.isfinite(values).mean() < 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    "task", ["Pendulum-v1", "MountainCarContinuous-v0", "tests.unusual:UnusualThruster-v0", "FrozenLake-v1",
             "tests.unusual:UnusualMixed-v0"],
)  # fmt: skip
def test_every_page_and_export_works_with_other_spaces(task):
    small = {"max_episodes": 3, "n": 8, "episodes_per_update": 4, "first_fit_updates": 8, "fit_updates": 4}
    run = trained(Run(Spec.of("fast", 0, task, small | {"explore_hold": 0, "ensemble": 2})))
    last = len(run.phases) - 1
    shown = [(at, Place(page="train")) for at in range(6)] + [
        (last, Place(drive=True, mode=mode)) for mode in MODE_OPTIONS
    ]
    shown += [
        (last, Place(page="inspect", view=view))
        for view in VIEWS
        if view not in ("map", "doubt") or run.task.variables[1:]
    ]
    shown += [(last, Place(page="inspect", view="map", layer=layer)) for layer in LAYERS if run.task.scene]
    for moment, place in shown:
        view = RUN_PAGES[place.page](run, moment, place)
        assert view.layout == place.page and json.loads(payload(view))
        assert page_part(view, 80, 20, 1, False)(1, False)
        assert not view.plots or export(Figure(view, place, run), "csv")


def test_continuous_actions_can_be_driven_flipped_and_linked(tiny, session_at):
    session = session_at()
    session.open(tiny("max_episodes=2", task="tests.unusual:UnusualThruster-v0"))
    for control, value, step in [
        ("drive", None, 0),
        ("push1", 2.5, 0),
        ("push", None, 0),
        ("lowest", None, 1),
        ("flip", 0, 2),
    ]:
        session.use(control, value, step)
    assert "forced=0:0.5:-22.5,1:0:-30" in session.link
    session.follow(session.link)
    header, *rows = step_rows(pair_of(session.run, session.moment, session.place)[0])
    taken = [[row[header.index(f"action_{index}")] for index in (0, 1)] for row in rows[:2]]
    assert taken == [[0.5, -22.5], [0, -30]]
    assert session.view().player.tracks["real"].status[0] == "action +0.50, -22.5"
    session.follow(session.link.replace("1:0:-30", "1:0"))
    assert "has 2 numbers, not 1" in session.message


def test_the_real_side_shows_the_environments_own_pictures_of_that_very_episode(tiny):
    run = tiny("max_episodes=2", task="FrozenLake-v1")
    for view, real in [
        (RUN_PAGES["watch"](run, 2, Place(seed=3)), pair_of(run, 2, Place(seed=3))[0].real),
        (RUN_PAGES["train"](run, 1, Place()), run.acts[0].real),
    ]:
        frames = with_film(view, wait=True).player.film.frames
        cells = [np.asarray(Image.open(io.BytesIO(base64.b64decode(frame))), int) for frame in frames]
        moved = np.abs(np.diff(cells, axis=0)).reshape(-1, 4, 64, 4, 64, 3).mean(axis=(2, 4, 5)).reshape(-1, 16) > 2
        visited = real.states[:, 0].argmax(axis=1)
        assert len(set(visited)) > 1
        for changed, here, there in zip(moved[:-1], visited, visited[1:], strict=False):  # the last step is into a hole
            assert here == there or set(np.flatnonzero(changed)) == {here, there}


def test_without_a_renderer_the_real_side_stays_a_path(loaded, until):
    view = RUN_PAGES["watch"](loaded, 6, Place())
    until(lambda: not with_film(view).refresh)
    assert with_film(view).player.film is None
