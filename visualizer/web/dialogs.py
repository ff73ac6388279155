"""The forms: new run, fork, comparison, files and exports."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from core.errors import InputError
from core.experiment import parse_comparison
from core.recipes import RECIPES, TITLES, recipe_settings
from core.settings import STRUCTURAL, Settings
from core.spec import Spec
from core.storage import decode, encode, require_phases
from core.tasks import TASKS
from visualizer.export import FORMATS, available, export
from visualizer.session import Session
from visualizer.web.forms import LOOP, physics_inputs, setting_inputs
from visualizer.wording import file_name, spec_title

OTHERS = [name for name in Settings.model_fields if name not in LOOP]


@contextmanager
def attempt() -> Iterator[None]:
    """Close the dialog if the block works, and otherwise say why it did not."""
    try:
        yield
    except InputError as error:
        st.container(border=True).text(f"⚠ {error}")
    else:
        st.rerun()


def task_menu(session: Session) -> str:
    names, current = list(TASKS), session.run.task.name
    return st.selectbox("Task", names, index=names.index(current) if current in names else 0)


def new_run(session: Session) -> None:
    cells = st.columns(3)
    with cells[0]:
        task = TASKS[task_menu(session)]
    recipe = cells[1].selectbox("Recipe", list(RECIPES), index=2, format_func=TITLES.__getitem__)
    seed = cells[2].number_input("Seed", value=1)
    defaults, key = recipe_settings(recipe, task), f"new {task.name} {recipe}"
    settings = setting_inputs(LOOP, defaults, key)
    with st.expander("Other settings and physics"):
        physics = physics_inputs(task, {}, key)
        settings |= setting_inputs(OTHERS, defaults, key)
    if st.button("Start training", type="primary"):
        with attempt():
            session.start(Spec.of(recipe, seed, task.name, settings, physics))


def fork(session: Session) -> None:
    run = session.run
    after = run.phases[session.moment].episode
    stage, key = run.spec.stage(after + 1), f"fork {session.place.run} {after}"
    st.write(f"The fork shares everything up to the end of real episode {after}, then goes on with these.")
    physics = physics_inputs(run.task, stage.physics, key)
    settings = setting_inputs(LOOP, stage.settings, key)
    with st.expander("Other settings, and swapping in the truth"):
        settings |= setting_inputs([name for name in OTHERS if name not in STRUCTURAL], stage.settings, key)
    if st.button("Start the fork", type="primary"):
        with attempt():
            session.fork(run.spec.fork(after, settings, physics))


def comparison(session: Session) -> None:
    task = task_menu(session)
    lines = st.text_area(
        "Methods, one a line: a recipe, then any settings or physics to change",
        "a2c\npaper k=16 d=10\nfast length=0.8" if task == "cartpole" else "fast\nfast horizon=8",
    )
    st.caption(f"Recipes: {', '.join(RECIPES)}. New run explains every setting.")
    seeds = st.text_input("Seeds", "0-4")
    if st.button("Start comparing", type="primary"):
        with attempt():
            session.compare(parse_comparison(task, lines, seeds, session.desk.limits.compared))


def files(session: Session) -> None:
    run = session.run
    st.text(spec_title(run.spec))
    name = file_name(run.spec)
    st.download_button("Download this run", partial(encode, run), name, on_click="ignore", disabled=not run.phases)
    most = session.desk.limits.run_bytes // 10**6 + 5
    if upload := st.file_uploader("Open a saved run", max_upload_size=most):
        with attempt():
            try:
                session.open(require_phases(decode(upload.getvalue())))
            except InputError as error:
                raise InputError(f"Cannot open {upload.name}: {error}") from None
            if context := get_script_run_ctx():  # or Streamlit would hold the bytes until the tab closes
                context.uploaded_file_mgr.remove_session_files(context.session_id)


def exports(session: Session) -> None:
    subject = session.subject()
    st.write("What is on this page now, as:" if available(subject) else "This page has nothing to export yet.")
    for kind in available(subject):
        name = f"dreampole-{session.place.page}.{kind}"
        st.download_button(FORMATS[kind], partial(export, subject, kind), name, on_click="ignore", width="stretch")
    st.caption("The address in the browser's bar is a link to this very picture.")


DIALOGS: dict[str, tuple[str, Callable[[Session], None]]] = {
    "new": ("New run", new_run),
    "fork": ("Fork this run", fork),
    "comparison": ("New comparison", comparison),
    "files": ("Open or save a run", files),
    "export": ("Export", exports),
}


def show_dialog(session: Session) -> None:
    def close() -> None:
        session.dialog = ""

    title, body = DIALOGS[session.dialog]
    st.dialog(title, width="medium" if session.dialog in ("new", "fork") else "small", on_dismiss=close)(body)(session)
