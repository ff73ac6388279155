"""Which function puts together the algorithm of each recipe."""

from collections.abc import Callable

import torch

from ..parts.loading import Part, fresh
from ..recipes import DYNA_Q, LATENT, OFF_POLICY, RECIPES
from ..recording.learner import Learner
from ..spec import Spec, Stage
from . import dyna, dyna_q, latent, mbpo

LEARNERS: dict[str, Callable[[Spec, Stage, dict[str, Part]], Learner]] = dict.fromkeys(RECIPES, dyna.learner)
LEARNERS |= {DYNA_Q: dyna_q.learner, LATENT: latent.learner} | dict.fromkeys(OFF_POLICY, mbpo.learner)


def learners_for(spec: Spec) -> Callable[[Stage], Learner]:
    """Each stage of a forked run has a learner of its own."""
    parts = fresh(spec.parts)

    def make(stage: Stage) -> Learner:
        with torch.random.fork_rng(devices=[]):  # making a layer draws from torch's own generator
            return LEARNERS[spec.recipe](spec, stage, parts)

    return make
