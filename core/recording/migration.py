"""Older headers as today's. No array has changed its name or its meaning since version 1."""

from typing import Any

from ..errors import InputError, quoted
from .header import FORMAT_VERSION
from .status import Status

VERSION_1_ENDINGS = {
    "Solved": Status.SOLVED,
    "Not solved": Status.GAVE_UP,
    "Diverged": Status.DIVERGED,
    "Stopped": Status.STOPPED,
}


def migrated(header: dict[str, Any]) -> dict[str, Any]:
    """It has not been validated yet, so a damaged one raises LookupError, TypeError or AttributeError."""
    if header["version"] == 1:
        header = from_version_1(header)
    if header["version"] != FORMAT_VERSION:
        raise InputError(
            f"It has format version {quoted(header['version'])}, and this Dreampole reads up to {FORMAT_VERSION}. "
            "A newer release may open it."
        )
    return header


def from_version_1(header: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had one kind of network, so it did not describe them, and it gave its status only in words."""

    def layers(inputs: int, width: int, outputs: int, activation: str) -> list[list[Any]]:
        return [[inputs, width, activation], [width, width, activation], [width, outputs, None]]

    size, actions, settings = header["task"]["state_size"], header["task"]["actions"], header["stages"][0]["settings"]
    networks = [
        layers(size, settings["agent_width"], actions, "tanh"),
        layers(size, settings["agent_width"], 1, "tanh"),
        layers(size + actions, settings["model_width"], size + 2, "relu"),
    ]
    ending = header["ending"]
    other = Status.FAILED if ending else Status.UNFINISHED
    return header | {
        "version": 2,
        "status": next((status for words, status in VERSION_1_ENDINGS.items() if ending.startswith(words)), other),
        "phases": [phase | {"networks": networks} if phase["kind"] == "start" else phase for phase in header["phases"]],
    }
