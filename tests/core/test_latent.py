"""Learning from frames, and remembering the last step."""

from itertools import islice

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box
from gymnasium.wrappers import TransformObservation
from hypothesis import given
from hypothesis import strategies as st

from core.analysis.pixels.discovery import Discovery
from core.errors import InputError
from core.recording.compression import deflated, inflated
from core.recording.phases import arrays_of
from core.rl.extensions.actions import Discrete
from core.rl.extensions.encoder import SIDE, Encoder, coarse, fine, largest_ratio
from core.rl.extensions.memory import with_memory
from core.rl.rollout import Episodes, rollout
from core.run import Run
from core.spec import Spec
from core.storage import DamagedError, decode, encode
from core.tasks import TASKS
from core.tasks.environment import real_world
from core.tasks.images import in_frames
from core.tasks.pixels import cartpole_camera, pendulum_camera
from core.training import train, trained
from core.worlds import replaying

BRIEF = {"k": 0, "n": 32, "first_fit_updates": 3, "fit_updates": 2, "decoder_updates": 2, "max_episodes": 5}
POSITIONS = "benchmarks.reworded:Positions-v0"


def recorded(run):
    return [(p.kind, {name: array.tobytes() for name, array in arrays_of(p).items()}) for p in run.phases]


def test_memory_is_the_observation_its_change_and_the_last_action():
    observations, actions = np.array([[[1.0]], [[3.0]], [[2.0]]]), Discrete(2).encode(np.array([[1], [0]]))
    assert with_memory(observations, actions)[:, 0].tolist() == [[1, 0, 0, 0], [3, 2, 0, 1], [2, -1, 1, 0]]


def test_a_remembering_world_gives_those_states_step_by_step():
    plain, task = TASKS["cartpole"], Spec.of("fast", settings={"memory": True}).task
    actions, worlds = np.array([[0], [1], [1], [0]]), [real_world(each, {}) for each in (plain, task)]
    seen, remembered = (rollout(world, replaying(actions), world.reset(3), 4).states for world in worlds)
    assert np.array_equal(remembered, with_memory(seen, plain.action_space.encode(actions)))
    assert [variable.name for variable in task.variables[-2:]] == ["change in pole velocity", "last action"]


@given(st.integers(0, 99), st.sampled_from([1, 3]))
def test_coarse_and_fine_weights_give_the_same_sums(seed, channels):
    rng = np.random.default_rng(seed)
    grids = coarse(frames := rng.integers(256, size=(3, SIDE * SIDE * channels)))
    sums = rng.normal(size=(grids.shape[1], 2))
    assert np.allclose(grids @ sums, frames @ fine(sums))


def test_the_best_ratio_cancels_noise_that_two_columns_share():
    signal, shared = np.random.default_rng(0).normal(size=(2, 500))
    best = largest_ratio(np.column_stack([signal, 0 * signal]), 10 * np.column_stack([shared, shared]))[:, 0]
    assert best[1] / best[0] == pytest.approx(-1, abs=1e-3)


@pytest.mark.parametrize("steps", [1, 2, 9])
def test_frames_that_never_change_give_finite_numbers(steps):
    frames, encoder = (
        np.full((steps + 1, 1, SIDE * SIDE), 7, np.uint8),
        Encoder.random(1024, 2, np.random.default_rng(0)),
    )
    encoder.fit([Episodes(frames, np.zeros((steps, 1), int), *np.zeros((2, steps, 1)), np.array([steps]))], Discrete(2))
    assert np.abs(encoder(frames[:, 0])).max() < 1


@given(st.floats(-2.4, 2.4), st.floats(-0.2, 0.2), st.floats(-3, 3))
def test_a_frame_shows_positions_and_no_speed(x, angle, speed):
    frame, columns = cartpole_camera(np.array([x, speed, angle, -speed]), {}), np.arange(SIDE) + 0.5
    assert np.array_equal(frame, cartpole_camera(np.array([x, 0, angle, 0]), {}))
    assert np.average(columns, weights=frame[28]) == pytest.approx(16 + 5 * x, abs=0.01)
    assert np.average(columns, weights=frame[10]) == pytest.approx(16 + 12.5 * np.tan(angle), abs=0.05)


def test_the_pendulums_frame_leans_as_its_scene_does():
    upright, left = (pendulum_camera(np.array(observed), {}) for observed in ([1, 0, 0], [0, 1, 0]))
    assert (upright[6, 16], upright[26, 16], left[16, 6], left[16, 26]) == (1, 0, 1, 0)


