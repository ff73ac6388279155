"""Puts the loop together for a task that observes frames: the usual parts, behind an encoder."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ..recording.learner import Fields, Learner, Tracked
from ..recording.phases import RecordedPhase
from ..rl.dyna import Dyna, Phase
from ..rl.extensions.decoder import DecoderTrainer, decoder_network
from ..rl.extensions.encoder import Encoded, Encoder
from ..rl.extensions.latent import InLatentSpace
from ..rl.extensions.memory import Remembering
from ..rl.rollout import Array
from ..spec import Spec, Stage
from ..tasks.derived import in_latent_space
from ..tasks.environment import real_world
from . import dyna
from .networks import decoder_of
from .speed import LeanAdam

STAGES = 12  # of a fit, at which the decoder's picture of the latest frame is kept


class Pictured:
    """A decoder's trainer that keeps some of its pictures along the way, for Train."""

    def __init__(self, trainer: DecoderTrainer) -> None:
        self.trainer, self._decode = trainer, decoder_of(trainer.network.state_dict())

    def fit(self, latents: Array, frames: Array, batches: Array) -> Iterator[float]:
        wanted = set(np.geomspace(1, len(batches), STAGES).round().astype(int).tolist())
        pictures = {0: self._decode(latents[-1:])}
        for done, loss in enumerate(self.trainer.fit(latents, frames, batches), 1):
            if done in wanted:
                pictures[done] = self._decode(latents[-1:])
            yield loss
        self.arrays = {"pictures": np.concatenate(list(pictures.values())), "picture_updates": np.array(list(pictures))}


def learner(spec: Spec, stage: Stage, own: dyna.Parts) -> Learner:
    task, settings, rng = spec.task, stage.settings, np.random.default_rng([spec.seed, 0, 1])
    if not task.channels:  # its observations are a few numbers already
        return dyna.learner(spec, stage, own)
    encoder = Encoder.random(task.state_size, settings.latent_size, rng)
    decoder = decoder_network(settings.latent_size, task.state_size, rng)
    world, trainer = Encoded(real_world(task, stage.physics), encoder), Pictured(DecoderTrainer(decoder, LeanAdam))
    loop = InLatentSpace(Dyna.iterate, world, task.action_space, settings.memory, trainer, settings.decoder_updates)

    reality = Remembering(world, task.action_space) if settings.memory else world
    inner = dyna.learner(replace(spec, task=in_latent_space(task, encoder, settings.memory)), stage, own, reality, loop)
    part = partial(Tracked, advice="Lower latent_size.")
    parts = {"encoder": part("encoder", Fields(encoder)), "decoder": part("decoder", decoder, dtype=np.float16)}

    def iterate(episode: int) -> Iterator[Phase]:
        for phase in inner.iterate(episode):
            yield replace(phase, arrays=phase.arrays | trainer.arrays) if phase.kind == "encode" else phase

    def remember(phase: RecordedPhase) -> None:
        """The replay buffer always holds the recorded frames, as the latest recorded encoder sees them."""
        if "real" in phase.arrays:
            loop.episodes[phase.episode - 1 :] = [phase.real]
            phase = replace(phase, arrays=phase.arrays | {"real": loop.encoded(phase.real)})
        if "encoder" in phase.arrays:
            parts["encoder"].load(phase.encoder)
            for number, episode in enumerate(loop.episodes, 1):
                inner.remember(RecordedPhase("act", number, {"real": loop.encoded(episode)}))
        loop.fitted_on = phase.measures.get("frames", loop.fitted_on)
        inner.remember(phase)

    start = replace(inner.start, trained=(*inner.start.trained, *parts))
    return Learner(start, iterate, {**inner.parts, **parts}, remember, inner.last_kind)
