"""The app: one component that paints the session's view, and Streamlit dialogs for forms and files."""

import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlencode

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from core.errors import InputError
from visualizer.jobs.film import with_film
from visualizer.player.payload import payload, script, style, vega
from visualizer.state.session import Session
from visualizer.web.server import server, warm_up

COOKIE = "dreampole"

LOAD_VEGA = """
export default async function ({ data, setStateValue }) {
  await new Promise((resolve) => setTimeout(resolve, 150)); // let the picture start moving first
  if (!window.vegaEmbed) await import(URL.createObjectURL(new Blob([data], { type: "text/javascript" })));
  setStateValue("loaded", true);
}
"""

stage = st.components.v2.component("dreampole_stage", js=script(), css=style())
vega_loader = st.components.v2.component("dreampole_vega", js=LOAD_VEGA)


@dataclass
class Tab:
    """One browser tab. Its visitor is known by a cookie, so that a refresh finds the same runs."""

    token: str
    session: Session
    name: str = field(default_factory=lambda: secrets.token_hex(8))  # a new one tells the page that we restarted
    handled: float = 0  # the number of the last event
    has_vega: bool = False


def current_tab() -> Tab:
    context, shared = get_script_run_ctx(), server()
    assert context
    tab: Tab | None = st.session_state.get("tab")
    cookie = str(st.context.cookies.get(COOKIE))
    token = tab.token if tab else cookie if re.fullmatch(r"[0-9a-f]{32}", cookie) else secrets.token_hex(16)
    visitor = shared.room.visitor(token, context.session_id)
    if tab is None:
        session = Session(shared.room, visitor, urlencode(st.query_params.to_dict()), shared.lessons)
        tab = st.session_state.tab = Tab(token, session)
    tab.session.visitor = visitor
    return tab


def handle_event(tab: Tab) -> None:
    """The stage sends one event at a time, and numbers them."""
    with suppress(ValueError, TypeError, LookupError, OverflowError):  # not one that our page sent
        event = json.loads(st.session_state["stage"]["event"])
        if event["tab"] == tab.name and event["number"] != tab.handled:
            tab.handled = float(event["number"])
            if "follow" in event:  # Back or Forward, or where the page was when we restarted
                tab.session.follow(str(event["follow"]))
            elif event["control"]:
                tab.session.use(event["control"], event["value"], min(max(int(event["step"]), 0), 10**4))


def main() -> None:
    try:
        tab = current_tab()
    except InputError as full:
        st.error(str(full))
        return
    session = tab.session
    handle_event(tab)
    session.catch_up()
    tab.has_vega = tab.has_vega or bool(st.session_state.get("vega", {}).get("loaded"))

    view = with_film(session.view())
    data = payload(
        view,
        with_charts=tab.has_vega,  # the picture comes first
        tab=tab.name,
        handled=tab.handled,
        jumps=session.jumps,
        link=session.link,
        cookie=f"{COOKIE}={tab.token}",
        step=session.place.step,
        resume=session.resume_playing,
        present=session.place.present,
        dialog=session.dialog,
    )
    stage(key="stage", data=data, on_event_change=lambda: None)
    if tab.has_vega:
        warm_up()
    else:
        vega_loader(key="vega", data=vega(), on_loaded_change=lambda: None)
    if session.dialog:
        from visualizer.web.dialogs import show_dialog

        show_dialog(session, session.dialog)