def test_it_finds_the_position_and_the_angle_and_balances_from_pixels():
    run = trained(Run(Spec.of(seed=4, task="cartpole-pixels", settings={"max_episodes": 25})))
    found = Discovery.at(run, len(run.phases) - 1)
    assert (run.spec.recipe, max(run.returns), found.closest(2)[1] > 0.9) == ("latent", 200, True)
    assert found.errors[2] < np.radians(0.5)
    fitted_on = [phase.frames - phase.episode for phase in run.moments("encode").values()]
    assert fitted_on == [run.tallies[at].real_steps for at in run.moments("encode")]  # every frame is a counted step


@pytest.mark.slow
def test_memory_makes_up_for_hidden_velocities():
    best = [
        max(trained(Run(Spec.of("fast", 0, POSITIONS, {"memory": memory, "max_episodes": 12}))).returns)
        for memory in (False, True)
    ]
    assert best[0] < 120 < best[1]


@pytest.mark.parametrize("task", ["cartpole-pixels", POSITIONS, "pendulum"])
def test_a_saved_run_goes_on_and_forks_just_as_an_unbroken_one(task):
    settings = {name: value for name, value in BRIEF.items() if "pixels" in task or name != "decoder_updates"}
    whole = trained(Run(spec := Spec.of("latent", 1, task, settings)))
    list(islice(train(stopped := Run(spec)), 12))
    assert recorded(trained(decode(encode(stopped)))) == recorded(whole)
    assert recorded(trained(decode(encode(whole)).fork(2, {"max_episodes": 6})))[: len(whole.phases)] == recorded(whole)
    assert Spec.of("latent", 1, whole.task, settings) == Spec.parse(spec.text) == spec


def test_frames_are_compressed_and_damage_to_them_is_found():
    run = trained(Run(Spec.of(task="cartpole-pixels", settings=BRIEF)))
    data, packed = encode(run), deflated(run.acts[-1].real.states).tobytes()
    assert len(packed) < run.acts[-1].real.states.nbytes / 5
    with pytest.raises(DamagedError, match="in real episode 5"):
        decode(data.replace(packed, packed[:40] + bytes(20) + packed[60:]))
    with pytest.raises(InputError, match="too large"):
        inflated({"frames": deflated(np.zeros((9, 9), np.uint8))}, {"frames": [10**6, 10**6]}, 10**8)
    assert not inflated({"frames": deflated(np.zeros((9, 9), np.uint8))}, {"frames": [2, 2]}, 10**8)


def observing(space, image):
    return TransformObservation(gymnasium.make("CartPole-v1"), lambda _: image, space)


@pytest.mark.parametrize(
    ("shape", "high", "dtype", "channels"),
    [
        ((40, 60), 255, np.uint8, 1),
        ((40, 60, 3), 255, np.uint8, 3),
        ((3, 40, 60), 1, np.float32, 3),
        ((1, 40, 60), 9, int, 1),
    ],
)
def test_any_image_is_scaled_down_the_right_way_up(shape, high, dtype, channels):
    image = np.zeros(shape, dtype)
    (image[:, :20, :30] if shape[0] < 4 else image[:20, :30])[:] = high
    frame, _ = in_frames("It", observing(Box(0, high, shape, dtype), image)).reset(seed=0)
    assert (frame.shape, frame[4, 4].tolist(), frame[4, 28].max(), frame[28, 4].max()) == (
        (32, 32, channels),
        [255] * channels,
        0,
        0,
    )


@pytest.mark.parametrize(
    ("space", "complaint"),
    [(Box(0, 255, (4, 84, 84), np.uint8), "Do not stack frames"), (Box(0, np.inf, (40, 40)), "finite bounds")],
)
def test_what_is_not_one_image_is_refused(space, complaint):
    with pytest.raises(InputError, match=complaint):
        in_frames("It", observing(space, None))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("cartpole-pixels,fast,0", "only recipe latent"),
        ("cartpole-pixels,latent,0,true_reward=true", "has no true_reward"),
        ("cartpole-pixels,latent,0,after=3,memory=false", "cannot change memory"),
        ("cartpole,latent,0,latent_size=3", "no effect"),
        ("cartpole,paper,0,memory=true", "needs normalise"),
    ],
)
def test_settings_that_cannot_work_are_refused(text, complaint):
    with pytest.raises(InputError, match=complaint):
        Spec.parse(text)
