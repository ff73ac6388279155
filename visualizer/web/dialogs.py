"""The forms: new run, fork, comparison, files and exports."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from core.errors import InputError
from core.experiments.monitor import Log, parse_log, with_baseline
from core.experiments.saved import decode_either, encode_results
from core.parts.kinds import STOCK
from core.recipes import RECIPES, TITLES, offered_settings, recipes_for, settings_of, usual_methods, usual_recipe
from core.settings import STRUCTURAL
from core.spec import Spec, whole_number
from core.storage import encode
from core.tasks import GRIDWORLDS, TASKS, TWINS, known_tasks
from visualizer.export import FORMATS, Figure, available, export
from visualizer.state.session import Session
from visualizer.views.actions import Dialog
from visualizer.views.wording import file_name, spec_title
from visualizer.web.forms import attempt, inputs
from visualizer.web.housekeeping import class_results, delete, rename

SCROLLS = 330  # pixels of settings, so that a form's button and any error stay in view


def task_menu(current: str) -> str:
    continuous = [name for name, twin in TWINS.items() if twin.action_bounds]
    names = list(dict.fromkeys([*TASKS, *GRIDWORLDS, *continuous, *({current} & set(known_tasks()))]))
    return st.selectbox("Task", names, index=names.index(current) if current in names else 0)


def new_run(session: Session) -> None:
    cells = st.columns(2)
    with cells[0]:
        task = known_tasks()[task_menu(session.run.task.name)]
    recipes = recipes_for(task)
    first = recipes.index(usual_recipe(task, "fast"))
    recipe = cells[1].selectbox("Recipe", recipes, first, TITLES.__getitem__, key=f"recipe {recipes}")
    # A maze that has been drawn on, or that came from a file, stays as it is on the screen.
    drawn = session.run.spec.stages[-1].physics if task is session.run.task and task.maze else {}
    usual, key = Spec.of(recipe, task=task, physics=drawn), f"new {task.name} {recipe} {drawn}"
    current = usual.values(usual.stages[0])
    with st.form("new", border=False):
        with st.container(height=SCROLLS, border=False):
            main, advanced = offered_settings(recipe)
            changes = inputs(usual, ["seed", *main], current | {"seed": 1}, key)
            seed = str(changes.pop("seed"))
            with st.expander("Advanced"):
                changes |= inputs(usual, [*task.listed_constants, *advanced], current, key)
        with st.container(horizontal=True, vertical_alignment="center"):
            started, parts = st.form_submit_button("Start training", type="primary"), session.room.parts
            own = parts and st.checkbox("With my parts, as the file is now", value=True)
            if started:
                with attempt():
                    session.start(
                        Spec.of(
                            recipe,
                            whole_number("A seed", seed),
                            task.name,
                            {**drawn, **changes},
                            parts=parts if own else None,
                        )
                    )


def fork(session: Session) -> None:
    run = session.run
    task, after = run.task, run.phases[session.moment].episode
    current, key = run.spec.values(run.spec.stage(after + 1)), f"fork {session.place.run} {after}"
    st.write(f"The fork is a copy of this run up to the end of real episode {after}. It goes on with the values below.")
    with st.form("fork", border=False):
        with st.container(height=SCROLLS + 40, border=False):
            names = [name for name in settings_of(run.spec.recipe) if name not in STRUCTURAL]
            main = [name for name in offered_settings(run.spec.recipe)[0] if name in names]
            columns = max(min(len(task.listed_constants), 6), 3)
            changes = inputs(run.spec, task.listed_constants, current, key, columns)
            changes |= inputs(run.spec, main, current, key)
            with st.expander("Advanced"):
                changes |= inputs(run.spec, [name for name in names if name not in main], current, key)
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.form_submit_button("Start the fork", type="primary"):
                with attempt():
                    session.fork(changes)


def comparison(session: Session) -> None:
    place = session.place
    usual = (place.task, session.typed_methods.replace("; ", "\n"), place.seeds)
    example = session.run.task.name, "\n".join(usual_methods(session.run.task)), "0-4"
    # Streamlit forgets a widget that leaves the page, so what was typed is kept beside it.
    if "methods" not in st.session_state:
        st.session_state.opened_with = st.session_state.get("typed", usual if session.typed_methods else example)
    task, methods, seeds = st.session_state.opened_with
    task = task_menu(task)
    methods = st.text_area(
        "Methods. On each line, write a recipe and then any settings or physics to change.", methods, key="methods"
    )
    own = f" Each has your parts, unless you add `{STOCK}`." if session.room.parts else ""
    st.caption(
        f"Recipes: {', '.join(RECIPES)}. sac is a baseline with no model, for any task but images. "
        f"`horizon=1,5,25` tries three values, and `Ours: fast` names a method.{own}"
    )
    left, right = st.columns(2)
    seeds = left.text_input("Seeds", seeds)
    budget = right.text_input("Real steps for each run", placeholder="until it is solved").strip()
    st.session_state.typed = (task, methods, seeds)
    if st.button("Start comparing", type="primary"):
        with attempt():
            session.compare(task, methods, seeds, budget)


def _log(name: str, data: bytes) -> Log:
    try:
        return parse_log(Path(name), data)
    except InputError as error:
        raise InputError(f"Cannot open {name}: {error}") from None


def files(session: Session) -> None:
    run = session.run
    if session.place.page == "compare" and session.place.group != "class" and (results := session.results):
        st.download_button(
            "Download this comparison", partial(encode_results, results), "comparison.json", on_click="ignore"
        )
        with st.expander("Add a baseline from Stable-Baselines3"):
            name = st.text_input("Its name", "baseline")
            logs = st.file_uploader("Its monitor.csv files", "csv", accept_multiple_files=True, max_upload_size=20)
            if st.button("Add the baseline", disabled=not logs):
                with attempt():
                    finished = [result for result in results if result.status.final]
                    session.open(with_baseline(finished, name, [_log(log.name, log.getvalue()) for log in logs]))
    st.text(spec_title(run.spec))
    name = file_name(run.spec)
    st.download_button("Download this run", partial(encode, run), name, on_click="ignore", disabled=not run.phases)
    most = session.room.limits.run_bytes // 10**6 + 5
    if upload := st.file_uploader("Open a saved run or comparison", max_upload_size=most):
        with attempt():
            try:
                session.open(decode_either(upload.getvalue()))
            except InputError as error:
                raise InputError(f"Cannot open {upload.name}: {error}") from None
            if context := get_script_run_ctx():  # or Streamlit would hold the bytes until the tab closes
                context.uploaded_file_mgr.remove_session_files(context.session_id)


def exports(session: Session) -> None:
    if (seat := session.seat) and (session.place.page, session.place.group) == ("compare", "class"):
        seat.require_teacher()
    figure = Figure.of(session)
    st.write(
        "Save what is on this page in one of these forms."
        if available(figure)
        else "This page has nothing to export yet."
    )
    for kind in available(figure):
        name = f"dreampole-{session.place.page}.{kind}"
        st.download_button(FORMATS[kind], partial(export, figure, kind), name, on_click="ignore", width="stretch")
    st.caption("The address in the browser's bar is also a link to this picture.")


DIALOGS: dict[Dialog, tuple[str, Callable[[Session], None]]] = {
    Dialog.NEW: ("New run", new_run),
    Dialog.FORK: ("Fork this run", fork),
    Dialog.COMPARISON: ("New comparison", comparison),
    Dialog.FILES: ("Open or save a run", files),
    Dialog.EXPORT: ("Export", exports),
    Dialog.RENAME: ("Rename", rename),
    Dialog.DELETE: ("Delete", delete),
    Dialog.CLASS: ("The class's results", class_results),
}


def show_dialog(session: Session, dialog: Dialog) -> None:
    def close() -> None:
        session.dialog = None

    title, body = DIALOGS[dialog]
    st.dialog(title, width="medium" if dialog in (Dialog.NEW, Dialog.FORK) else "small", on_dismiss=close)(body)(
        session
    )
