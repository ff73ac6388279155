"""Dyna-Q on known values, and through training, files and forks."""

from random import Random

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from core.algorithms.recorded_tables import agent_after
from core.analysis.tables.errors import distance, truth_of
from core.analysis.tables.geometry import geometry_of, layout_before
from core.analysis.tables.moves import moves_of
from core.errors import InputError
from core.experiments.results import Result
from core.rl.tabular import DynaQ, History, Outcome, PriorityQueue, TabularConfig, q_update
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode
from core.tasks.maze import DYNA, MAZE
from core.tasks.maze_layout import layout_from, parse_layout, read_layout
from core.training import train, trained
from visualizer import bundled

A, B, C = (0,), (1,), (2,)
TEXT = "S.#\n..#\n#.G\n"


def run_of(text):
    return trained(Run(Spec.parse(text)))


def test_the_update_on_known_values():
    values = {B: [2.0, 4.0], C: [100.0, 100.0]}
    assert q_update(1, [Outcome(1, 1, B, False)], values, 0.1, 0.5) == pytest.approx(1.2)
    assert q_update(1, [Outcome(0.25, 1, B, False), Outcome(0.75, 8, C, True)], values, 1, 0.5) == 6.75


def test_the_model_notices_a_moved_wall_at_once_and_counts_a_slippery_move():
    stay, go = Outcome(1, 0, A, False), Outcome(1, 0, B, False)
    wall, ice = History(), History()
    assert [wall.add(outcome) for outcome in [go] * 100 + [stay]][-1] == [stay]
    predicted = [ice.add(outcome) for outcome in [go, stay, go] * 10][-1]
    assert {each.next_state: each.chance for each in predicted} == pytest.approx({B: 2 / 3, A: 1 / 3})


def test_a_sampled_update_draws_outcomes_by_their_chances():
    agent, rng, drawn = DynaQ(1, TabularConfig(step_size=1)), Random(0), []
    agent.model.predict((A, 0), [Outcome(0.8, 1, B, True), Outcome(0.2, 0, C, True)])
    for _ in range(1000):
        agent.imagine((A, 0), rng)
        drawn.append(agent.values[A][0])
    assert set(drawn) == {0, 1}
    assert np.mean(drawn) == pytest.approx(0.8, abs=0.04)


def test_dyna_q_plus_plans_an_untried_action_with_a_bonus_that_the_real_step_lacks():
    agent = DynaQ(2, TabularConfig(n=0, kappa=0.5, step_size=1))
    for _ in range(16):
        agent.learn((A, 0), Outcome(1, 0, B, False), Random(0))
    assert agent.values[A] == [0, 0]
    agent.imagine((A, 1), Random(0))
    assert agent.values[A] == [0, 2]


def test_sweeping_works_backwards_and_then_rests():
    agent = DynaQ(1, TabularConfig(n=9, step_size=1, discount=0.5, sweeping=True))
    for state in range(4):
        agent.learn(((state,), 0), Outcome(1, state == 3, (state + 1,), state == 3), Random(0))
    assert ([agent.values[state,][0] for state in range(4)], agent.imagined_steps) == ([0.125, 0.25, 0.5, 1], 3)


@given(st.lists(st.tuples(st.integers(0, 5), st.floats(0, 1))))
def test_the_queue_gives_each_pair_once_by_its_highest_priority(pushes):
    queue, best = PriorityQueue(), {}
    for action, priority in pushes:
        queue.push((A, action), priority)
        best[action] = max(priority, best.get(action, 0))
    popped = [best[queue.pop()[1]] for _ in range(len(queue.priorities))]
    assert popped == sorted((priority for priority in best.values() if priority > 1e-4), reverse=True)


