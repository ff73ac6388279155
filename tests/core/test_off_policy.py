from itertools import islice
from statistics import fmean

import numpy as np
import pytest
import torch
from torch.distributions import Normal, TanhTransform, TransformedDistribution

from core.algorithms.mbpo import _sac
from core.recipes import recipe_settings
from core.recording.phases import arrays_of
from core.rl.buffer import Transitions
from core.rl.extensions.mbpo import MBPO, mixed_batches
from core.rl.extensions.multi_step import multi_step
from core.rl.rollout import Episodes
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode
from core.tasks import load_task
from core.training import train, trained
from visualizer.store.chunks import run_of, unsaved
from visualizer.store.entry import Entry

SMALL = "max_episodes=3,updates_per_step=0.02,agent_width=8,q_width=8"


def episodes(rewards, terminal):
    count = len(rewards)
    states, columns = (
        np.arange(count + 1.0).reshape(-1, 1, 1),
        (np.array(c, float)[:, None] for c in (rewards, terminal)),
    )
    return Episodes(states, np.zeros((count, 1), int), *columns, np.array([count]))


def test_several_steps_make_one_transition():
    found = multi_step(episodes([1, 2, 4], [0, 0, 1]), 2, 0.5)
    assert found.rewards.tolist() == [2, 4, 4]
    assert found.next_states[:, 0].tolist() == [2, 3, 3]
    assert found.terminal.tolist() == [0.5, 1, 1]
    assert multi_step(episodes([1, 2], [0, 0]), 3, 0.5).terminal.tolist() == [0.5, 0]  # a time limit is no ending


def test_a_batch_has_its_share_of_real_rows():
    rng = np.random.default_rng(0)
    assert ((mixed_batches(rng, 10, 1000, 0.25, 5) < 10).sum(axis=1) == 32).all()
    assert mixed_batches(rng, 10, 10, 0.25, 5).max() == 9


def test_a_rollout_is_trusted_until_the_members_disagree_or_it_may_end():
    def outputs(states, _actions):
        return np.stack([np.zeros((len(states), 3)), np.tile(states == 7, 3)]).astype(float)

    mbpo = MBPO(None, None, outputs, 10, 1, 0.5, 1)
    assert mbpo.trusted(episodes([1] * 10, [0] * 10)).lengths.tolist() == [7]
    assert mbpo.trusted(episodes([1] * 10, [0, 0, 0.1, *[0] * 7])).lengths.tolist() == [2]


def test_the_entropy_of_a_squashed_action_is_torchs():
    sac = _sac(load_task("Pendulum-v1"), recipe_settings("sac"), np.random.default_rng(0))
    states, drawn = torch.linspace(-1, 1, 30).reshape(10, 3), []
    _, entropy = sac.value_and_entropy(lambda x: drawn.append(x[:, 3:]) or x[None], states, np.random.default_rng(1))
    mean, log_spread = sac.actions.unsquashed(sac.agent.actor(states), torch.tanh)
    expected = -TransformedDistribution(Normal(mean, log_spread.exp()), TanhTransform()).log_prob(drawn[0])[:, 0]
    assert entropy.tolist() == pytest.approx(expected.tolist(), abs=0.02)


@pytest.mark.parametrize("task", ["cartpole", "Pendulum-v1"])
def test_sac_finds_the_best_action_and_its_value_from_random_ones(task):
    found, rng = load_task(task), np.random.default_rng(0)
    sac = _sac(found, recipe_settings("sac").changed({"q_width": 32, "actor_rate": 0.005, "critic_rate": 0.005}), rng)
    actions, states = sac.actions.random(rng, 128), np.zeros((128, found.state_size), np.float32)
    rewards = (1 - np.square(actions.reshape(128) - 1)).astype(np.float32)
    for number in range(300):
        sac.update(Transitions(states, actions, rewards, states, np.ones(128, np.float32)), number, rng)
    with torch.no_grad():
        outputs, values = sac.agent.actor(sac.inputs(states[:1])).numpy(), sac.q_of(sac.inputs(states), actions)
    assert np.ravel(sac.actions.pick(outputs, 0 * sac.actions.noise(rng, 1))) == pytest.approx([1], abs=0.3)
    assert values.mean(dim=0).numpy() * sac.agent.value_normaliser.std == pytest.approx(rewards, abs=0.5)


def test_with_imagination_off_it_fits_no_model():
    run = trained(Run(Spec.parse(f"cartpole,sac,0,{SMALL}")))
    assert {phase.kind for phase in run.phases[1:]} == {"act", "mix"}
    assert (run.tally.model_updates, run.tally.imagined_steps) == (0, 0)


@pytest.mark.parametrize("task", ["cartpole", "Pendulum-v1"])
def test_a_run_that_is_saved_resumed_or_forked_is_the_same_run(task):
    def contents(run):
        return [(p.kind, [array.tobytes() for array in arrays_of(p).values()]) for p in run.phases]

    spec = Spec.parse(f"{task},mbpo,0,{SMALL},n=20,fit_updates=5,model_width=8")
    whole, stopped = trained(Run(spec)), Run(spec)
    list(islice(train(stopped), 7))
    assert contents(trained(decode(encode(stopped)))) == contents(trained(whole.fork(2))) == contents(whole)
    assert whole.tally.imagined_episodes == 60


@pytest.mark.slow
def test_it_learns_cartpole():
    run = trained(
        Run(Spec.parse("cartpole,mbpo,0,max_steps=400,updates_per_step=0.8,n=500,fit_updates=200,model_width=32"))
    )
    assert fmean(run.returns[-2:]) > 50


def test_a_run_that_is_kept_after_every_phase_stays_small_and_can_be_resumed():
    spec = Spec.parse("cartpole,sac,0,max_episodes=12,updates_per_step=0.02")
    run, chunks = Run(spec), []
    for _ in islice(train(run), 20):
        chunks += unsaved(run, entry := Entry(kind="run", name="", title="", phases=len(chunks)))
    assert sum(map(len, chunks)) < 2 * len(encode(run))
    assert trained(run_of(entry, chunks)).returns == trained(run).returns
