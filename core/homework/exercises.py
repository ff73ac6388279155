"""A check for each exercise. It raises if the answer is wrong, and judges only what the answer computes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from ..parts import arrays, tensors
from ..parts.loading import Part
from ..rl import advantages, losses, world_model
from ..rl.actions import Discrete
from ..rl.config import Config
from ..rl.planning import Planner
from ..rl.rollout import Actions, Episodes, Floats, Step
from .trying import BROADCAST, ROWS, Squares, WrongError, close, expect, gradient


def sampler(part: Part) -> None:
    def drawn(terminal: Floats, size: int, share: float, seed: int = 0) -> np.ndarray:
        return arrays.sampler(part, np.random.default_rng(seed), terminal.astype(np.float32), 200, size, share)

    terminal = np.zeros(120)
    terminal[[7, 40, 41, 119]] = 1
    for size, share in ((64, 0.5), (21, 0.25), (8, 0.05)):
        rows = drawn(terminal, size, share)
        counts, wanted = terminal[rows].sum(axis=1), max(size * share, 1)
        if np.abs(counts - wanted).max() >= 1:
            found = f"{counts.min():g}" + (f" to {counts.max():g}" if np.ptp(counts) else "")
            cause = (
                " Those are uniform draws, with no balancing."
                if 0 < counts.mean() < 0.1 * size and share == 0.5
                else ""
            )
            raise WrongError(
                f"With a share of {share}, a batch of {size} should have {wanted:g} terminal rows, not {found}.{cause}"
            )
        if len(np.unique(np.sort(rows), axis=0)) < 100:
            raise WrongError("The batches repeat one another. Draw each afresh.")
        for kind in (0, 1):
            uses = np.bincount(rows.ravel(), minlength=len(terminal))[terminal == kind]
            if np.abs(uses - uses.mean()).max() > 6 * uses.mean() ** 0.5 or (uses.mean() > 20 and not uses.min()):
                raise WrongError("Some rows are drawn far more often than others of their kind.")
    if not np.array_equal(drawn(terminal, 64, 0.5), drawn(terminal, 64, 0.5)):
        raise WrongError("The same rng gave other rows the second time. Draw with rng, so that a seed fixes the run.")
    if np.array_equal(drawn(terminal, 64, 0.5), drawn(terminal, 64, 0.5, seed=1)):
        raise WrongError("Another rng gave the same rows. Draw with the rng that you are given.")
    with _on("a buffer smaller than a batch"):
        drawn(np.array([0, 0, 0, 1]), 64, 0.5)
    for flag, rows_of in ((0, "no terminal row"), (1, "only terminal rows")):
        with _on(f"a buffer with {rows_of}"):
            if len(np.unique(drawn(np.full(9, flag), 8, 0.5))) < 9:
                raise WrongError("It should draw from the whole buffer.")


def model_loss(part: Part) -> None:
    for size, largest in ((4, 3), (1, 3), (3, 200)):
        rng = np.random.default_rng(size)
        outputs, targets = torch.tensor(rng.normal(size=(2, ROWS, size + 2)), dtype=torch.float32)
        outputs[:, -1], targets[:, -1] = torch.linspace(-largest, largest, ROWS), targets[:, -1] > 0
        outputs = outputs.clone().requires_grad_()
        wanted, logits, ends = losses.model_loss(outputs, targets), outputs[:, -1], targets[:, -1]
        bce = functional.binary_cross_entropy_with_logits
        with _on("logits as large as 200" if largest > 3 else ""), _watching_for_squares() as squares:
            with squares:
                got = tensors.model_loss(part, outputs, targets)
            for index, name in enumerate(("state_loss", "reward_loss", "terminal_loss")):
                right = wanted[index]
                mistakes = {f"{name} is a sum, and should be a mean.": right * ROWS * (1 if index else size)}
                if index == 0:
                    mistakes["state_loss adds up the columns, and should take their mean."] = right * size
                if index < 2:
                    mistakes[f"{name} is the root of the mean squared error. Leave the root out."] = right.sqrt()
                else:
                    mistakes["The sigmoid is applied twice: that loss takes logits."] = bce(logits.sigmoid(), ends)
                    mistakes["The terminal's two cases, y and 1 - y, are swapped."] = bce(logits, 1 - ends)
                expect(name, got[index], right, mistakes)
                if not gradient(got[index], outputs).isfinite().all():
                    raise WrongError(f"{name} has the right value, but its gradient overflows.")
                if not close(ROWS * gradient(got[index], outputs), ROWS * gradient(right, outputs)):
                    raise WrongError(f"{name} has the right value but the wrong gradient. Is something detached?")


def model_step(part: Part) -> None:
    for rows, size in ((ROWS, 4), (1, 2), (3, 1)):
        rng = np.random.default_rng(size)
        states, outputs = (rng.normal(size=(rows, n)).astype(np.float32) for n in (size, size + 2))
        mean, std = rng.uniform(0.2, 3, (2, size + 1)).astype(np.float32)
        outputs[:, -1] = rng.uniform(-6, 6, rows)
        got = arrays.model_step(part, states, outputs, mean, std)
        wanted = world_model.model_step(states, outputs, mean, std)
        slips = {
            "is still standardised. Multiply by std, and add mean.": (0 * mean, std**0),
            "lacks the mean.": (0 * mean, std),
            "is not multiplied by std.": (mean, std**0),
            "was standardised again, and should be turned back.": (-mean / std, 1 / std),
            "has mean added before it is multiplied by std.": (mean * std, std),
        }
        for index, (name, what) in enumerate((("next_states", "The change of state"), ("rewards", "The reward"))):
            made = {f"{what} {words}": world_model.model_step(states, outputs, *s)[index] for words, s in slips.items()}
            if index == 0:
                made["That is the change of state. Add it to the state."] = wanted[0] - states
                made["Wrong sign: the change is subtracted from the state."] = 2 * states - wanted[0]
            expect(name, got[index], wanted[index], made)
        mistakes = {
            "Wrong sign: that is the probability of going on. The sigmoid is 1 / (1 + exp(-logit)).": 1 - wanted[2],
            "terminal should be a probability, and not yes or no.": wanted[2].round(),
        }
        expect("terminal", got[2], wanted[2], mistakes)


def advantage(part: Part) -> None:
    # From the plainest case on, so that a mistake is met alone.
    cases = [
        ([6], [1], False),
        ([6], [0], False),
        ([7, 3, 4, 7, 1], [0, 0, 1, 1, 0], False),
        ([5, 3, 5], [0, 0, 0], True),
    ]
    for lengths, falls, soft in cases:
        rng, steps, count = np.random.default_rng(len(lengths)), max(lengths), len(lengths)
        rewards, values = rng.normal(1, 1, (steps, count)).astype(np.float32), rng.normal(5, 2, (steps + 1, count))
        terminal = rng.uniform(0, 0.8 * soft, rewards.shape).astype(np.float32)
        terminal[np.subtract(lengths, 1), range(count)] += falls
        episodes = Episodes(np.empty(0), rewards, rewards, terminal, np.array(lengths), soft)
        with _on("terminal probabilities between 0 and 1" if soft else ""):
            _judge_advantage(part, episodes, values.astype(np.float32), *((0.8, 0.5) if soft else (0.9, 0.7)))


def _judge_advantage(part: Part, episodes: Episodes, values: Floats, discount: float, gae_lambda: float) -> None:
    ended, cut = episodes.terminated, episodes.truncated

    def found(
        ended: Floats = ended, cut: Floats = cut, values: Floats = values, gae_lambda: float = gae_lambda
    ) -> Floats:
        return advantages.advantage(episodes.rewards, values, ended, cut, discount, gae_lambda) * episodes.taken

    mistakes = {
        "A time limit is treated as terminal. The state after it still has its value.": found(np.maximum(ended, cut)),
        "The value after a terminal is counted, but a terminal has no future.": found(
            0 * ended, np.maximum(ended, cut)
        ),
        "The sum runs on past an episode's time limit, into the padding.": found(cut=0 * cut),
        "Those are the TD errors. Add to each the discounted advantage that follows it.": found(gae_lambda=0),
        "gae_lambda is left out.": found(gae_lambda=1),
        "discount is left out of the sum of TD errors.": found(gae_lambda=gae_lambda / discount),
        "Those are returns. An advantage is a return less the value.": (found() + values[:-1]) * episodes.taken,
    }
    got = advantages.advantages(episodes, values, discount, gae_lambda, partial(arrays.advantage, part))
    expect("advantages", got, found(), mistakes)


def a2c_loss(part: Part) -> None:
    for rescaled in (1, 0.4):
        rng = np.random.default_rng(0)
        chances, values, returns, weights = torch.tensor(rng.uniform(0.1, 1, (4, ROWS)), dtype=torch.float32)
        weights[-5:] = 0
        returns, weights = 4 * returns, weights / weights.sum()
        log_chances, values = chances.log().requires_grad_(), values.clone().requires_grad_()
        verdicts = rescaled * (returns - values.detach())
        given = log_chances, verdicts, values, returns
        wanted, unweighted = losses.a2c_loss(*given, weights), losses.a2c_loss(*given, weights**0 / ROWS)
        with _on("advantages that have been rescaled" if rescaled != 1 else ""), _watching_for_squares() as squares:
            with squares:
                got = tensors.a2c_loss(part, *given, weights)
            for index, name in enumerate(("actor_loss", "critic_loss")):
                mistakes = {
                    f"{name} ignores the weights, so the padding counts.": unweighted[index],
                    f"{name} ignores the weights, and adds up every step.": unweighted[index] * ROWS,
                    f"{name} takes a mean, but the weights already add up to 1. Take the sum.": wanted[index] / ROWS,
                }
                if index == 0:
                    mistakes["Wrong sign: lowering this actor_loss makes good actions less likely."] = -wanted[0]
                    mistakes["Use the advantages that you are given, not returns - values."] = wanted[0] / rescaled
                expect(name, got[index], wanted[index], mistakes)
        if not close(ROWS * gradient(got[0], values), 0):
            raise WrongError("A gradient flows through the advantage, so the actor's loss moves the critic. Detach it.")
        for index, (name, tensor) in enumerate((("actor", log_chances), ("critic", values))):
            if not close(ROWS * gradient(got[index], tensor), ROWS * gradient(wanted[index], tensor)):
                raise WrongError(f"{name}_loss has the right value, but its gradient does not reach the {name}.")


@dataclass
class Walk:
    """A world in which every plan earns something else."""

    wage: float

    def step(self, states: Floats, actions: Actions) -> Step:
        moved = 1.37 * states + actions.reshape(len(states), -1).sum(axis=1, keepdims=True)
        return Step(moved, np.sin(moved[:, 0]) + self.wage, np.zeros(len(states), np.float32))


def planner(part: Part) -> None:
    for wage in (2, -2):
        config = Config(lookahead=6, hold=1, candidates=ROWS, cem_rounds=1)
        searching = Planner(Walk(wage), Discrete(5), config, search=arrays.planner(part, Discrete(5)))
        for luck in range(6):
            with _on("scores that are all negative" if wage < 0 else ""):
                plan, rounds = searching.deliberate(start := np.ones(1, np.float32), luck, 0)
                scores = np.concatenate([np.empty(0), *(found.scores for found in rounds)])
                if len(scores) < ROWS:
                    raise WrongError(f"It scored {len(scores)} plans, and should score all {ROWS} that draw gives.")
                chosen = searching.evaluate(start, plan[:, None]).scores[0]
                if close(chosen, scores.min()):
                    raise WrongError("Wrong sign: that is the worst plan. A score is a return, so higher is better.")
                if chosen < scores.max() - 1e-4:
                    raise WrongError(f"Its plan scores {chosen:.3g}, and the best that it tried {scores.max():.3g}.")


@contextmanager
def _on(case: str) -> Iterator[None]:
    """Says which special case a failure came from."""
    try:
        yield
    except ValueError as error:
        if not case:
            raise
        raise WrongError(f"With {case}: {error}") from None


@contextmanager
def _watching_for_squares() -> Iterator[Squares]:
    squares = Squares()
    try:
        yield squares
    except WrongError:
        if squares.seen:
            raise WrongError(BROADCAST) from None
        raise


EXERCISES: dict[str, Callable[[Part], None]] = {
    check.__name__: check for check in (sampler, model_loss, model_step, advantage, a2c_loss, planner)
}