def test_the_mazes_are_the_books():
    check_env(gymnasium.make(MAZE.gym_id).unwrapped, skip_render_check=True)
    assert (DYNA.shortest_path, len(DYNA.walls), DYNA.start, DYNA.goal) == (14, 7, (2, 0), (0, 8))
    for task, steps, paths in (("blocking-maze", 1000, [10, 16]), ("shortcut-maze", 3000, [16, 10])):
        task = Spec.of(task=task).task
        assert [task.maze.layout(task.physics({}), at).shortest_path for at in (steps - 1, steps)] == paths


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        b"\n  s . #\n  . . #  \n\t# . g\n\n",
        b"S,.,#\r.,.,#\r#,.,G",
    ],
)
def test_a_maze_as_people_save_it_reads_the_same(tmp_path, saved):
    (tmp_path / "maze.txt").write_bytes(saved)
    assert read_layout(tmp_path / "maze.txt") == parse_layout(TEXT)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "exactly one S"),
        ("S.G\n..G", "exactly one G for its goal, and this has 2"),
        ("S.X\n..G", "Line 1 has 'X'"),
        ("S..\n\n#G", "Line 3 has 2 cells, and line 1 has 3"),
        ("#####\n#S  #\n#  G#\n#####", "A space is not a cell"),
        ("#S #\n# G#", "A space is not a cell"),
        ("S#G", "no way from S to G"),
        ("S" + "." * 52 + "G", "limit is 53 by 53"),
    ],
)
def test_a_bad_maze_is_refused_with_its_cause(text, complaint):
    with pytest.raises(InputError, match=complaint):
        parse_layout(text)


@given(st.integers(1, 53), st.integers(0, 99))
def test_any_layout_survives_a_link(tmp_path_factory, rows, seed):
    cells = np.random.default_rng(seed).choice(["#", "."], (rows, 53))
    cells[0, :2] = "S", "G"
    (path := tmp_path_factory.mktemp("maze") / "my maze.TXT").write_text("\n".join(map("".join, cells)))
    spec = Spec.parse(Spec.of(task=path).text)
    assert layout_from(spec.task.physics(spec.stages[0].physics), rows, 53) == read_layout(path)


@pytest.mark.parametrize(
    "text",
    [
        "maze dyna-q 1 n=3 max_episodes=6",
        "maze dyna-q 1 n=3 max_episodes=6 sweeping=true",
        "blocking-maze dyna-q 1 n=5 kappa=0.01 change_after=300 max_steps=1200",
        "FrozenLake-v1 dyna-q 1 max_episodes=12 expected=false",
    ],
)
def test_a_saved_run_resumes_to_the_same_end_and_replays_every_update(text):
    whole, stopped = run_of(text), Run(Spec.parse(text))
    next(phase for phase in train(stopped) if phase.episode == 3)
    resumed = trained(decode(encode(stopped)))
    assert (resumed.lengths, resumed.tally.imagined_steps) == (whole.lengths, whole.tally.imagined_steps)
    assert agent_after(resumed, len(resumed.acts)).values == agent_after(whole, len(whole.acts)).values
    moves = [move for episode in range(1, len(whole.acts) + 1) for move in moves_of(resumed, episode)]
    assert (len(moves), sum(len(move.updates) for move in moves)) == (whole.tally.real_steps, whole.tally.agent_updates)


def test_updates_that_do_not_reach_the_recorded_values_are_not_shown():
    run = decode(encode(bundled.run("maze")))
    run.acts[1].seeds["planning"] += 1
    with pytest.raises(InputError, match="does not reproduce"):
        moves_of(run, 2)


def test_without_planning_it_is_q_learning_and_a_maze_is_solved_by_a_short_episode():
    run = bundled.run("maze-q")
    assert run.tally.imagined_steps == 0
    assert [row for row in agent_after(run, 1).values.values() if any(row)] == [pytest.approx([0.1, 0, 0, 0])]
    assert run.solved_at == next(episode for episode, steps in enumerate(run.lengths, 1) if steps <= 21)
    assert Result.of(run).record()["lengths"] == [act.real.steps for act in run.acts]


