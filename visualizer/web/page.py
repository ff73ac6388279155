"""The app: one component that paints the session's view, and Streamlit dialogs for forms and files."""

import re
from urllib.parse import urlencode

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from core.errors import InputError
from visualizer.player.payload import script, style, vega
from visualizer.state.session import Session
from visualizer.state.tab import Tab
from visualizer.store.archive import ME
from visualizer.web.application import visitor_token
from visualizer.web.server import server, warm_up
from visualizer.workers.film import with_film

# What mail programs and social sites add to a link.
TRACKING = re.compile(r"utm_\w+|\w*clid|[gw]braid|mc_[ce]id|igsh(id)?|_gl?a?|_hs\w+|mkt_tok|si|ref", re.IGNORECASE)

LOAD_VEGA = """
export default async function ({ data, setStateValue }) {
  await new Promise((resolve) => setTimeout(resolve, 150)); // let the picture start moving first
  if (!window.vegaEmbed) await import(URL.createObjectURL(new Blob([data], { type: "text/javascript" })));
  setStateValue("loaded", true);
}
"""

stage = st.components.v2.component("dreampole_stage", js=script(), css=style())
vega_loader = st.components.v2.component("dreampole_vega", js=LOAD_VEGA)


def current_tab() -> Tab:
    """On a shared server its visitor is known by a cookie, so that a refresh finds the same runs."""
    context, shared, state = get_script_run_ctx(), server(), st.session_state
    assert context
    if "token" not in state:
        state.token = visitor_token(st.context.cookies)
    visitor = shared.room.visitor(state.token if shared.shared else ME, context.session_id)
    if "tab" not in state:
        link = urlencode({name: value for name, value in st.query_params.items() if not TRACKING.fullmatch(name)})
        opening = None if link else shared.opening
        is_linked = opening and opening.link and (not shared.shared or opening.link.startswith("run="))
        session = Session(
            shared.room, visitor, opening.link if opening and is_linked else link, shared.lessons, context.session_id
        )
        if opening and not is_linked:  # a file, or a kept run that is not this visitor's
            session.open(opening.load(), keep=False)
        state.tab = Tab(session)
    tab: Tab = state.tab
    tab.session.visitor = visitor
    return tab


def main() -> None:
    try:
        tab = current_tab()
    except InputError as full:
        st.text(str(full))
        return
    session, state = tab.session, st.session_state
    tab.handle(state.get("stage", {}).get("event", ""))
    state.has_vega = state.get("has_vega") or bool(state.get("vega", {}).get("loaded"))

    data = tab.payload(
        with_film(session.view()),
        with_charts=state.has_vega,  # the picture comes first
        jumps=session.jumps,
        link=session.link,
        dialog=session.dialog,
    )
    stage(key="stage", data=data, on_event_change=lambda: None)
    if state.has_vega:
        warm_up()
    else:
        vega_loader(key="vega", data=vega(), on_loaded_change=lambda: None)
    if session.dialog:
        from visualizer.web.dialogs import show_dialog

        show_dialog(session, session.dialog)
