"""A session as a browser's stage sees it: numbered events come in, and payloads go out."""

import json
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from visualizer.player.payload import payload
from visualizer.state.session import Session
from visualizer.views.view import View


@dataclass
class Tab:
    session: Session
    name: str = field(default_factory=lambda: secrets.token_hex(8))  # a new one tells the page that we restarted
    handled: float = 0  # the number of the last event

    def handle(self, text: str) -> None:
        """The stage sends one event at a time."""
        session = self.session
        with suppress(ValueError, TypeError, LookupError, OverflowError):  # not one that our page sent
            event = json.loads(text)
            if event["tab"] == self.name and event["number"] != self.handled:
                self.handled = float(event["number"])
                step = min(max(int(event["step"]), 0), 10**4)
                if "follow" in event:  # Back or Forward, or where the page was when we restarted
                    session.follow(str(event["follow"]))
                elif "teacher" in event:
                    session.admit(str(event["teacher"]))
                elif event["control"]:
                    session.use(event["control"], event["value"], step)
                elif isinstance(event["value"], bool):  # a pause, or its end
                    session.lead(step, playing=event["value"])
        session.catch_up()

    def payload(self, view: View, with_charts: bool = True, **extra: Any) -> bytes:
        session = self.session
        state = {"step": session.place.step, "resume": session.resume_playing, "present": session.place.present}
        return payload(view, with_charts, tab=self.name, handled=self.handled, **state, **extra)
