"""Seeing an environment that we did not write."""

import json

import gymnasium
import numpy as np
import pytest

from core.analysis.checkpoint import Checkpoint
from core.spec import Spec
from core.storage import decode, encode
from core.tasks import TASKS, TWINS
from visualizer.export import Figure, export
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.pages.visited_map import visited_map
from visualizer.player.payload import payload
from visualizer.views.paths import WIDTH, Paths
from visualizer.views.place import Place


@pytest.mark.parametrize("name", TWINS)
def test_a_gymnasium_id_of_a_built_in_task_has_its_picture_and_its_own_rules(name):
    task, registered = Spec.parse(f"{name.lower()},fast,0").task, gymnasium.spec(name)
    assert (task.time_limit, task.solve_return) == (registered.max_episode_steps, registered.reward_threshold)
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
