"""The recorder, and what stands in for plain PyTorch while it records."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from torch import nn

from core import recipes
from core.algorithms.learners import LEARNERS
from core.algorithms.networks import NumpyAgent, evaluator, layers_of, relu, tanh
from core.algorithms.recorded import model_at
from core.recording.learner import Fields, Learner, Tracked
from core.recording.phases import flatten, layout_of, unflatten
from core.rl.dyna import Phase, build
from core.rl.model_fitting import mlp
from core.rl.rollout import rollout
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode
from core.tasks import TASKS
from core.tasks.environment import real_world
from core.training import train, trained
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.paths import ROOT
from visualizer.player.payload import payload
from visualizer.terminal.layout import screen_part
from visualizer.views.place import Place

rng = np.random.default_rng


@pytest.mark.parametrize(("activation", "function"), [(nn.Tanh, tanh), (nn.ReLU, relu)])
@pytest.mark.parametrize("shape", [(4,), (1, 4), (7, 4), (5, 3, 4)])
def test_recorded_layers_compute_what_torch_does(activation, function, shape):
    network, inputs = mlp(4, 16, 3, activation, rng(0)), rng(1).normal(size=shape).astype(np.float32)
    state, expected = network.state_dict(), network(torch.from_numpy(inputs)).detach().numpy()
    for weights in (state, unflatten(layout_of(state), flatten(state))):
        assert evaluator(layers_of(weights), function)(inputs) == pytest.approx(expected, abs=1e-6)


def plain_loop(settings):
    """`build`'s own, but drawing its actions from the same random numbers as a run does."""
    loop = build(real_world(TASKS["cartpole"], {}), settings, rng([0, 0, 0]))
    agent, loop.seed = loop.policy, 0
    scales = agent.input_normaliser, agent.value_normaliser
    loop.policy = NumpyAgent.of(agent.state_dict(), TASKS["cartpole"].action_space, *scales)
    return loop, agent


def test_recipe_paper_learns_what_the_plain_loop_does(tiny):
    run = tiny("max_episodes=3,episodes_per_update=1")
    loop, agent = plain_loop(run.spec.stages[0].settings)
    assert [phase.kind for phase in islice(loop.run(), len(run.phases))] == [phase.kind for phase in run.phases]
    assert flatten(agent.state_dict()) == pytest.approx(run.latest("agent", -1), abs=1e-3)
    assert flatten(loop.model_trainer.network.state_dict()) == pytest.approx(run.latest("model", -1), abs=1e-3)


def test_both_agents_draw_actions_by_their_probabilities(tiny_spec):
    (loop, agent), states = plain_loop(tiny_spec().stages[0].settings), np.zeros((20_000, 4), np.float32)
    agent.actor[-1].weight.data[:], agent.actor[-1].bias.data[:] = 0, torch.tensor([1, 3]).log()
    for policy in (agent, loop.policy):
        drawn = policy.chooser(rng(0), 1, len(states))(0, np.arange(len(states)), states)
        assert drawn.mean() == pytest.approx(0.75, abs=0.01)


class Bandit:
    """An algorithm with no network, no model, and phases of its own: it counts which first action has paid best."""

    def __init__(self, spec, stage, _parts):
        self.seed, self.world = spec.seed, real_world(spec.task, stage.physics)
        self.table, self.visits = (type("Table", (), {})() for _ in range(2))
        self.table.worth, self.visits.counts = np.zeros(2, np.float32), np.zeros(2, np.float32)

    def iterate(self, episode):
        action, seed = episode % 2, int(rng([self.seed, episode]).integers(99))
        real = rollout(self.world, lambda *_: np.array([action]), self.world.reset(seed), 200)
        yield Phase("play", [], arrays={"real": real}, seeds={"reset": seed})
        self.visits.counts[action] += 1
        self.table.worth[action] += (real.returns[0] - self.table.worth[action]) / self.visits.counts[action]
        yield Phase("count", [], ("table",), {"seen": np.ones(episode)}, {"agent_updates": 1, "action": action})

    def learner(self):
        parts = {"table": Tracked("table", Fields(self.table)), "visits": Tracked("table", Fields(self.visits), False)}
        return Learner(Phase("start", [], ("table",)), self.iterate, parts, lambda _: None, "count")


