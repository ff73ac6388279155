"""These fail if imagination stops helping."""

from statistics import fmean, median

import pytest

from core.run import Run
from core.spec import Spec
from core.training import trained


def late_return(text):
    return fmean(trained(Run(Spec.parse(text))).returns[-5:])


@pytest.mark.slow
def test_one_planning_round_of_the_papers_method_beats_none():
    planned, plain = (
        fmean(late_return(f"cartpole,{recipe},{seed},k=19,max_episodes=25") for seed in range(7))
        for recipe in ("paper", "a2c")
    )
    assert planned > 100
    assert planned > 2 * plain


def test_fast_solves_close_to_the_floor_and_needs_its_planning():
    runs = [trained(Run(Spec.of("fast", seed, settings={"max_episodes": 70}))) for seed in range(3)]
    assert median(run.solved_at or 999 for run in runs) <= 65  # plain A2C needs 97
    assert late_return("cartpole,fast,0,max_episodes=12,n=0") < 120


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["a2c", "paper"])
def test_the_recipe_solves_cartpole(recipe):
    run = trained(Run(Spec.of(recipe, 1)))
    assert run.solved_at == len(run.returns)
    assert fmean(run.returns[-50:]) >= 195 > fmean(run.returns[-51:-1])
