import random
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.envs.classic_control.cartpole import CartPoleVectorEnv
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from core.errors import InputError
from core.recording.phases import arrays_of
from core.recording.status import Status
from core.run import Run
from core.settings import OF_FRAMES, ONLY_OFF_POLICY, ONLY_TABULAR, Settings
from core.spec import Spec
from core.storage import decode, encode
from core.training import train, trained
from tests.tiers import sampled


def contents(run):
    return [(p.kind, p.episode, [array.tobytes() for array in arrays_of(p).values()]) for p in run.phases]


def test_phases_follow_k_d_and_n(tiny):
    run = tiny("k=2,d=2,max_episodes=7")
    assert [fit.episode for fit in run.moments("fit").values()] == [3, 4, 5, 6]
    assert [plan.episode for plan in run.moments("plan").values()] == [4, 6]
    assert (run.tally.imagined_episodes, run.tally.agent_updates, run.tally.model_updates) == (8, 7 + 4, 8 + 3 * 3)


def test_a_seed_fixes_a_run_whatever_else_happens(tiny):
    expected, stepped = tiny(), Run(tiny().spec)
    with torch.no_grad():
        for _ in train(stepped):
            torch.manual_seed(random.getrandbits(30))
            np.random.seed(random.getrandbits(30))
            tiny("max_episodes=1", seed=9)
    with ThreadPoolExecutor(3) as pool:
        threaded = list(pool.map(lambda _: tiny(), range(3)))
    assert all(contents(run) == contents(expected) for run in [stepped, *threaded])
    assert contents(tiny(seed=1)) != contents(expected)


def test_a2c_is_the_papers_agent_without_a_model():
    plain, paper = (trained(Run(Spec.of(recipe, settings={"max_episodes": 12}))) for recipe in ("a2c", "paper"))
    assert contents(plain) == contents(paper)


@pytest.mark.parametrize("recipe", ["paper", "fast"])
@pytest.mark.parametrize("changes", ["", "true_termination=true", "replay=true", "explore_hold=4"])
def test_every_step_of_the_real_physics_is_counted(monkeypatch, recipe, changes):
    run = Run(Spec.parse(f"cartpole,{recipe},0,k=1,d=2,n=4,max_episodes=5,first_fit_updates=8,fit_updates=3,{changes}"))
    phases, calls = train(run), []
    next(phases)  # by now the check that a set state can be trusted is over, and it teaches the learner nothing
    for kind in (CartPoleEnv, CartPoleVectorEnv):
        counting = lambda env, action, step=kind.step: calls.extend(np.ravel(action)) or step(env, action)  # noqa: E731
        monkeypatch.setattr(kind, "step", counting)
    assert "plan" in [phase.kind for phase in phases]
    assert len(calls) == run.tally.real_steps + run.tally.true_steps
    assert bool(run.tally.true_steps) == changes.startswith("true")


def test_training_leaves_the_callers_threads_and_generators_alone(tiny_spec):
    def globals_now():
        pools = {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}
        return torch.get_num_threads(), pools, torch.get_rng_state().tolist(), np.random.get_state()[1].tolist()

    with threadpool_limits(2):
        torch.set_num_threads(2)
        before = globals_now()
        assert all(globals_now() == before for _ in train(Run(tiny_spec())))
    torch.set_num_threads(1)


RATES = st.sampled_from([1e-3, 1, 100, 1e4])


@pytest.mark.slow
@settings(max_examples=30)
@given(
    RATES, RATES, RATES, st.integers(0, 9), st.sampled_from(["", "soft_endings=true,trust_margin=1", "target=state"])
)
def test_whatever_it_saves_it_opens(tiny, actor, critic, model, seed, more):
    run = tiny(f"actor_rate={actor},critic_rate={critic},model_rate={model},first_fit_updates=40,{more}", seed=seed)
    again = decode(encode(run))
    assert (contents(again), again.status, again.ending) == (contents(run), run.status, run.ending)


