"""The agent and the world model of a `Dyna` run, as they were at some moment."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from ..parts.kinds import KINDS
from ..parts.loading import NotLoadedError, own
from ..recipes import OFF_POLICY
from ..recording.phases import unflatten
from ..rl.rollout import Array, Episodes
from ..rl.world_model import Normaliser
from ..run import Run
from .learned_model import LearnedModel, output_count
from .networks import NumpyAgent, action_space_of, checked, evaluator, layers_of, relu

if TYPE_CHECKING:
    from .own_network import OwnNetwork

MODEL_PARTS = ("model", "model_step")
_networks: WeakKeyDictionary[Run, OwnNetwork] = WeakKeyDictionary()


def has_networks(run: Run) -> bool:
    """Whether it has an actor, a critic and a world model to show."""
    return run.has("agent", "agent_inputs", "agent_values", "model", "model_inputs", "model_targets", "model_ranges")


def agent_at(run: Run, moment: int) -> NumpyAgent:
    state, task = run.state_at("agent", moment), run.task
    checked(layers_of(state, "actor."), task.state_size, task.action_space.actor_outputs)
    checked(layers_of(state, "critic."), task.state_size, 1)
    inputs, values = (Normaliser(**run.state_at(name, moment)) for name in ("agent_inputs", "agent_values"))
    agent = NumpyAgent.of(state, action_space_of(task, run.spec.recipe in OFF_POLICY), inputs, values)
    if "measure_units" in run.spec.stages[0].retired:  # that setting also squashed the inputs
        return replace(agent, inputs=lambda states: np.arcsinh(inputs(states)))
    return agent


def model_at(run: Run, moment: int, weights: Array | None = None) -> LearnedModel:
    """`weights` replace that moment's own: they are for a fit's `early_models`."""
    if set(MODEL_PARTS) & set(run.spec.parts):
        _require_the_recorded_predictions(run)
    return _model_at(run, moment, weights)


def hidden_units(run: Run, weights: Array, inputs: Array) -> list[Array]:
    """What each hidden layer of the model, or of an ensemble's first member, makes of these inputs."""
    if network := _own_network(run):
        return network.hidden(weights, inputs)
    layers = layers_of(unflatten(run.phases[0].layouts["model"], weights))
    signals = (relu(evaluator(layers[:depth], relu)(inputs)) for depth in range(1, len(layers)))
    return [signal[0] if signal.ndim == 3 else signal for signal in signals]


def _model_at(run: Run, moment: int, weights: Array | None) -> LearnedModel:
    task, settings, state = run.task, run.spec.stages[0].settings, run.state_at("model", moment)
    if network := _own_network(run):
        function = partial(network.recorded, np.asarray(run.latest("model", moment)) if weights is None else weights)
    else:
        layers = layers_of(state if weights is None else unflatten(run.phases[0].layouts["model"], weights))
        checked(layers, task.state_size + task.action_space.size, output_count(task, settings), settings.ensemble)
        function = partial(evaluator(layers, relu))
    model = LearnedModel(task, settings, function, own(run.spec.parts, "model_step"))
    scales = {"inputs": model.plain.input_normaliser, "targets": model.plain.target_normaliser, "ranges": model.ranges}
    for name, holder in scales.items():
        vars(holder).update(run.state_at(f"model_{name}", moment))
    return model


def _own_network(run: Run) -> OwnNetwork | None:
    """It is slow to make, so all of a run's moments share one."""
    if not (part := own(run.spec.parts, "model")):
        return None
    from .own_network import OwnNetwork  # only a run that has a model of its own waits for torch

    if run not in _networks or _networks[run].part is not part:
        _networks[run] = OwnNetwork(part, run.spec, output_count(run.task, run.spec.stages[0].settings))
    return _networks[run]


def evidence_of_the_model(run: Run) -> list[tuple[int, Episodes]]:
    """The first and the last predictions that were recorded, with their moments. Files of 0.2.0 have no probes."""
    found = [(at, phase.probe) for at, phase in run.moments("fit").items() if "probe" in phase.arrays]
    for at, phase in () if found else run.moments("plan").items():
        settings = run.stage_at(at).settings
        if not (settings.replay or settings.truths or settings.pessimism or settings.curiosity):
            found.append((at, phase.sample))
    return found[:1] + found[1:][-1:]


def _require_the_recorded_predictions(run: Run) -> None:
    """A learner's own model is shown only if the code at hand predicts what the run's code did."""
    parts = [part for kind in MODEL_PARTS if (part := own(run.spec.parts, kind))]
    names = " or ".join(KINDS[part.kind].defined_as for part in parts)
    for moment, recorded in evidence_of_the_model(run):
        model, asked = _model_at(run, moment, None), (recorded.states[0], recorded.actions[0])
        step = model.step(*asked)
        is_random = not np.array_equal(step.next_states, model.step(*asked).next_states, equal_nan=True)
        if is_random or ((network := _own_network(run)) and network.is_random):
            if any(part.label != run.spec.parts[part.kind] for part in parts):
                raise NotLoadedError(f"Your {names} was edited, and is random, so it cannot be checked. Undo the edit.")
            return
        went_on = recorded.terminal[0] < 1  # pessimism replaces the last step of an episode that strays
        compared = {
            "change of state": (step.next_states - asked[0], recorded.states[1] - asked[0]),
            "reward": (step.rewards, recorded.rewards[0]),
            "terminal probability": (step.terminal, recorded.terminal[0]),
        }
        for what, (now, then) in compared.items():
            now, then, slack = now[went_on], then[went_on], 1e-6 * (1 + np.abs(asked[0]).max())
            if (gaps := np.abs(now - then) - 1e-3 * np.abs(then).max(axis=0, initial=0) - slack).max(initial=0) > 0:
                episode, worst = run.phases[moment].episode, gaps.argmax()
                raise NotLoadedError(
                    f"Your {names} does not reproduce this run. After episode {episode} it predicts a {what} of "
                    f"{now.flat[worst]:.4g}, where the run recorded {then.flat[worst]:.4g}. "
                    "Start a new run, or go back to the code and data that trained this one."
                )
