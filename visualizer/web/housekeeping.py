"""The forms that rename, delete, and let the teacher look after the class's results."""

from functools import partial

import streamlit as st

from core.errors import InputError
from core.experiments.saved import encode_results
from visualizer.export.tables import results_csv, votes_csv
from visualizer.pages.lessons.files import lesson_files
from visualizer.pages.lessons.page import poll_of
from visualizer.state.keeping import Keeping
from visualizer.state.session import Session
from visualizer.store.archive import LONGEST_TITLE
from visualizer.views.wording import counted
from visualizer.web.forms import attempt


def rename(session: Session) -> None:
    keeping = Keeping(session)
    with st.form("rename", border=False):
        title = st.text_input("Name", keeping.titles.get(keeping.current or "", "")[:LONGEST_TITLE])
        if st.form_submit_button("Rename", type="primary"):
            with attempt():
                keeping.rename_current(title)
                session.dialog = None


def delete(session: Session) -> None:
    keeping = Keeping(session)
    label, current = f"The {keeping.noun}s to delete permanently", [keeping.current] if keeping.current else []
    chosen = st.multiselect(label, list(keeping.titles), current, format_func=keeping.titles.__getitem__)
    if st.button(f"Delete {counted(len(chosen), keeping.noun)}", type="primary", disabled=not chosen):
        with attempt():
            keeping.delete(chosen)
            session.dialog = None


def class_results(session: Session) -> None:
    seat = session.seat
    assert seat
    seat.require_teacher()
    classroom, files = seat.classroom, lesson_files(session.lessons)
    posts = classroom.chart.posts
    results = list(posts.values())

    def votes() -> bytes:
        polls = {name: poll_of(files, name) for name in files}
        return votes_csv({name: (poll, classroom.votes(poll.question)) for name, poll in polls.items() if poll})

    with st.container(horizontal=True):
        st.download_button("Runs (CSV)", partial(results_csv, results), "class-runs.csv", on_click="ignore")
        st.download_button("Runs (JSON)", partial(encode_results, results), "class-runs.json", on_click="ignore")
        st.download_button("Votes (CSV)", votes, "class-votes.csv", on_click="ignore")
    titles = {number: f"seed {r.seed}, {r.task} {r.method}: {r.ending}" for number, r in reversed(posts.items())}
    chosen = st.multiselect(
        "Posts to remove, latest first", list(titles), format_func=lambda n: titles.get(n, ""), key="posts"
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        removing = st.button("Remove these", type="primary", disabled=not chosen)
        clearing = st.button("Clear the chart")
        sure = st.checkbox("Yes, all tasks")
    if removing or clearing:
        with attempt():
            if clearing and not sure:
                raise InputError(f"That removes all {counted(len(posts), 'post')} forever. Tick the box to confirm.")
            classroom.chart.remove(list(posts) if clearing else chosen)
            classroom.announce("chart")
            session.dialog = None
