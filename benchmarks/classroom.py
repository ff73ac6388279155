"""Thirty students on one server, over loopback.

Thirty browsers would need more cores than the server does, so each student speaks Streamlit's protocol directly,
sending what the page sends. Times run from a student's event to the whole answer arriving.
"""

import asyncio
import json
import random
import secrets
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.report import report
from tools.browser import Served, serving

STUDENTS, ROUNDS, FORGET_AFTER = 30, 10, 3
THINKING = (1, 3)  # seconds between one student's actions
TOUR = [
    ("next", None), ("next", None), ("episode", None), ("page", "watch"), ("mode", "one-step"), ("seed", None),
    ("page", "inspect"), ("view", "map"), ("view", "terminal"), ("view", "horizon"),
    ("page", "compare"), ("page", "train"),
]  # fmt: skip


@dataclass
class Student:
    socket: ClientConnection
    link: str
    times: list[float]
    view: dict[str, Any] = field(default_factory=dict)
    widgets: dict[str, str] = field(default_factory=dict)
    number: int = 0

    async def send(self, control: str | None = None, value: object = None) -> None:
        message, began = BackMsg(), time.perf_counter()
        message.rerun_script.query_string = self.link
        self.number += 1
        event = {"number": self.number, "tab": self.view.get("tab"), "control": control, "value": value, "step": 0}
        states = {
            "dreampole_vega": {"loaded": True},
            "dreampole_stage": {"event": json.dumps(event)},
        }
        for name, widget in self.widgets.items():
            message.rerun_script.widget_states.widgets.add(id=widget, json_value=json.dumps(states[name]))
        await self.socket.send(message.SerializeToString())
        while True:
            answer = ForwardMsg.FromString(await self.socket.recv(decode=False))
            element = answer.delta.new_element
            if element.WhichOneof("type") == "exception":
                raise RuntimeError("The app raised an exception.")
            if component := element.bidi_component.component_name:
                self.widgets[component] = element.bidi_component.id
                self.view = json.loads(element.bidi_component.bytes) if component == "dreampole_stage" else self.view
            if answer.WhichOneof("type") == "script_finished":
                break
        if self.view["message"]:
            raise RuntimeError(self.view["message"])
        if control:
            self.times.append(1000 * (time.perf_counter() - began))

    async def think(self, seconds: float) -> None:
        """Meanwhile the page asks for progress whenever it was told to."""
        end = time.perf_counter() + seconds
        while 0 < self.view["refresh"] < end - time.perf_counter():
            await asyncio.sleep(self.view["refresh"])
            await self.send()
        await asyncio.sleep(max(end - time.perf_counter(), 0))


async def attend(url: str, seed: int, times: list[float], brief: bool) -> float:
    """Train a run while touring the pages. Returns the seconds until the student sees it finished."""
    dice, began = random.Random(seed), time.perf_counter()
    await asyncio.sleep(dice.uniform(0, 2))
    cookie = {"Cookie": f"dreampole={secrets.token_hex(16)}"}
    async with connect(f"ws{url[4:]}_stcore/stream", additional_headers=cookie, max_size=None, proxy=None) as socket:
        student = Student(
            socket, f"page=train&moment=1&run=cartpole,fast,{seed}{',max_episodes=3' if brief else ''}", times
        )
        await student.send()
        await student.send()
        finished = 0.0
        for step in range(20 * len(TOUR)):
            await student.think(0.1 if brief else dice.uniform(*THINKING))
            await student.send(*TOUR[step % len(TOUR)])
            if not finished and any(name == "Outcome" for name, _ in student.view["counts"]):
                finished = time.perf_counter() - began
            if finished and step >= (3 if brief else len(TOUR)):
                return finished
    raise RuntimeError("A run never finished.")


def memory(served: Served) -> float:
    return float(sum(process.memory_info().rss for process in served.processes) / 1e6)


async def lesson(served: Served, first_seed: int, brief: bool) -> tuple[list[float], float, float]:
    times: list[float] = []
    everyone = asyncio.gather(*(attend(served.url, first_seed + index, times, brief) for index in range(STUDENTS)))
    peak = 0.0
    while not everyone.done():
        peak = max(peak, memory(served))
        await asyncio.wait([everyone], timeout=1)
    return times, max(everyone.result()), peak


def main() -> None:
    options = [f"--server.disconnectedSessionTTL={FORGET_AFTER}", "--", "--classroom", f"--forget-after={FORGET_AFTER}"]
    with serving(after_port=options) as served:
        times, seconds, peak = asyncio.run(lesson(served, 200, brief=False))
        note = f"(median {np.median(times):.0f} of {len(times)})"
        report("95% of interactions within", float(np.percentile(times, 95)), "ms", 500, note=note)
        report("every student has seen their run finish", seconds, "s", 90)
        report("peak memory of all processes", peak, "MB", 2500)
        after = []
        for index in range(ROUNDS):
            asyncio.run(lesson(served, 1000 + index * STUDENTS, brief=True))
            time.sleep(FORGET_AFTER + 4)
            after.append(memory(served))
        print("MB after each round of joining and leaving:", *(f"{size:.0f}" for size in after))
        report("errors in the server's log", served.log.read_text().count("Traceback"), "", 0)


if __name__ == "__main__":
    main()
