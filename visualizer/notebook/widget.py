"""One of the app's pages in a notebook's output."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import traitlets
from anywidget import AnyWidget
from IPython.display import display

from visualizer.export.documents import completion, embedded, without_controls
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.state.session import Session
from visualizer.state.tab import Tab
from visualizer.views.view import View
from visualizer.views.wording import spec_title
from visualizer.workers.film import with_film

FOR_THE_APP = ("fork", "comparison", "group")  # controls that open a form, or lead to other results


class Screen(AnyWidget):
    """The picture is plain HTML, so it plays with no kernel. The widget only adds the controls."""

    _esm = (Path(__file__).parent / "widget.js").read_text(encoding="utf-8")
    channel = traitlets.Unicode().tag(sync=True)

    def __init__(self, session: Session) -> None:
        self._tab = Tab(session)
        super().__init__(channel=self._tab.name)
        self.on_msg(self._answer)

    def __repr__(self) -> str:
        return f"<Dreampole: {self._tab.session.link}>"

    def _ipython_display_(self) -> None:
        # Making the first chart takes a second of imports, so the picture goes out before the rest.
        view = self._tab.session.view()
        picture = embedded(self._still(view, with_charts=False), self.channel)
        display({"text/html": picture, "text/plain": repr(self)}, raw=True)
        display({"text/html": completion(self._still(view.finished()), self.channel), "text/plain": ""}, raw=True)
        bundle, metadata = self._repr_mimebundle_() or ({}, {})
        display(bundle | {"text/plain": ""}, metadata=metadata, raw=True)

    def _still(self, view: View, with_charts: bool = True) -> bytes:
        return self._tab.payload(without_controls(self._titled(view)), with_charts)

    def _titled(self, view: View) -> View:
        session = self._tab.session
        return replace(
            view, status=spec_title(replace(session.run.spec, parts={})) if session.place.page in RUN_PAGES else ""
        )

    def _answer(self, _: object, message: dict[str, Any], _buffers: object) -> None:
        session = self._tab.session
        if message.get("needs_picture"):
            self.send({"picture": embedded(self._still(session.view()), self.channel)})
            return
        self._tab.handle(message["event"])
        view, on_a_run = with_film(session.view()), session.place.page in RUN_PAGES
        pages = view.controls["page"]
        left_out = FOR_THE_APP if on_a_run and session.run.finished else (*FOR_THE_APP, "finish")  # train in a cell
        view = replace(
            self._titled(view),
            menu=[replace(pages, options=[o for o in pages.options if o.value in RUN_PAGES])] if on_a_run else [],
            toolbars=[[control for control in row if control.id not in left_out] for row in view.toolbars],
        )
        self.send({}, [self._tab.payload(view)])
