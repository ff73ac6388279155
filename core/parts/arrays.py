"""The parts that work on NumPy arrays, fitted to where `core.rl` calls them.

Each gets copies, so that writing into an argument cannot change the recording.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..rl.extensions.actions import ActionSpace, Continuous
from ..rl.extensions.mpc import Search
from ..rl.rollout import Array
from ..rl.tabular import Outcome, State
from ..settings import MAX_CANDIDATES, MAX_ROUNDS
from .calling import Call
from .loading import Part
from .seeding import seeded

MOST_SCORED = 2 * MAX_CANDIDATES * MAX_ROUNDS  # sequences, for one decision


def sampler(
    part: Part, rng: np.random.Generator, terminal: Array, batches: int, size: int, share: float | None
) -> Array:
    """Without a `share`, it is asked for the buffer's own."""
    share = float(terminal.mean()) if share is None else share
    given = {"rng": rng, "terminal": terminal.copy(), "batches": batches, "size": size, "share": share}
    call = Call(part, given, {"rows": (batches, size)})
    (rows,) = call.arrays()
    if rows.dtype.kind == "b" or (rows % 1).any() or rows.min() < 0 or rows.max() >= len(terminal):
        call.refuse(f"returned {rows.min():g} to {rows.max():g}; expected row numbers from 0 to {len(terminal) - 1}")
    return rows.astype(np.int64)


def model_step(part: Part, states: Array, outputs: Array, mean: Array, std: Array) -> tuple[Array, Array, Array]:
    """An ensemble's members are concatenated, so that it always sees one batch."""
    shape, size = outputs.shape[:-1], states.shape[-1]
    rows = np.empty((*shape, size), states.dtype)
    rows[:] = states
    given = {"states": rows.reshape(-1, size), "outputs": outputs.reshape(-1, size + 2).copy()}
    count = len(given["states"])
    wanted = {"next_states": (count, size), "rewards": (count,), "terminal": (count,)}
    call = Call(part, given | {"mean": mean.copy(), "std": std.copy()}, wanted)
    with np.errstate(all="ignore"):  # a runaway model overflows any formula, and `WorldModel` deals with that
        next_states, rewards, terminal = (array.astype(np.float32, copy=False) for array in call.arrays(finite=False))
    if terminal.min() < 0 or terminal.max() > 1:
        worst = terminal[np.abs(terminal - 0.5).argmax()]
        call.refuse(f"returned a terminal probability of {worst:.3g}. Apply a sigmoid to the logit")
    return next_states.reshape(*shape, size), rewards.reshape(shape), np.nan_to_num(terminal, nan=1).reshape(shape)


def advantage(
    part: Part,
    rewards: Array,
    values: Array,
    terminated: Array,
    truncated: Array,
    discount: float,
    gae_lambda: float,
) -> Array:
    arrays = {"rewards": rewards, "values": values, "terminated": terminated, "truncated": truncated}
    given = {name: array.copy() for name, array in arrays.items()} | {"discount": discount, "gae_lambda": gae_lambda}
    call = Call(part, given, {"advantages": rewards.shape})
    ends = (terminated >= 1) | (truncated > 0)
    found = np.where(ends.cumsum(axis=0) > ends, 0, call.arrays(finite=False)[0])  # the padding may hold anything
    if np.isfinite(values).all() and not np.isfinite(found).all():
        call.refuse("returned advantages with numbers that are not finite")
    return found.astype(np.float32)


def planning_update(
    part: Part,
    value: float,
    outcomes: Sequence[Outcome],
    values: Mapping[State, list[float]],
    step_size: float,
    discount: float,
) -> float:
    """It works on plain numbers, and sees only the values of the states that these outcomes lead to."""
    seen = {outcome.next_state: values[outcome.next_state].copy() for outcome in outcomes}
    given = {"value": value, "outcomes": list(outcomes), "values": seen, "step_size": step_size, "discount": discount}
    call = Call(part, given, {"new_value": ()})
    (new_value,) = call.arrays()
    return float(new_value)


def planner(part: Part, space: ActionSpace) -> Search:
    def search(draw: Callable[..., Array], score: Callable[[Array], Array], rounds: int) -> Array:
        unused = draw()  # it shows a sequence's shape, and is kept for their first draw
        waiting, scored = [unused], 0
        length, _, *action = unused.shape

        def checked(sequences: Any, doing: str) -> Array:
            sequences = np.array(sequences)
            if (
                sequences.ndim != unused.ndim
                or (len(sequences), *sequences.shape[2:]) != (length, *action)
                or not sequences.size
            ):
                wanted = ", ".join(map(str, [length, "any number", *action]))
                raise ValueError(f"{doing} expected action sequences of shape ({wanted}), got {sequences.shape}")
            if isinstance(space, Continuous):
                if not np.isfinite(sequences).all():
                    raise ValueError(f"{doing} got actions that are not finite")
                return np.asarray(sequences.clip(space.low, space.high), np.float32)
            if not np.isin(sequences, np.arange(space.size)).all():
                raise ValueError(f"{doing} expected actions that are whole numbers from 0 to {space.size - 1}")
            return np.asarray(sequences, np.int64)

        def their_draw(elites: Any = None) -> Array:
            return draw(checked(elites, "draw")) if elites is not None else waiting.pop() if waiting else draw()

        def their_score(sequences: Any) -> Array:
            nonlocal scored
            sequences = checked(sequences, "score")
            if (scored := scored + sequences.shape[1]) > MOST_SCORED:
                raise ValueError(f"one decision may score at most {MOST_SCORED:,} action sequences")
            return score(sequences).copy()

        call = Call(part, {"draw": their_draw, "score": their_score, "rounds": rounds}, {"plan": (length, *action)})
        with seeded(*np.frombuffer(unused.tobytes()[:4096], np.uint32).tolist()[::8]):
            (chosen,) = call.arrays()
        try:
            return checked(chosen[:, None], "the environment")[:, 0]
        except ValueError as error:
            call.refuse(f"returned an impossible action sequence: {error}")

    return search