def test_a_fork_into_another_maze_keeps_its_model_until_it_bumps_into_the_change():
    fork = trained(bundled.run("maze").fork(10, {"max_episodes": 40}, {"walls_3": 2**2 + 2**8, "walls_1": 2**2}))
    assert (layout_before(fork, 10), (3, 8) in layout_before(fork, 11).walls) == (DYNA, True)
    before, after = (agent_after(fork, episode).model.predictions[(3, 7), 1][0] for episode in (10, 40))
    assert (before.next_state, after.next_state) == ((3, 8), (3, 7))


def test_the_lakes_model_is_near_the_truth_where_it_has_been_tried_often():
    run = bundled.run("lake")
    model = agent_after(run, len(run.acts)).model
    truth = truth_of(run, len(run.acts), model)
    assert distance([Outcome(1, 0, (0,), False)], truth(((0,), 0))) == pytest.approx(1 / 3)
    assert distance(model.predictions[(0,), 0], truth(((0,), 0))) < 0.1


class Room(gymnasium.Env):
    """Three rows of `columns`. Its actions are in an order of its own."""

    def __init__(self, observed, columns=4):
        self.observed, self.columns, self.action_space = observed, columns, gymnasium.spaces.Discrete(4)
        spaces = gymnasium.spaces
        self.observation_space = {
            "pair": spaces.MultiDiscrete([3, columns]),
            "tuple": spaces.Tuple([spaces.Discrete(3), spaces.Discrete(columns)]),
            "box": spaces.Box(np.array([0, 0]), np.array([2, columns - 1]), dtype=np.int32),
            "number": spaces.Discrete(3 * columns),
        }[observed]

    def observation(self):
        row, column = self.at
        return {"number": row * self.columns + column, "tuple": (row, column)}.get(self.observed, np.array(self.at))

    def reset(self, seed=None, options=None):
        self.at = 0, 0
        return self.observation(), {}

    def step(self, action):
        self.at = tuple(np.clip(np.add(self.at, [(1, 0), (0, -1), (-1, 0), (0, 1)][action]), 0, (2, self.columns - 1)))
        return self.observation(), -1, self.at == (2, 3), False, {}


@pytest.mark.parametrize(
    ("observed", "columns"), [("pair", 4), ("tuple", 4), ("box", 4), ("number", 4), ("number", 900), ("tuple", 900)]
)
def test_any_finite_environment_gets_a_table_and_a_small_one_its_grid(observed, columns):
    gymnasium.register(name := f"Room{observed}{columns}-v0", Room, kwargs={"observed": observed, "columns": columns})
    run = decode(encode(trained(Run(Spec.of(task=name, settings={"max_episodes": 40})))))
    assert (run.spec.recipe, run.returns[-1]) == ("dyna-q", -5)
    geometry = geometry_of(run, 1)
    if columns == 4:
        assert (geometry.rows, geometry.columns, geometry.directions) == (3, 4, [(1, 0), (0, -1), (-1, 0), (0, 1)])
    else:
        assert not geometry.is_map


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("cartpole dyna-q 0", "finitely many"),
        ("maze dyna-q 0 horizon=3", "has no horizon"),
        ("maze fast 0 kappa=1", "has no kappa"),
        ("maze dyna-q 0 n=201", "at most 200"),
        ("maze dyna-q 0 goal_column=7", "no wall on them"),
        ("maze dyna-q 0 walls_3=511", "no way from the start"),
        ("maze dyna-q 0 goal_row=1.5", "whole number"),
        ("shortcut-maze fast 0", "Only recipe dyna-q"),
    ],
)
def test_what_cannot_work_is_refused(text, complaint):
    with pytest.raises(InputError, match=complaint):
        Spec.parse(text)


def test_a_neural_recipes_failure_points_to_the_table():
    assert run_of("FrozenLake-v1 a2c 0 max_episodes=2").ending.endswith("try recipe dyna-q.")
