"""Files of earlier formats as today's. Those formats knew one algorithm, so this file spells that one out."""

import math
from typing import Any

import numpy as np

from ..errors import InputError, quoted
from ..rl.rollout import Array
from ..settings import RETIRED
from .header import FORMAT_VERSION
from .status import Status

Json = dict[str, Any]
Arrays = dict[str, Array]

VERSION_1_ENDINGS = {
    "Solved": Status.SOLVED,
    "Not solved": Status.GAVE_UP,
    "Diverged": Status.DIVERGED,
    "Stopped": Status.STOPPED,
}
# Up to 0.2.0, these settings trained differently when they were on.
REDEFINED = ("trust_margin", "explore_hold", "replay", "gaussian", "planner", "settle_after")
UPDATE = ["rl.a2c:A2C.update", "rl.a2c:A2C.total_loss", "rl.a2c:advantage", "rl.a2c:a2c_loss"]
FUNCTIONS = {  # today's names for what each kind of phase ran
    "start": ["rl.a2c:Agent.__init__", "rl.model_fitting:mlp"],
    "act": ["rl.dyna:Dyna.act", "rl.a2c:Agent.chooser", "rl.a2c:Agent.policy"],
    "explore": ["rl.dyna:Dyna.act", "rl.extensions.exploration:Explorer.chooser"],
    "mpc": ["rl.extensions.mpc:MPC.decide", "rl.extensions.mpc:MPC.evaluate", "rl.extensions.mpc:cem"],
    "learn": UPDATE,
    "fit": ["rl.model_fitting:SupervisedTrainer.fit", "rl.model_fitting:model_loss", "rl.buffer:balanced_sample"],
    "plan": ["rl.dyna:Dyna.plan", "rl.dyna:imagine_episodes", "rl.world_model:WorldModel.step", *UPDATE],
}
REPLACED = {"advantage": "advantage", "a2c_loss": "a2c_loss", "model_loss": "model_loss", "cem": "planner"}
REPLACED |= {"balanced_sample": "sampler", "WorldModel.step": "model_step", "mlp": "model"}
ZEROED = bytes(256)  # trained weights never hold so many zeros in a row


def migrated(header: Json, arrays: Arrays) -> Json:
    """It also changes `arrays`. Neither is validated yet, so damage raises LookupError, TypeError and their like."""
    if header["version"] == 1:
        header = from_version_1(header)
    if header["version"] == 2:
        header = from_version_2(header, arrays)
    if header["version"] != FORMAT_VERSION:
        raise InputError(
            f"It has format version {quoted(header['version'])}, but this Dreampole reads up to {FORMAT_VERSION}. "
            "A newer release may open it."
        )
    for stage in [*header["stages"], *(header.get("origin") or {}).get("stages", [])]:
        gone = {name: stage["settings"].pop(name) for name in RETIRED if name in stage["settings"]}
        stage["retired"] = stage.get("retired", {}) | {name: v for name, v in gone.items() if v != RETIRED[name][0]}
    return header


def from_version_1(header: Json) -> Json:
    """Version 1 had one kind of network, so it did not describe them, and it gave its status only in words."""

    def layers(inputs: int, width: int, outputs: int) -> list[list[int]]:
        return [[inputs, width], [width, width], [width, outputs]]

    size, actions, settings = header["task"]["state_size"], header["task"]["actions"], header["stages"][0]["settings"]
    networks = [
        layers(size, settings["agent_width"], actions),
        layers(size, settings["agent_width"], 1),
        layers(size + actions, settings["model_width"], size + 2),
    ]
    ending = header["ending"]
    other = Status.FAILED if ending else Status.UNFINISHED
    return header | {
        "version": 2,
        "status": next((status for words, status in VERSION_1_ENDINGS.items() if ending.startswith(words)), other),
        "phases": [phase | {"networks": networks} if phase["kind"] == "start" else phase for phase in header["phases"]],
    }


def from_version_2(header: Json, arrays: Arrays) -> Json:
    """Version 2 had a fixed set of fields for each kind of phase, and neither seeds nor checksums."""
    for stage in [*header["stages"], *(header.get("origin") or {}).get("stages", [])]:
        if any(stage["settings"].get(name) for name in REDEFINED) or stage["settings"].get("most_effort", 1) > 1:
            stage["settings"]["release"] = "0.2.0-or-earlier"
    first = min((int(name.partition(".")[0]) for name in arrays), default=0)  # a store's piece begins later than 0
    phases = []
    for moment, old in enumerate(header["phases"], first):
        settings = [stage for stage in header["stages"] if stage["after"] < max(old["episode"], 1)][-1]["settings"]
        phases.append(new := _described(old, settings, header))
        if old["kind"] == "start":
            new["layouts"] = _layouts(old["networks"], header["task"]["state_size"], arrays["0.model"].size)
            arrays |= _first_scales(arrays.pop("0.bounds"), settings)
        if old["kind"] == "fit":
            new["measures"]["model_updates"] = len(arrays[f"{moment}.losses"])
        _rename_scales(arrays, f"{moment}.")
        weights = {"start": ["agent", "model"], "learn": ["agent"], "fit": ["model"], "plan": ["agent"]}
        for name in weights.get(old["kind"], []):
            stock = name == "agent" or "model" not in (header.get("parts") or {})
            if ZEROED in arrays[f"{moment}.{name}"].tobytes() and stock and settings.get("first_layer_scale", 1) > 1e-3:
                new["checksum"] = 0  # it will not match, and so the phase is reported as damaged
    return header | {"version": 3, "phases": phases}


