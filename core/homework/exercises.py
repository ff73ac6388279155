"""A check for each exercise. It raises if the answer is wrong, and judges only what the answer computes.

The made-up arguments take both signs and several sizes, or a stray `abs` or `clip` would go unnoticed.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ..parts import arrays, tensors
from ..parts.loading import Part
from ..rl import a2c, model_fitting, world_model
from ..rl.extensions.actions import Discrete
from ..rl.rollout import Array
from ..rl.tabular import Outcome, q_update
from .judging import ROWS, WrongError, close, expect, gradient, special_case

LARGE = 300
LARGE_NUMBERS = "numbers in the hundreds"


def sampler(part: Part) -> None:
    def drawn(terminal: np.ndarray, batches: int, size: int, share: float, seed: int = 0) -> np.ndarray:
        return arrays.sampler(part, np.random.default_rng(seed), terminal.astype(np.float32), batches, size, share)

    usual = np.isin(np.arange(120), [0, 40, 41, 119])
    for case, terminal, size, share in (
        ("", usual, 64, 0.5),
        ("", usual, 21, 0.25),
        ("", usual, 8, 0.05),
        ("a replay buffer smaller than a batch", np.array([1, 0, 0, 0]), 64, 0.5),
        ("mostly terminal rows", ~usual, 250, 0.8),
        ("only one row that is not terminal", np.array([0, 1, 1]), 10, 0.1),
    ):
        with special_case(case):
            rows = drawn(terminal, 100, size, share)
            counts, wanted = terminal[rows].sum(axis=1), max(size * share, 1)
            if np.abs(counts - wanted).max() >= 1:
                found = f"{counts.min():g}" + (f" to {counts.max():g}" if np.ptp(counts) else "")
                uniform = np.ptp(counts) and abs(counts.mean() / size - terminal.mean()) < 0.02
                raise WrongError(
                    f"With a share of {share}, a batch of {size} should have {wanted:g} terminal rows, not {found}."
                    + (" Your rows look like uniform draws, with no balancing." if uniform else "")
                )
            if len(terminal) > size and len(np.unique(np.sort(rows), axis=0)) < 50:
                raise WrongError("The batches repeat one another. Make a new draw for each batch.")
            _expect_even_draws(rows, terminal)
    if not np.array_equal(drawn(usual, 3, 64, 0.5), drawn(usual, 3, 64, 0.5)):
        raise WrongError("The same rng gave different rows the second time. Draw with rng, so that runs can repeat.")
    if np.array_equal(drawn(usual, 1, 64, 0.5), drawn(usual, 1, 64, 0.5, seed=1)):
        raise WrongError("A different rng gave the same rows. Draw with the rng that you are given.")
    for flag, length in product((0, 1), (9, 130)):
        with special_case(f"a replay buffer with {'only terminal rows' if flag else 'no terminal row'}"):
            _expect_even_draws(drawn(terminal := np.full(length, flag), 50, 64, 0.5), terminal)


def _expect_even_draws(rows: np.ndarray, terminal: np.ndarray) -> None:
    """The margin is over six standard deviations, so that fair draws do not fail by chance."""
    for kind in np.unique(terminal):
        uses = np.bincount(rows.ravel(), minlength=len(terminal))[terminal == kind]
        if np.abs(uses - uses.mean()).max() > 6 * uses.mean() ** 0.5 + 4 or (uses.mean() > 20 and not uses.min()):
            raise WrongError("Some rows are drawn far more often than others of their kind. Draw each kind uniformly.")


def model_loss(part: Part) -> None:
    for case, size, spread, largest in (
        ("", 4, 1, 3),
        ("", 1, 1, 3),
        (LARGE_NUMBERS, 2, LARGE, 3),
        ("logits as large as 200", 3, 1, 200),
    ):
        rng = np.random.default_rng(size)
        outputs, targets = torch.tensor(rng.normal(0, spread, (2, ROWS, size + 2)), dtype=torch.float32)
        outputs[:, -1], targets[:, -1] = torch.linspace(-largest, largest, ROWS), targets[:, -1] > 0
        outputs = outputs.clone().requires_grad_()
        wanted, logits, ends = model_fitting.model_loss(outputs, targets), outputs[:, -1], targets[:, -1]
        bce = functional.binary_cross_entropy_with_logits
        with special_case(case) as broadcasts:
            with broadcasts:
                got = tensors.model_loss(part, outputs, targets)
            for index, name in enumerate(("state_loss", "reward_loss", "terminal_loss")):
                right = wanted[index]
                mistakes = {f"{name} is a sum, and should be a mean.": right * ROWS * (1 if index else size)}
                if index == 0:
                    mistakes["state_loss adds up the columns, and should take their mean."] = right * size
                if index < 2:
                    mistakes[f"{name} is the root of the mean squared error. Leave the root out."] = right.sqrt()
                else:
                    mistakes["The sigmoid is applied twice. Give that loss the logits."] = bce(logits.sigmoid(), ends)
                    mistakes["In terminal_loss, y and 1 - y are swapped."] = bce(logits, 1 - ends)
                expect(name, got[index], right, mistakes)
                if not gradient(got[index], outputs).isfinite().all():
                    raise WrongError(f"{name} has the right value, but its gradient overflows.")
                if not close(ROWS * gradient(got[index], outputs), ROWS * gradient(right, outputs)):
                    raise WrongError(f"{name} has the right value but the wrong gradient. Did you detach a tensor?")


def model_step(part: Part) -> None:
    for rows, size, spread in ((ROWS, 4, 1), (1, 2, 1), (3, 1, 1), (ROWS, 9, LARGE), (ROWS, 8, LARGE)):
        rng = np.random.default_rng(size)
        states, outputs = (rng.normal(0, spread, (rows, n)).astype(np.float32) for n in (size, size + 2))
        mean = np.linspace(-spread, 2 * spread, size + 1, dtype=np.float32) * (-1) ** size + 0.1
        std = np.geomspace(0.2 / spread, 3 * spread, size + 1, dtype=np.float32)[:: (-1) ** size]
        outputs[:, -1] = rng.uniform(-9, 9, rows)
        got = arrays.model_step(part, states, outputs, mean, std)
        wanted = world_model.model_step(states, outputs, mean, std)
        slips: dict[str, tuple[Array, Array]] = {
            "is still standardised. Multiply by std, and add mean.": (0 * mean, std**0),
            "lacks the mean. Add mean after you multiply by std.": (0 * mean, std),
            "is not multiplied by std.": (mean, std**0),
            "was standardised again. Instead, multiply by std and add mean.": (-mean / std, 1 / std),
            "has mean added before it is multiplied by std.": (mean * std, std),
        }
        for index, (name, what) in enumerate((("next_states", "The change of state"), ("rewards", "The reward"))):
            made = {f"{what} {words}": world_model.model_step(states, outputs, *s)[index] for words, s in slips.items()}
            if index == 0:
                made["You returned only the change of state. Add it to the state."] = wanted[0] - states
                made["Wrong sign: the change is subtracted from the state."] = 2 * states - wanted[0]
            expect(name, got[index], wanted[index], made)
        mistakes = {
            "Wrong sign: that is the probability of not ending. The sigmoid is 1 / (1 + exp(-logit)).": 1 - wanted[2],
            "terminal should be a probability, and not yes or no.": wanted[2].round(),
        }
        expect("terminal", got[2], wanted[2], mistakes)


def advantage(part: Part) -> None:
    # The simplest cases come first, so that one mistake shows at a time. `risk` bounds the terminal probabilities.
    for case, lengths, falls, spread, risk in (
        ("", [6], [1], 3, 0),
        ("", [6], [0], 3, 0),
        ("", [7, 3, 4, 7, 1], [0, 0, 1, 1, 0], 3, 0),
        ("episodes of one step", [1, 1], [0, 1], 3, 0),
        (LARGE_NUMBERS, [200, 150, 9], [0, 1, 0], LARGE, 0),
        ("terminal probabilities between 0 and 1", [5, 3, 5], [0, 0, 0], 3, 0.8),
    ):
        rng = np.random.default_rng(len(lengths))
        steps, last = np.arange(max(lengths))[:, None], np.subtract(lengths, 1)
        rewards, values = (rng.normal(0, spread, (len(steps) + more, len(lengths))) for more in (0, 1))
        ended = (steps == last) * np.array(falls) + (steps <= last) * rng.uniform(0, risk, rewards.shape)
        cut = (steps == last) * np.subtract(1, falls)
        given = (array.astype(np.float32) for array in (rewards, values, ended, cut, steps <= last))
        with special_case(case):
            _judge_advantage(part, (0.8, 0.5) if risk else (0.99, 0.95) if case else (0.9, 0.7), *given)


def _judge_advantage(part: Part, rates: tuple[float, float], *given: Array) -> None:
    (discount, gae_lambda), (rewards, values, ended, cut, taken) = rates, given

    def found(ended: Array = ended, cut: Array = cut, gae_lambda: float = gae_lambda) -> Array:
        return np.asarray(a2c.advantage(rewards, values, ended, cut, discount, gae_lambda) * taken)

    either = np.maximum(ended, cut)
    mistakes = {
        "A time limit is treated as terminal. The state after it still has its value.": found(either),
        "The value after a terminal step is counted. It should be 0, as no reward follows.": found(0 * ended, either),
        "The sum runs on past an episode's time limit, into the padding. Use truncated to stop it.": found(cut=0 * cut),
        "Those are the TD errors. Add to each the discounted advantage that follows it.": found(gae_lambda=0),
        "gae_lambda is left out.": found(gae_lambda=1),
        "discount is left out of the sum of TD errors.": found(gae_lambda=gae_lambda / discount),
        "Those are returns. An advantage is a return minus the value.": (found() + values[:-1]) * taken,
    }
    expect("advantages", arrays.advantage(part, rewards, values, ended, cut, *rates), found(), mistakes)


def a2c_loss(part: Part) -> None:
    cases = ("", 2, 1), ("advantages that have been rescaled", 2, 0.4), (LARGE_NUMBERS, LARGE, 1)
    for (case, spread, rescaled), sign in product(cases, (1, -1)):
        rng = np.random.default_rng(0)
        # The log probability of a continuous action is that of a density, so it too can be positive.
        log_probabilities, values, returns = torch.tensor(rng.normal(0, spread, (3, ROWS)), dtype=torch.float32)
        weights = torch.tensor(rng.uniform(0.1, 1, ROWS) ** 4, dtype=torch.float32)
        weights[5:10] = 0
        weights /= weights.sum()
        log_probabilities, values = (sign * log_probabilities).requires_grad_(), values.clone().requires_grad_()
        given = log_probabilities, rescaled * (returns - values.detach()), values, returns
        wanted, unweighted = a2c.a2c_loss(*given, weights), a2c.a2c_loss(*given, weights**0 / ROWS)
        with special_case(case) as broadcasts:
            with broadcasts:
                got = tensors.a2c_loss(part, *given, weights)
            for index, name in enumerate(("actor_loss", "critic_loss")):
                mistakes = {
                    f"{name} ignores the weights, so the padding after an episode is counted.": unweighted[index],
                    f"{name} ignores the weights, and adds up every step.": unweighted[index] * ROWS,
                    f"{name} takes a mean, but the weights already add up to 1. Take the sum.": wanted[index] / ROWS,
                }
                if index == 0:
                    mistakes["Wrong sign: lowering this actor_loss makes good actions less likely."] = -wanted[0]
                    mistakes["Use the advantages that you are given, not returns - values."] = wanted[0] / rescaled
                    for words, kept in (("lose their sign", given[1].abs()), ("are dropped", given[1].relu())):
                        slip = a2c.a2c_loss(log_probabilities, kept, values, returns, weights)[0]
                        mistakes[f"Negative advantages {words}, so a bad action never becomes less likely."] = slip
                expect(name, got[index], wanted[index], mistakes)
        if not close(ROWS * gradient(got[0], values), 0):
            raise WrongError("A gradient flows through the advantage, so the actor's loss moves the critic. Detach it.")
        for index, (name, tensor) in enumerate((("actor", log_probabilities), ("critic", values))):
            if not close(ROWS * gradient(got[index], tensor), ROWS * gradient(wanted[index], tensor)):
                raise WrongError(f"{name}_loss has the right value, but its gradient does not reach the {name}.")


def planner(part: Part) -> None:
    for (case, lowest, highest), best_at, rounds in product(
        (("", -LARGE, LARGE), ("scores that are all negative", -LARGE, -2), ("scores that are close", 20, 20.1)),
        (ROWS // 2, 0, -1),
        (1, 3),
    ):
        with special_case(case):
            _judge_planner(part, lowest, highest, best_at, rounds)


def _judge_planner(part: Part, lowest: float, highest: float, best_at: int, rounds: int) -> None:
    """It must score every sequence of its first draw, and return the best of its last round."""
    rng, length, choices = np.random.default_rng([best_at % ROWS, rounds]), 6, 5
    points = rng.integers(1000, size=(length, choices))  # for each action at each step
    drawn: list[Array] = []
    scored: list[list[float]] = [[]]  # round by round

    def returns(sequences: Array) -> Array:
        total = np.take_along_axis(points, sequences, axis=1).sum(axis=0)
        return np.asarray(lowest + (highest - lowest) * total / (1000 * length), np.float32)

    def draw(elites: Array | None = None) -> Array:
        sequences = rng.integers(choices, size=(length, ROWS))
        if elites is not None:
            if returns(elites).max() < max(scored[-1][-ROWS:], default=lowest):
                raise WrongError("The elites given to draw leave out the best sequence. Higher scores are better.")
            scored.append([])
            sequences[::2] = rng.choice(elites[::2], ROWS, axis=1)
        drawn.append(np.roll(sequences, best_at - returns(sequences).argmax(), axis=1))
        return drawn[-1].copy()

    def score(sequences: Array) -> Array:
        scored[-1] += returns(sequences).tolist()
        return returns(sequences)

    chosen = returns(arrays.planner(part, Discrete(choices))(draw, score, rounds)[:, None])[0]
    if (count := max(np.isin(returns(sequences), scored[0]).sum() for sequences in drawn)) < ROWS:
        raise WrongError(f"You scored {count} of the {ROWS} action sequences that draw gave. Score them all.")
    last = next(scores[-ROWS:] for scores in reversed(scored) if scores)
    if chosen < max(last):
        raise WrongError(
            "Wrong sign: that is the worst action sequence. A score is a return, so higher is better."
            if chosen <= min(last)
            else f"Your action sequence scores {chosen:.5g}, but the best that you tried scores {max(last):.5g}."
        )


def planning_update(part: Part) -> None:
    for (case, ends), (lowest, highest), (step_size, discount) in product(
        (("", [False]), ("a terminal outcome", [True]), ("several outcomes", [False, True, False, False])),
        ((0, 1), (-LARGE, -2), (-LARGE, LARGE)),
        ((0.3, 0.8), (1, 0.95), (0.05, 0.5)),
    ):
        rng = np.random.default_rng([len(ends), int(100 * step_size)])
        chances, (value, *rewards) = (
            rng.dirichlet([3] * len(ends)).tolist(),
            rng.uniform(lowest, highest, len(ends) + 1).tolist(),
        )
        # Two outcomes share a next state, and the best action is not always the same one.
        outcomes = [Outcome(*each, (i % 3, 7), ends[i]) for i, each in enumerate(zip(chances, rewards, strict=True))]
        values = {(i, 7): rng.uniform(lowest, highest, 2 + 3 * i + round(2 * discount)).tolist() for i in range(3)}
        with special_case(case):
            _judge_planning_update(part, value, outcomes, values, step_size, discount)


def _judge_planning_update(
    part: Part, value: float, outcomes: list[Outcome], values: dict[Any, list[float]], step_size: float, discount: float
) -> None:
    def found(**changes: Any) -> Array:
        given = {"outcomes": outcomes, "values": values, "step_size": step_size, "discount": discount} | changes
        return np.array(q_update(value, **given))  # type: ignore[arg-type]

    mistakes = {
        "The value after a terminal outcome is counted. Only its reward should be.": found(
            outcomes=[each._replace(terminal=False) for each in outcomes]
        ),
        "Use the largest of the next state's values, and not their mean.": found(
            values={state: [np.mean(row)] for state, row in values.items()}
        ),
        "That is the target. Move the value only step_size of the way to it.": found(step_size=1),
        "That is the change. Add it to the value.": found() - value,
        "discount is left out.": found(discount=1),
        "Weight each outcome by its chance.": found(
            outcomes=[each._replace(chance=1 / len(outcomes)) for each in outcomes]
        ),
        "Only the first outcome is used. Add up all of them, each weighted by its chance.": found(
            outcomes=[outcomes[0]._replace(chance=1)]
        ),
    }
    got = arrays.planning_update(part, value, outcomes, values, step_size, discount)
    expect("new_value", np.array(got), found(), mistakes)


EXERCISES: dict[str, Callable[[Part], None]] = {
    check.__name__: check for check in (sampler, model_loss, model_step, advantage, a2c_loss, planner, planning_update)
}
