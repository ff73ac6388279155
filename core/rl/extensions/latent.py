"""Learning from pixels, in a latent space. After Ha and Schmidhuber (2018).

The loop stays as it is, and never sees a frame: its states are what the encoder makes of them. So the world model
predicts latent numbers, and the agent acts on them and learns from them. This adds one phase, which trains the encoder
and the decoder.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..dyna import Dyna, Phase
from ..rollout import Episodes
from .actions import ActionSpace
from .decoder import BATCH_SIZE
from .encoder import Encoded
from .loops import Loop

GROWTH = 1.3  # The encoder is not fitted again until there are this many times as many frames, so it soon settles.
FIRST_EFFORT = 4  # The decoder starts from random weights, so its first fit is this many times as long.


@dataclass
class InLatentSpace:
    loop: Loop
    world: Encoded  # the one that the loop's real world is, or wraps
    actions: ActionSpace
    memory: bool
    decoder_trainer: Any
    decoder_updates: int
    episodes: list[Episodes] = field(default_factory=list)  # the real ones, with frames as their states
    fitted_on: int = 0  # frames

    def __call__(self, dyna: Dyna, episode: int) -> Iterator[Phase]:
        for phase in self.loop(dyna, episode):
            if phase.kind == "act":
                self.episodes.append(replace(phase.arrays["real"], states=np.array(self.world.frames, np.uint8)))
                phase.arrays["real"] = self.episodes[-1]
            yield phase

            # Before the world model is fitted, bring its states up to date.
            frames = sum(len(each.states) for each in self.episodes)
            if phase.kind == "learn" and episode > dyna.config.k and frames >= GROWTH * self.fitted_on:
                yield self.encode(dyna, dyna.rng(episode, stream=2))

    def encode(self, dyna: Dyna, rng: np.random.Generator) -> Phase:
        encoder, updates = self.world.encoder, self.decoder_updates * (1 if self.fitted_on else FIRST_EFFORT)
        encoder.fit(self.episodes, self.actions)

        # The latent numbers now mean something a little different, so every remembered frame is encoded again.
        dyna.buffer.episodes[:] = map(self.encoded, self.episodes)

        frames = np.concatenate([each.states[:, 0] for each in self.episodes])
        latents = np.concatenate([encoder(each.states[:, 0]) for each in self.episodes])
        batches = rng.integers(len(frames), size=(updates, BATCH_SIZE))
        losses = np.array(list(self.decoder_trainer.fit(latents, frames, batches)))

        self.fitted_on = len(frames)
        arrays, trained = {"decoder_losses": losses}, ("encoder", "decoder")
        return Phase(
            "encode", [self.encode, encoder.fit, self.decoder_trainer.fit], trained, arrays, {"frames": len(frames)}
        )

    def encoded(self, episode: Episodes) -> Episodes:
        return self.world.encoder.episode(episode, self.actions, self.memory)