def _described(old: Json, settings: Json, header: Json) -> Json:
    kind, work, own = old["kind"], old["kind"], header.get("parts") or {}
    new: Json = {"kind": kind, "episode": old["episode"], "seconds": old["seconds"], "measures": {}}
    if kind == "act":
        rng = np.random.default_rng([header["seed"], old["episode"], 1])
        new |= {"episodes": {"real": "hard"}, "seeds": {"reset": int(rng.integers(2**32))}}
        new["measures"] = {"explored": 1} if old.get("explored") else {}
        if old.get("steps"):
            new["measures"] |= {"imagined_episodes": old["episodes"], "imagined_steps": old["steps"]}
        work = "explore" if old.get("explored") else "mpc" if old.get("steps") else "act"
    elif kind == "learn" and (settings.get("critic_at_horizon") or not settings.get("planner")):
        new["measures"] = {"agent_updates": 1}
    elif kind == "learn":
        return new
    elif kind == "fit":
        new["measures"] = {"batch_terminals": old["batch_terminals"], "example": old["example"]}
    elif kind == "plan":
        source, work = ("replayed", "learn") if settings["replay"] else ("imagined", "plan")
        new["episodes"] = {"sample": "soft" if old.get("soft") else "hard"}
        new["measures"] = {"agent_updates": old["updates"], "mean_return": old["mean_return"]}
        new["measures"] |= {f"{source}_episodes": old["episodes"], f"{source}_steps": old["steps"]}
        if any(settings[f"true_{output}"] for output in ("dynamics", "reward", "termination")):
            new["measures"]["true_steps"] = old["steps"]
    names = [name if settings["balance"] else name.replace("balanced", "uniform") for name in FUNCTIONS[work]]
    parts = [REPLACED.get(name.partition(":")[2]) for name in FUNCTIONS[work]]
    return new | {
        "functions": [f"own:{part}" if part in own else name for name, part in zip(names, parts, strict=True)]
    }


def _layouts(networks: list[list[list[Any]]], size: int, model_size: int) -> Json:
    """The weights are already in today's order, so they only need names."""

    def linear(prefix: str, layers: list[list[Any]]) -> list[tuple[str, list[int]]]:
        layout: list[tuple[str, list[int]]] = []
        for depth, (inputs, outputs, *rest) in enumerate(layers):
            members = math.prod(rest[1:])
            shapes = (
                ([outputs, inputs], [outputs]) if members == 1 else ([members, inputs, outputs], [members, 1, outputs])
            )
            layout += zip([f"{prefix}{2 * depth}.weight", f"{prefix}{2 * depth}.bias"], shapes, strict=True)
        return layout

    actor, critic, model = networks
    lengths = {"agent_inputs": size, "agent_values": 1, "model_inputs": size, "model_targets": size + 1}
    return {
        "agent": linear("actor.", actor) + linear("critic.", critic),
        "model": linear("", model) or [("weights", [model_size])],
        "model_ranges": [("states", [2, size]), ("rewards", [2, 2])],
        **{name: [("mean", [length]), ("std", [length])] for name, length in lengths.items()},
    }


def _first_scales(bounds: Array, settings: Json) -> Arrays:
    low, high = bounds
    inputs = np.append((low + high) / 2, np.where(high > low, (high - low) / 4, np.float32(1)))
    values, blind = np.array([0, settings["value_scale"]], np.float32), settings.get("measure_units")
    return {"0.agent_inputs": 0 * inputs if blind else inputs, "0.agent_values": 0 * values if blind else values}


def _rename_scales(arrays: Arrays, prefix: str) -> None:
    """Version 2 packed them as rows, with the reward's or the value's number in the last column."""
    if (units := arrays.pop(f"{prefix}units", None)) is not None:
        arrays |= {f"{prefix}agent_inputs": units[:, :-1].ravel(), f"{prefix}agent_values": units[:, -1].copy()}
    if (scales := arrays.pop(f"{prefix}scales", None)) is not None:
        rewards = arrays.pop(f"{prefix}reward_bounds", np.tile(scales[4:, -1], (2, 1)))
        arrays |= {f"{prefix}model_inputs": scales[:2, :-1].ravel(), f"{prefix}model_targets": scales[2:4].ravel()}
        arrays[f"{prefix}model_ranges"] = np.append(scales[4:, :-1].ravel("F"), rewards.ravel("F"))