def test_recorded_episodes_are_gymnasiums(tiny):
    real = tiny("length=0.8,masspole=0.3").acts[-1].real
    env = gymnasium.make("CartPole-v1").unwrapped
    env.reset()
    vars(env).update(length=0.8, masspole=0.3, total_mass=1.3, polemass_length=0.24, state=real.states[0, 0])
    replayed = [env.step(int(action))[0] for action in real.actions[:, 0]]
    assert np.array(replayed) == pytest.approx(real.states[1:, 0], abs=1e-4)


@pytest.mark.parametrize("after", [1, 2, 4, 6])
def test_a_fork_with_nothing_changed_equals_the_original(tiny, after):
    original = tiny()
    assert contents(trained(original.fork(after))) == contents(original)


def test_a_fork_shares_its_past_and_equals_the_run_that_its_link_describes(tiny):
    original = tiny()
    fork, shared = trained(original.fork(3, {"n": 6}, {"gravity": 30})), original.moment_after(3) + 1
    assert contents(fork)[:shared] == contents(original)[:shared]
    assert contents(fork)[shared] != contents(original)[shared]
    assert contents(trained(Run(Spec.parse(fork.spec.text)))) == contents(fork)


def test_a_run_stopped_at_any_phase_goes_on_as_if_it_had_not(tiny):
    whole = tiny()
    for count in range(1, 12):
        run = Run(whole.spec)
        list(islice(train(run), count))
        assert contents(trained(run)) == contents(whole)


@pytest.mark.parametrize("changes", ["", "replay=true", "after=2,gravity=20"])
def test_resuming_a_saved_run_does_not_train_its_past_again(tiny_spec, monkeypatch, changes):
    spec = Spec.parse(f"{tiny_spec().text},{changes}")
    whole, run, steps = trained(Run(spec)), Run(spec), []
    for phase in train(run):
        if phase.episode == 5:
            break
    counting = lambda env, action, step=CartPoleEnv.step: steps.append(action) or step(env, action)  # noqa: E731
    monkeypatch.setattr(CartPoleEnv, "step", counting)
    assert contents(trained(decode(encode(run)))) == contents(whole)
    assert len(steps) == sum(act.real.steps for act in whole.acts[4:])


def test_a_fork_cannot_change_a_networks_shape(tiny):
    with pytest.raises(InputError, match="cannot change model_width"):
        tiny().fork(2, {"model_width": 9})


def ends_of_ranges():
    for name, field in Settings.model_fields.items():
        for rule in field.metadata:
            for end in ("ge", "gt", "le"):
                if hasattr(rule, end):
                    yield name, getattr(rule, end) + (1e-12 if end == "gt" else 0)


@pytest.mark.parametrize(("name", "value"), sampled(ends_of_ranges(), 3))
def test_every_setting_trains_at_both_ends_of_its_range(tiny_spec, name, value):
    quick = {"n": "episodes_per_update=512,horizon=2,", "fit_updates": "batch_size=2,"}.get(name, "")
    quick += "ensemble=2," if name in ("pessimism", "curiosity") else ""
    task = "FrozenLake-v1" if name in ONLY_TABULAR else "cartpole-pixels" if name in OF_FRAMES else None
    if name in ONLY_OFF_POLICY:
        run = Run(Spec.of("mbpo", settings={"max_episodes": 1, "n": 9, "updates_per_step": 0.1, name: value}))
    elif task:
        run = Run(Spec.of(task=task, settings={name: value}))
    else:
        run = Run(tiny_spec(f"max_episodes=3,{quick}{name}={value}"))
    list(islice(train(run), 7 if name == "decoder_updates" and value > 1 else 12))
    assert run.acts
    assert all(np.isfinite(array).all() for phase in run.phases for array in arrays_of(phase).values())


@pytest.mark.parametrize("rate", ["actor_rate", "critic_rate", "model_rate"])
def test_divergence_ends_the_run_with_its_cause(tiny, rate):
    run = tiny(f"{rate}=1e6")
    assert run.status is Status.DIVERGED
    assert rate in run.ending


def test_the_shortest_episodes_and_a_memory_without_terminals_train(tiny):
    assert max(tiny("force_mag=200,masscart=0.05,length=0.05").returns) <= 3
    assert tiny("force_mag=0,gravity=0,horizon=1,episodes_per_update=1").finished
    assert tiny("max_episodes=3", task="pendulum").tally.model_updates == 8
