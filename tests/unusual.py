"""Environments that are ordinary in other people's code. `--task tests.unusual:NAME` loads one."""

import os

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.wrappers import TransformAction, TransformObservation, TransformReward

from core.tasks.cartpole import CARTPOLE
from core.tasks.task import Task


class Gusty(gymnasium.ActionWrapper):
    def action(self, action):
        return int(self.np_random.integers(2)) if self.np_random.random() < 0.5 else action


class Clocked(CartPoleEnv):
    """It ends, or is truncated, by a clock that is not part of its state."""

    def __init__(self, truncates):
        super().__init__()
        self.truncates = truncates

    def reset(self, **options):
        self.age = 0
        return super().reset(**options)

    def step(self, action):
        self.age += 1
        state, reward, fell, _, info = super().step(action)
        late = self.age >= 12
        return state, reward, fell or (late and not self.truncates), late and self.truncates, info


class Stateless(gymnasium.Env):
    observation_space, action_space = CartPoleEnv().observation_space, gymnasium.spaces.Discrete(2)

    def __init__(self):
        self.hidden = CartPoleEnv()

    def reset(self, *, seed=None, options=None):
        return self.hidden.reset(seed=seed)

    def step(self, action):
        return self.hidden.step(action)


class Loud(gymnasium.Wrapper):
    def step(self, action):
        print("from Python")
        os.write(1, b"from C\n")
        return super().step(action)


class Breaks(gymnasium.Wrapper):
    calls = 0

    def step(self, action):
        self.calls += 1
        if self.calls > 70:
            raise ConnectionError("the cable\x1b[2J came out")
        return super().step(action)


class FourValues(CartPoleEnv):
    def step(self, action):
        return (*super().step(action)[:3], {})


class NoSeed(CartPoleEnv):
    def reset(self):
        return super().reset()[0]


class NoInfo(CartPoleEnv):
    def reset(self, **options):
        return super().reset(**options)[0]


def from_minus_one(action):
    return {-1: 0, 0: 0, 1: 1}[action]


def task(name, make, actions=CARTPOLE.actions, variables=CARTPOLE.variables):
    gymnasium.register(f"Unusual{name}-v0", lambda **_: make(), max_episode_steps=200)
    return Task(name.lower(), f"Unusual{name}-v0", variables, actions, 200, None, 50, CARTPOLE.scene)


HALVED = task("Halved", lambda: TransformReward(gymnasium.make("CartPole-v1"), lambda reward: reward / 2))
STRETCHED = task("Stretched", lambda: TransformObservation(CartPoleEnv(), lambda state: 2 * state, None))
GUSTY = task("Gusty", lambda: Gusty(CartPoleEnv()))
CLOCKED = task("Clocked", lambda: Clocked(truncates=False))
TRUNCATING = task("Truncating", lambda: Clocked(truncates=True))
STATELESS = task("Stateless", Stateless)
SHIFTED = task(
    "Shifted",
    lambda: TransformAction(CartPoleEnv(), from_minus_one, gymnasium.spaces.Discrete(3, start=-1)),
    actions=("left", "left too", "right"),
)
BOXED_REWARD = task("BoxedReward", lambda: TransformReward(CartPoleEnv(), lambda reward: np.array([reward])))
LOUD = task("Loud", lambda: Loud(CartPoleEnv()))
BREAKS = task("Breaks", lambda: Breaks(CartPoleEnv()))
FOUR_VALUES, NO_SEED, NO_INFO = task("FourValues", FourValues), task("NoSeed", NoSeed), task("NoInfo", NoInfo)
NOT_FINITE = task("NotFinite", lambda: TransformReward(CartPoleEnv(), lambda _: np.nan))
TOO_FEW_VARIABLES = task("TooFew", CartPoleEnv, variables=CARTPOLE.variables[:3])
TOO_MANY_ACTIONS = task("TooMany", CartPoleEnv, actions="abc")
MISTYPED = Task("mistyped", "CartPol-v1", CARTPOLE.variables, CARTPOLE.actions, 200, None, 50)
UNDECLARED = Task("undeclared", "Pendulum-v1", CARTPOLE.variables[:3], ["torque"], 200, None, 50)


class Thruster(gymnasium.Env):
    """A point in a plane, pushed by two numbers with unequal bounds. It refuses an action outside its space."""

    observation_space = spaces.Box(-np.inf, np.inf, (2,))
    action_space = spaces.Box(np.array([[0.0, -30]]), np.array([[1.0, 10]]), dtype=np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.point = self.np_random.normal(size=2)
        return np.float32(self.point), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.point = self.point + 0.3 * (action[0] - [0.5, -10]) / [0.5, 20]
        return np.float32(self.point), -float(np.linalg.norm(self.point)), False, False, {}


def register(name, make, steps=200):
    gymnasium.register(f"Unusual{name}-v0", lambda **_: make(), max_episode_steps=steps)


def observing(name, change, space):
    register(name, lambda: TransformObservation(CartPoleEnv(), change, space))


def free(*shape):
    return spaces.Box(-np.inf, np.inf, shape)


class Gentle(Thruster):
    """Its bounds are not float32 numbers."""

    action_space = spaces.Box(-0.1, 0.1, (1, 2), np.float64)


register("Gentle", Gentle, 20)
register("Thruster", Thruster, 20)
register("Switches", lambda: TransformAction(CartPoleEnv(), sum, spaces.Tuple([spaces.Discrete(2)] * 2)))
register("Unbounded", lambda: TransformAction(CartPoleEnv(), sum, free(1)))
observing("Pixels", None, spaces.Dict(camera=spaces.Box(0, 255, (84, 84, 3), np.uint8)))
observing("Sequence", None, spaces.Sequence(free(1)))
observing("Vast", None, spaces.Discrete(10**9))
observing(
    "Mixed",
    lambda s: {"lean": int(s[2] > 0) + 3, "moving": np.int8(s[[1, 3]] > 0), "rest": (s,)},
    spaces.Dict(lean=spaces.Discrete(2, start=3), moving=spaces.MultiBinary(2), rest=spaces.Tuple([free(4)])),
)

# CartPole in other words. Powers of two change no rounding.
observing("Bare", lambda s: s, free(4))
observing("Rescaled", lambda s: s * np.float32([2**30, 2**-30, 4, 1]), free(4))
observing("Square", lambda s: s.reshape(2, 2), free(2, 2))
observing("Named", lambda s: {"cart": s[:2], "pole": s[2:]}, spaces.Dict(cart=free(2), pole=free(2)))
observing("Far", lambda s: np.float32([*(1000 * s + 5000), 6.4e6]), free(5))
register("Penny", lambda: TransformReward(CartPoleEnv(), lambda reward: reward * 2**-20))
register("Fortune", lambda: TransformReward(CartPoleEnv(), lambda reward: reward * 2**20))
register("Punished", lambda: CartPoleEnv(sutton_barto_reward=True))
