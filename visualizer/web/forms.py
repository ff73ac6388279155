"""Streamlit inputs for settings and physics, made from their one description in `core`."""

from collections.abc import Iterable
from typing import Any, get_args

import streamlit as st

from core.settings import Settings, Value
from core.tasks.task import Task

LOOP = ("k", "d", "n")


def setting_inputs(names: Iterable[str], current: Settings, key: str, columns: int = 3) -> dict[str, Value]:
    """`key` must change with `current`, or Streamlit would keep showing the old values."""
    values: dict[str, Value] = {}
    for index, name in enumerate(names):
        if index % columns == 0:
            cells = st.columns(columns)
        field, value, cell = Settings.model_fields[name], getattr(current, name), cells[index % columns]
        common: dict[str, Any] = {"label": name, "key": f"{key} {name}"}
        if isinstance(value, bool):
            values[name] = cell.checkbox(value=value, **common)
        elif isinstance(value, str):
            options = get_args(field.annotation)
            values[name] = cell.selectbox(options=options, index=options.index(value), **common)
        elif field.annotation is int:
            values[name] = cell.number_input(value=value, **common)
        else:
            values[name] = cell.number_input(value=float(value), step=(value or 0.1) / 10, format="%g", **common)
        cell.caption(field.description)
    return values


def physics_inputs(task: Task, current: dict[str, float], key: str) -> dict[str, Value]:
    values: dict[str, Value] = {}
    if not task.constants:
        return values
    for cell, (name, value) in zip(st.columns(len(task.constants)), task.physics(current).items(), strict=True):
        step = task.constants[name].default / 10
        values[name] = cell.number_input(name, value=value, step=step, format="%g", key=f"{key} {name}")
        cell.caption(task.constants[name].meaning)
    return values
