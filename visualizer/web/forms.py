"""Streamlit inputs for settings and physics, made from their one description in `core`.

Numbers are typed as text. A number box would quietly keep its old value in place of one that it dislikes.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import get_args

import streamlit as st

from core.errors import InputError
from core.recipes import meaning_of
from core.settings import Settings, Value
from core.spec import Spec

SEED = "Fixes all the random choices in the run."


def inputs(
    spec: Spec, names: Iterable[str], current: Mapping[str, Value], key: str, columns: int = 3
) -> dict[str, Value]:
    """`key` must change with `current`, or Streamlit would keep showing the old values."""
    values: dict[str, Value] = {}
    for index, name in enumerate(names):
        if index % columns == 0:
            cells = st.columns(columns)
        field, value, cell = Settings.model_fields.get(name), current[name], cells[index % columns]
        if isinstance(value, bool):
            values[name] = cell.checkbox(name, value, key=f"{key} {name}")
        elif isinstance(value, str) and field:
            options = get_args(field.annotation)
            values[name] = cell.selectbox(name, options, options.index(value), key=f"{key} {name}")
        else:
            shared = "seed" if name == "seed" else f"{key} {name}"  # a seed outlasts a change of recipe
            values[name] = cell.text_input(name, str(value).removesuffix(".0"), key=shared)
        meaning = (
            meaning_of(name, spec.recipe) if field else SEED if name == "seed" else spec.task.constants[name].meaning
        )
        cell.caption(meaning)
    return values


@contextmanager
def attempt() -> Iterator[None]:
    """Close the dialog if the block works, and otherwise say why it did not."""
    try:
        yield
    except InputError as error:
        st.container(border=True, key="refusal").text(f"⚠ {error}")
    else:
        st.rerun()