def test_another_algorithm_is_recorded_saved_resumed_forked_and_shown(monkeypatch, session_at):
    monkeypatch.setitem(recipes.RECIPES, "bandit", {"max_episodes": 6})
    monkeypatch.setitem(LEARNERS, "bandit", lambda *given: Bandit(*given).learner())
    whole, stopped = trained(Run(Spec.of("bandit"))), Run(Spec.of("bandit"))
    assert Counter(phase.kind for phase in whole.phases) == {"start": 1, "play": 6, "count": 6}
    expected = [np.mean(whole.returns[1::2]), np.mean(whole.returns[::2])]
    list(islice(train(stopped), 8))
    for run in (whole, trained(decode(encode(stopped))), trained(whole.fork(3))):
        assert (run.state_at("table", -1)["worth"], run.tally.agent_updates) == (pytest.approx(expected), 6)

    views = [page(whole, moment, Place(code=True)) for page in RUN_PAGES.values() for moment in (1, 2)]
    for view in views:
        payload(view)
        screen_part(replace(view, menu=session_at().view().menu), 100, 40, 1, False, 0)(0, False)
    assert [bool(view.player) for view in views] == [True, True, True, False, False, False]
    assert views[3].table.rows == [["agent updates", "1"], ["action", "1"]]


def test_the_recorder_and_the_storage_name_no_algorithm():
    files = [ROOT / "core" / f"{name}.py" for name in ("recorder", "run", "storage")]
    files += [path for path in (ROOT / "core" / "recording").glob("*.py") if path.stem != "migration"]
    words = {word for path in files for word in re.findall(r"\w+", path.read_text())}
    assert not words & {"A2C", "Dyna", "WorldModel", "Agent", "actor", "critic", "learn", "plan", "losses"}


def test_code_shows_the_functions_that_ran(tiny):
    for changes, sampler in (("", "balanced_sample"), ("balance=false", "uniform_sample")):
        run = tiny(changes)
        listings = RUN_PAGES["train"](run, next(iter(run.moments("fit"))), Place(code=True)).code
        assert [found for _, lines in listings for found in re.findall(r"def (\w+_sample)", lines[0][1])] == [sampler]


def test_the_first_fit_keeps_the_models_that_it_really_passed_through(tiny):
    whole, half = (next(iter(tiny(f"first_fit_updates={n},balance=false").moments("fit").values())) for n in (8, 4))
    assert whole.early_updates.tolist() == [1, 2, 4]
    assert (whole.early_models[-1] == half.model).all()


def test_predicting_the_change_beats_predicting_the_state():
    errors = {}
    for target in ("change", "state"):
        run = trained(Run(Spec.of(settings={"k": 31, "max_episodes": 33, "first_fit_updates": 200, "target": target})))
        seen = run.transitions_at(-1)
        errors[target] = np.abs(model_at(run, -1).step(seen.states, seen.actions).next_states - seen.next_states)
    assert errors["change"][:, 2].mean() < np.radians(0.15) < errors["state"][:, 2].mean() / 3


def test_a_time_limit_is_not_a_terminal(paper):
    assert next(act.real for act in paper.acts if act.real.steps == 200).terminal.sum() == 0


def test_an_interrupt_in_the_middle_of_appending_leaves_the_run_whole(tiny, monkeypatch):
    whole = tiny()
    run = whole.branch(whole.spec, 2)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(run.spec), "solved_by", interrupt)
        run.append(whole.phases[3])
    assert (len(run.phases), len(run.tallies), len(run.acts), run.returns) == (3, 3, 1, whole.returns[:1])
